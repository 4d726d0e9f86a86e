import pytest

from sidecar.errors import InvalidInput
from sidecar.ingest.columns import Columns, choose_columns, texts_at
from sidecar.ingest.readers.formats import read_file
from sidecar.ingest.records import Contents, Layout, Record
from tests.ingest.writing import SAMPLES

SHORT = "Printer out of toner"
LONG = "The printer on the third floor has been out of toner since Monday morning."
NAMES = "School of Marine Science, Bay University, Mill Lane, Porto, Portugal"


def choose(fields, **named):
    return choose_columns(Contents("table", [Record("line 2", fields)]), **named)


@pytest.mark.parametrize(
    ("fields", "title", "text"),
    [
        ({"Name": "Ann Lee", "Subject": SHORT, "Body": LONG}, ("Subject",), ("Body",)),
        ({"Customer name": "Ann Lee", "Comment": "Slow"}, (), ("Comment",)),
        (
            {"ticketTitle": SHORT, "review_text": "Slow", "Outcome": LONG},
            ("ticketTitle",),
            ("review_text", "Outcome"),
        ),
        ({"Wer": "Ann Lee", "Kurz": SHORT, "Lang": LONG}, ("Kurz",), ("Lang",)),
        ({"编号": "7", "详情": "三楼的打印机从周一早上开始就没有墨粉了"}, (), ("详情",)),
        ({"n": "7", "page": "https://a.example/a/long/path/of/words", "what": "Slow"}, (), ("what",)),
        ({"title": SHORT, "content": "https://a.example/", "team": "Big Team"}, ("title",), ()),
        ({"page": {"title": SHORT, "parts": [{"text": LONG}]}}, ("page.title",), ("page.parts.text",)),
        ({"Summary": SHORT, "Status": "In review", "Description": LONG}, ("Summary",), ("Description",)),
        ({"short_description": SHORT, "description": LONG}, ("short_description",), ("description",)),
        ({"Summary": LONG * 3}, (), ("Summary",)),
        ({"Title": SHORT, "Summary": SHORT}, ("Title",), ("Summary",)),
        ({"Title": SHORT, "Abstract": LONG, "Funding Text": LONG, "Where": NAMES}, ("Title",), ("Abstract",)),
        (
            {"Source Title": NAMES, "Article Title": SHORT, "Abstract": LONG},
            ("Article Title",),
            ("Abstract",),
        ),
        ({"AU": NAMES, "TI": SHORT, "AB": LONG, "C1": NAMES}, ("TI",), ("AB",)),
        ({"Title": SHORT, "Author comment": LONG}, ("Title",), ("Author comment",)),
        ({"Title": SHORT, "Outcome": LONG.upper()}, ("Title",), ("Outcome",)),
    ],
)
def test_the_title_and_text_are_found(fields, title, text):
    columns = choose(fields)
    assert (columns.title, columns.text) == (title, text)


@pytest.mark.parametrize(
    ("name", "title", "text"), [("papers.csv", ("Title",), ("Abstract",)), ("issues.csv", ("Summary",), ())]
)
def test_a_bibliography_and_an_issue_tracker(name, title, text):
    columns = choose_columns(read_file(SAMPLES / name, Layout()))
    assert (columns.title, columns.text) == (title, text)


def test_names_that_the_user_gives_win_in_any_case():
    fields = {"ID": "1", "Key": "a", "title": SHORT, "Note": "Slow", "body": LONG, "URL": "https://a.example"}
    assert choose(fields) == Columns(("title",), ("body",), "ID", "URL")
    assert choose(fields, title=[""], text=["note"], id="key") == Columns((), ("Note",), "Key", "URL")
    assert choose(fields, id="").id is None


def test_a_column_that_few_rows_fill_is_still_found():
    records = [Record("", {"score": "5"}) for _ in range(5_000)]
    records[7].fields["comment"] = "Slow"
    assert choose_columns(Contents("table", records)).text == ("comment",)


def test_errors_list_the_columns():
    with pytest.raises(InvalidInput, match=r"--text names 'bdy'.*title, body"):
        choose({"title": SHORT, "body": LONG}, text=["bdy"])
    with pytest.raises(InvalidInput, match=r"No column holds words.*x, y"):
        choose({"x": "1", "y": "2"})


def test_values_in_lists_stay_apart():
    assert texts_at({"parts": [{"text": "a"}, {"text": ["b", 7, None]}]}, "parts.text") == ["a", "b", "7"]
