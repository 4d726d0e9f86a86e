import pytest

from sidecar.ingest.readers.formats import read_path
from sidecar.ingest.records import Layout

PAGE = """<!doctype html><html><head><title>Café
  guide</title><style>p {color: red}</style></head>
<body><nav>Home</nav><h1>Café guide</h1><p>The <b>crè</b>me &amp; <i>brûlée</i>.</p><ul><li>One<li>Two</ul>
<script>alert(1)</script><footer>All rights reserved</footer></body></html>"""
PAGE_TEXT = "The crème & brûlée.\nOne\nTwo"


@pytest.mark.parametrize(
    ("name", "content", "title", "body"),
    [
        ("a.html", PAGE.encode(), "Café guide", PAGE_TEXT),
        ("a.HTM", PAGE.encode("cp1252"), "Café guide", PAGE_TEXT),
        ("a.html", "<meta charset=koi8-r><h1>Выдры</h1>Реки".encode("koi8-r"), "Выдры", "Реки"),
        (
            "a.html",
            b"<p>A charset is a caf\xe9's concern, or a r\xe9sum\xe9's",
            "a",
            "A charset is a café's concern, or a résumé's",
        ),
        (
            "a.md",
            b"# VPN\r\n\r\nSee **the** [guide](http://a.example) on `List<T>`.",
            "VPN",
            "See the guide on List<T>.",
        ),
        ("a.md", b'---\ntitle: "Otters"\ntags: [a]\n---\n# Habitat\n\nRivers', "Otters", "Habitat\nRivers"),
        (
            "leave_policy.txt",
            "Ask first.\r\nThen go.".encode("utf-16"),
            "leave policy",
            "Ask first.\nThen go.",
        ),
    ],
)
def test_a_page_gives_its_title_and_what_a_reader_sees(tmp_path, name, content, title, body):
    (tmp_path / name).write_bytes(content)
    [record] = read_path(tmp_path, Layout()).records
    assert (record.fields["title"], record.fields["body"]) == (title, body)


def test_a_folder_yields_only_its_own_visible_pages(tmp_path):
    site = tmp_path / "site"
    for name in (
        "site/b.txt",
        "site/guides/a.md",
        "site/.git/c.txt",
        "site/.d.txt",
        "site/e.pdf",
        "secret.txt",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("words")
    (site / "link.txt").symlink_to(tmp_path / "secret.txt")
    (site / "up").symlink_to(tmp_path)
    (site / "binary.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")

    contents = read_path(site, Layout())
    assert [record.fields["_id"] for record in contents.records] == ["b.txt", "guides/a.md"]
    assert [rejection.place for rejection in contents.rejections] == ["binary.txt"]
    assert ".pdf (1)" in contents.notes[0]
    assert "link (2)" in contents.notes[0]


def test_a_page_nested_too_deep_is_rejected_and_a_long_flat_one_is_read(tmp_path):
    (tmp_path / "deep.html").write_text("<div>" * 100_000)
    (tmp_path / "flat.html").write_text("<div>a<br><p>b<path/></div>" * 11_000)
    contents = read_path(tmp_path, Layout())
    assert [record.place for record in contents.records] == ["flat.html"]
    assert [(place, "10,000 deep" in reason) for place, reason in contents.rejections] == [
        ("deep.html", True)
    ]
