import pytest

from sidecar.ingest.readers.folders import read_folder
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
    [record] = read_folder(tmp_path, Layout()).records
    assert (record.fields["title"], record.fields["body"]) == (title, body)


def test_a_page_nested_too_deep_is_rejected_and_a_long_flat_one_is_read(tmp_path):
    (tmp_path / "deep.html").write_text("<div>" * 100_000)
    (tmp_path / "flat.html").write_text("<div>a<br><p>b<path/></div>" * 11_000)
    contents = read_folder(tmp_path, Layout())
    assert [record.place for record in contents.records] == ["flat.html"]
    assert [(place, "10,000 deep" in reason) for place, reason, _ in contents.rejections] == [
        ("deep.html", True)
    ]


def markdown(tmp_path, text):
    (tmp_path / "a.md").write_text(text)
    [record] = read_folder(tmp_path, Layout()).records
    return record.fields


@pytest.mark.parametrize(
    "tag",
    [
        *(f"<{name}>" for name in ("script", "STYLE", "nav", "template", "svg", "textarea", "main", "h1")),
        *("<!--", "<?php", '<script src="a.js">', "<div hidden>", "<title>"),
    ],
)
@pytest.mark.parametrize("form", ["Avoid {} here.", "{} is to be avoided.", "Avoid `{}` here."])
def test_markdown_that_speaks_of_a_tag_keeps_it_and_the_rest(tmp_path, tag, form):
    sentence = form.format(tag)
    body = markdown(tmp_path, f"Before.\n\n{sentence}\n\nAfter.\n\nEnd it with </script> or so.")["body"]
    assert body == f"Before.\n{sentence.replace('`', '')}\nAfter.\nEnd it with </script> or so."


def test_real_elements_in_markdown_are_still_dropped(tmp_path):
    text = (
        '<h1 align="center">Otters</h1>\n\n<script>\ngo()\n</script>\n\n<!-- a\n\nb -->\n\nThey <b>swim</b>.'
    )
    fields = markdown(tmp_path, text)
    assert (fields["title"], fields["body"]) == ("Otters", "They swim.")


@pytest.mark.parametrize("tags", ["[river, 'fur']", "\n  - river\n  - fur"])
def test_front_matter_gives_the_date_author_and_tags(tmp_path, tags):
    fields = markdown(tmp_path, f"---\ndate: 2026-01-31\nauthor: Ann Lee\ntags: {tags}\n---\nOtters")
    assert [fields[name] for name in ("date", "author", "tags")] == [
        "2026-01-31T00:00:00",
        "Ann Lee",
        ["river", "fur"],
    ]
