"""The groups of flags that several commands share."""

import os
import re
import ssl
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import click

from sidecar.clustering.options import Option

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

DEFAULT_PORT = 9201
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_PEM_FILE = click.Path(exists=True, dir_okay=False)


def combined(*flags: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def option_flags(options: Mapping[str, Option]) -> Decorator:
    """A flag for each declared option. Values stay text: the declaration checks them."""
    flags = []
    for name, option in options.items():
        flag, text = name.replace("_", "-"), option.help.replace("`", "")
        if isinstance(option.default, bool):
            flags.append(click.option(f"--{flag}/--no-{flag}", default=None, help=text))
        elif "a list" in option.allowed:
            flags.append(click.option(f"--{flag}", multiple=True, help=f"{text} Repeatable."))
        else:
            default = "" if option.default is None else f" [default: {option.default}]"
            flags.append(click.option(f"--{flag}", metavar="VALUE", help=text + default))
    return combined(*flags)


def given(flags: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: flags[name] for name in names if flags[name] not in (None, ())}


def examples_flag(default: int = 0) -> Decorator:
    text = "The number of titles to show under each topic."
    return click.option("--examples", type=click.IntRange(0, 100), default=default, help=text)


json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of the tree.")

server_flags = combined(
    click.option(
        "--url",
        "--backend",
        envvar=["SHOC_URL", "SHOC_BACKEND"],
        default=DEFAULT_URL,
        show_default=True,
        help="The address of a sidecar or of the cluster. It can be set in SHOC_URL or SHOC_BACKEND.",
    ),
    click.option(
        "--user",
        "-u",
        envvar="SHOC_USER",
        metavar="NAME[:PASSWORD]",
        help="The account, or set SHOC_USER. A missing password is read from SHOC_PASSWORD or asked for.",
    ),
    click.option("--api-key", envvar="SHOC_API_KEY", help="An encoded API key, or set SHOC_API_KEY."),
    click.option(
        "--header", "-H", multiple=True, metavar="'NAME: VALUE'", help="A further header. Repeatable."
    ),
    click.option(
        "--ca-bundle", type=_PEM_FILE, help="A PEM file of the authorities to trust instead of the system's."
    ),
    click.option("--cert", type=_PEM_FILE, help="A PEM client certificate."),
    click.option("--key", type=_PEM_FILE, help="The client certificate's key, if --cert does not hold it."),
    click.option("--insecure", is_flag=True, help="Do not check the server's certificate."),
)


def connect(flags: Mapping[str, Any]) -> AbstractContextManager["OpenSearch"]:
    """The client that `server_flags` describe."""
    from sidecar.ingest.client import connected  # slow to import, and not every command needs it

    try:
        tls = ssl.create_default_context(cafile=flags["ca_bundle"])
        if flags["cert"]:
            tls.load_cert_chain(flags["cert"], flags["key"])
    except ssl.SSLError as error:
        raise click.UsageError(f"--ca-bundle, --cert and --key take PEM files that fit: {error}") from None
    if flags["insecure"]:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    # SHOC_BACKEND may list several nodes, and any of them will do.
    return connected(re.split(r"[,\s]+(?=https?://)", flags["url"])[0], _headers(flags), tls)


def _headers(flags: Mapping[str, Any]) -> dict[str, str]:
    from sidecar.ingest.client import basic_authorization

    headers: dict[str, str] = {}
    if user := flags["user"]:
        if ":" not in user:
            password = os.environ.get("SHOC_PASSWORD") or click.prompt("Password", hide_input=True, err=True)
            user = f"{user}:{password}"
        headers |= basic_authorization(user)
    api_key = [f"Authorization: ApiKey {flags['api_key']}"] if flags["api_key"] else []
    for header in [*api_key, *flags["header"]]:
        if not (match := re.fullmatch(r"([\w-]+): *([ -~]*)", header.strip(), re.ASCII)):
            raise click.UsageError("--header takes 'Name: value', and it and --api-key one line of ASCII.")
        headers[match[1].lower()] = match[2]
    return headers
