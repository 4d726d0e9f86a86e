"""The system's own browsers, started so that they talk to nothing but the page's server."""

_CHROMIUM_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


def launch_chromium(playwright, path, **options):
    return playwright.chromium.launch(executable_path=path, args=_CHROMIUM_OFFLINE, **options)


def launch_firefox(playwright, path, **options):
    """This channel drives a stock Firefox by WebDriver BiDi, in place of Playwright's patched one."""
    preferences = {
        "network.dns.disabled": True,
        # The panel of downloads would take the focus from the page.
        "browser.download.alwaysOpenPanel": False,
        "browser.download.panel.shown": True,
    }
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences, **options
    )
