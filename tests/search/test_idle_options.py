"""The published methods go by words alone. A caller who asks them for vectors is told so, by every way in."""

import json
import warnings

import pytest
from click.testing import CliRunner

import sidecar
from sidecar.cli.main import main
from sidecar.clustering.options import ClusterOptions, option_warnings, parse_options
from tests.clustering.subjects import twelve
from tests.search.asking import JAGUAR, report_of, search, topics_of, with_topics
from tests.search.test_carrot2 import REQUEST
from tests.serving import PATIENT, running_sidecar
from tests.web.wire import call

IDLE = "Option [semantic] has no effect under the method [orthogonal]"


@pytest.fixture(scope="module")
def server(backend_url, library, tmp_path_factory):
    """Its stored settings combine the two, which no caller is to blame for."""
    settings = tmp_path_factory.mktemp("settings") / "shoc.toml"
    settings.write_text(
        f'[defaults]\nmethod = "orthogonal"\nsemantic = true\n[sources.library]\nindex = "{library}"\n'
    )
    with running_sidecar(backend_url, "--config", settings, *PATIENT) as running:
        yield running


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"method": "orthogonal", "semantic": True}, ["semantic"]),
        ({"method": "signature", "semantic": "true", "vector_field": "v"}, ["semantic", "vector_field"]),
        ({"method": "signature", "vector_field": "v"}, ["vector_field"]),
        ({"method": "signature"}, []),
        ({"method": "signature", "semantic": "false"}, []),
        ({"method": "signature", "semantic": None, "vector_field": None}, []),
        ({"semantic": True, "vector_field": "v"}, []),
    ],
)
def test_only_what_was_asked_for_and_goes_unused_is_named(given, named):
    found = option_warnings(parse_options(ClusterOptions, given), given)
    assert [warning.split()[1] for warning in found] == [f"[{name}]" for name in named]


def test_python_warns_at_the_line_of_the_call():
    with warnings.catch_warnings(action="error"):
        plain = sidecar.cluster(twelve(), method="orthogonal")
    with pytest.warns(UserWarning, match="semantic") as caught:
        warned = sidecar.cluster(twelve(), method="orthogonal", semantic=True)
    assert [warning.filename for warning in caught] == [__file__]
    assert warned.to_dict() == plain.to_dict()


@pytest.mark.parametrize("flags", [[], ["--semantic"]])
def test_the_cluster_command_warns(tmp_path, flags):
    file = tmp_path / "hits.jsonl"
    file.write_text("\n".join(map(json.dumps, twelve())))
    result = CliRunner().invoke(main, ["cluster", str(file), "--json", "--method", "orthogonal", *flags])
    assert json.loads(result.stdout)["clusters"]
    assert result.stderr.count(IDLE) == len(flags)


@pytest.mark.parametrize("flags", [[], ["--semantic"]])
def test_the_search_command_warns(server, library, flags):
    result = CliRunner().invoke(main, ["search", library, "jaguar", "--url", server.url, *flags])
    assert result.exit_code == 0
    assert result.stderr.count(IDLE) == len(flags)


def test_the_operator_is_told_once_in_the_log(server):
    [event] = server.events("idle_setting")
    assert event["detail"].startswith(IDLE)


@pytest.mark.parametrize("scope", ["top", "all"])
def test_an_aggregation_warns_and_its_topics_are_whole(server, library, scope):
    plain, warned = (
        search(server.url, f"/{library}/_search", with_topics({"query": JAGUAR}, scope=scope, **options))
        for options in ({}, {"semantic": True})
    )
    assert "warnings" not in report_of(plain)
    [warning] = report_of(warned)["warnings"]
    assert warning.startswith(IDLE)
    assert "partial" not in report_of(warned)
    assert topics_of(warned) == topics_of(plain)


@pytest.mark.parametrize(
    ("path", "body"),
    [("/_shoc/cluster", {"documents": twelve()}), ("/_shoc/metasearch", {"query": "jaguar"})],
)
def test_the_sidecars_own_paths_warn(server, path, body):
    plain, warned = (search(server.url, path, body | options) for options in ({}, {"semantic": True}))
    assert "warnings" not in plain
    [warning] = warned["warnings"]
    assert warning.startswith(IDLE)
    assert warned["clusters"] == plain["clusters"]


@pytest.mark.parametrize("changes", [{}, {"semantic": True}, {"attributes": {"semantic": True}}])
def test_the_plugins_protocol_warns(server, library, changes):
    answer = call(server.url, "POST", f"/{library}/_search_with_clusters", REQUEST | changes)
    assert answer.json()["clusters"]
    assert ("no effect: semantic" in str(answer.headers)) == bool(changes)
