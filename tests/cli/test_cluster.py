import json
import os
import subprocess
import sys

import pytest

import sidecar
from sidecar.cli import cluster
from tests.ingest.writing import encrypted_pdf, message, pdf, write_folder


def topics(result):
    return [each for each in json.loads(result.stdout)["clusters"] if not each.get("other_topics")]


def subjects(result):
    return sorted(
        sorted({name.rstrip("0123456789") for name in each["documents"]}) for each in topics(result)
    )


def test_json_is_what_the_python_api_gives(shoc, tickets, write_csv):
    result = shoc("cluster", write_csv(tickets), "--json", "--size", 5, "--no-semantic", "--query", "case")
    documents = [row | {"snippet": row["text"]} for row in tickets]
    assert (
        json.loads(result.stdout)
        == sidecar.cluster(documents, size=5, semantic=False, query="case").to_dict()
    )
    assert "Title: title. Text: text." in result.stderr


def test_the_tree_shows_each_topic_with_its_size_and_examples(shoc, tickets, write_csv):
    file = write_csv(tickets)
    tree = shoc("cluster", file, "--examples", 1).stdout
    titles = {row["id"]: row["title"] for row in tickets}
    found = topics(shoc("cluster", file, "--json"))
    assert found
    for topic in found:
        assert f"─ {topic['label']} ({len(topic['documents'])})\n" in tree
        assert titles[topic["documents"][0]] in tree


def test_standard_input_in_any_format_gives_the_same_topics(shoc, tickets, write_csv):
    file = write_csv(tickets)
    hits = [{"_index": "a", "_id": row["id"], "_source": row} for row in tickets]
    expected = shoc("cluster", file, "--json").stdout
    for content in file.read_bytes(), json.dumps(tickets), json.dumps({"hits": {"hits": hits}}):
        assert shoc("cluster", "--json", input=content).stdout == expected


def test_a_sorted_file_is_sampled_throughout_and_folded_in_batches(shoc, tickets, write_csv, monkeypatch):
    monkeypatch.setattr(cluster, "FOLD_IN_BATCH", 100)
    rows = [row | {"id": f"{row['id']}{n:02}"} for row in tickets for n in range(10)]
    result = shoc("cluster", write_csv(rows), "--json", "--sample-size", 80, "--depth", 1)
    assert {name for group in subjects(result) for name in group} == {"printer", "password", "salary"}
    answer = json.loads(result.stdout)
    assert (answer["sampled"], answer["folded_in"]) == (80, 190)
    order = [row["id"] for row in rows]
    assert all(each["documents"] == sorted(each["documents"], key=order.index) for each in answer["clusters"])
    assert {name for each in answer["clusters"] for name in each["documents"]} == set(order)


def test_repeated_ids_become_positions(shoc, tickets, write_csv):
    result = shoc("cluster", write_csv([row | {"id": "same"} for row in tickets]), "--json")
    assert {n for each in json.loads(result.stdout)["clusters"] for n in each["documents"]} == set(range(27))
    assert "ids are positions" in result.stderr


def test_ids_that_pandas_wrote_with_a_fraction_still_name_their_rows(shoc, tickets):
    rows = [row | {"id": float(number)} for number, row in enumerate(tickets, start=1)]
    result = shoc("cluster", "--json", input=json.dumps(rows))
    named = {name for each in json.loads(result.stdout)["clusters"] for name in each["documents"]}
    assert named == {f"{number}.0" for number in range(1, 28)}
    assert "positions" not in result.stderr


def test_the_same_id_in_two_indices_is_two_hits(shoc):
    hits = [{"_index": name, "_id": "1", "_source": {"title": "Otters"}} for name in "ab"]
    clusters = json.loads(shoc("cluster", "--json", input=json.dumps({"hits": {"hits": hits}})).stdout)[
        "clusters"
    ]
    assert {name for each in clusters for name in each["documents"]} == {"a/1", "b/1"}


def test_a_rejected_row_is_named_and_fails_the_command_but_not_the_topics(shoc, tickets, write_csv):
    file = write_csv(tickets)
    file.write_text(file.read_text() + "x,one,two,three\n")
    result = shoc("cluster", file, "--json", status=1)
    assert "Rejected line 29: 4 cells" in result.stderr
    assert subjects(result) == [["password"], ["printer"], ["salary"]]


def test_the_report_holds_the_rows_their_links_and_the_map(shoc, tickets, write_csv, tmp_path):
    rows = [row | {"link": f"https://help.example/{row['id']}"} for row in tickets]
    shoc("cluster", write_csv(rows), "--html", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert all(each in report for each in ("Paper jam in the printer", "help.example/salary8", "u_matrix"))


def test_the_report_overwrites_only_a_report(shoc, tickets, write_csv, tmp_path):
    file, page, report = write_csv(tickets), tmp_path / "p1.html", tmp_path / "report.html"
    page.write_text("<h1>Otters</h1>")
    for source, target in (file, file), (file, page), (tmp_path, page):
        before = target.read_bytes()
        assert "overwrite" in shoc("cluster", source, "--html", target, status=2).stderr
        assert target.read_bytes() == before
    for _ in range(2):
        shoc("cluster", file, "--html", report)
    assert "no folder" in shoc("cluster", file, "--html", tmp_path / "absent/a.html", status=2).stderr


def test_a_folder_s_unreadable_files_are_named_and_counted(shoc, tickets, tmp_path):
    files = {row["id"]: message(row["title"], row["text"]) for row in tickets}
    files |= {"a.pdf": encrypted_pdf(), "b.pdf": pdf(None), "c.pdf": pdf(None)}
    result = shoc("cluster", write_folder(tmp_path, files), "--json", status=1)
    assert subjects(result) == [["password"], ["printer"], ["salary"]]
    assert "Rejected a.pdf: It is encrypted" in result.stderr
    assert "Not read: scanned (2), encrypted (1).\nRead 27 documents: Mail (27)." in result.stderr


def test_long_documents_are_read_around_the_query(shoc, tickets, write_csv):
    rows = [
        {"id": row["id"], "text": " ".join(["And so on and on."] * 900 + [row["title"], row["text"]])}
        for row in tickets
    ]
    result = shoc("cluster", write_csv(rows), "--json", "--query", "case")
    assert subjects(result) == [["password"], ["printer"], ["salary"]]


def test_text_cannot_command_the_terminal(shoc, tickets, write_csv):
    attack = "\x1b]0;owned\x07\x9b2J"
    rows = [{f"title{attack}": f"{attack}{row['title']}"} for row in tickets]
    output = shoc("cluster", write_csv(rows, f"{attack}.csv"), "--examples", 3).output
    assert "Printer toner" in output
    assert not set(output) & set("\x1b\x07\x9b")


def test_a_terminal_without_unicode_gets_its_tree(tickets, write_csv):
    command = [sys.executable, "-m", "sidecar", "cluster", write_csv(tickets)]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Printer" in done.stdout


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "standard input: The file is empty."),
        ("title,text\n", [], "holds no documents"),
        ("title\nOtters\n", ["--text", "body"], "The columns are: title."),
        ("title\nOtters\n", ["--size", "lots"], "Option [size] cannot be 'lots'"),
        ("title,v\nOtters,high\n", ["--vector-field", "v"], "line 2: [v] is not a list of numbers"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(shoc, content, flags, message):
    result = shoc("cluster", *flags, input=content, status=1)
    last = result.stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    assert message in last
