import pytest

from sidecar.search.fetch.discovery.text_fields import profile, prose_fields, title_fields
from sidecar.search.wire.dotted_paths import values_at

PROSE = "Otters build their dens in the river bank, and they hunt for fish at dawn and at dusk."


@pytest.mark.parametrize(
    ("sources", "title", "highlight"),
    [
        ([], [], []),
        ([{"title": "Otters", "name": "x", "body": PROSE}], ["title"], ["body"]),
        ([{"Headline": "Otters"}, {"subject": "Dens"}], ["Headline", "subject"], []),
        (
            [{"author": {"name": "Ann Lee"}, "file": {"title": "Otters", "text": PROSE}}],
            ["file.title"],
            ["file.text"],
        ),
        ([{"message": "disk is full", "host": "db-1", "at": "2026-01-01 10:00", "n": 5}], [], ["message"]),
        ([{"title": PROSE, "author": "Ann Lee", "url": f"https://example.com/{'a' * 200}"}], ["title"], []),
        ([{"text": PROSE, "data": "QUJD" * 500, "vector": [0.5] * 300, "tags": ["big cats"]}], [], ["text"]),
        (
            [{"text": "Call me back", "sent_to": "Ann Lee <ann@example.com>, Bob Ray <b@example.com>" * 9}],
            [],
            ["text"],
        ),
        ([{"text": "Call me back", "attendees": ["Ann Lee", "Bob de Ray", "Cy Young"] * 9}], [], ["text"]),
        ([{"text": "Call me back", "cc": "王伟 李娜 张敏 " * 30}], [], ["text"]),
        ([{"narrative": PROSE.upper()}], [], ["narrative"]),
        ([{"内容": "苹果手机发布会今天举行"}], [], ["内容"]),
        ([{"text": "हिंदी में लिखी बातें"}], [], ["text"]),
        ([{"comments": [{"text": PROSE}, {"text": PROSE}]}], [], ["comments.text"]),
    ],
)
def test_text_fields_are_told_from_the_rest(sources, title, highlight):
    profiles = [profile(source) for source in sources]
    assert list(title_fields(profiles)) == title
    assert list(prose_fields(profiles, tuple(title))) == highlight


def test_a_path_goes_through_objects_arrays_and_dotted_keys():
    source = {"a": [{"b": ["x", None, ["y"]]}, {"b": {"c": 1}}, 7], "a.b": "z", "ab": "no"}
    assert values_at(source, "a.b") == ["x", "y", "z"]
