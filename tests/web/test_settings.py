import re
import socket
import subprocess
from pathlib import Path

import pytest

from sidecar.errors import InvalidInput
from sidecar.settings import SETTINGS, load_settings
from tests.serving import clean_environment, serve_command

BACKEND = {"backend": "http://localhost:9200"}


def test_flags_override_variables_which_override_the_file(tmp_path):
    file = tmp_path / "shoc.toml"
    text = 'backend = "http://a"\r\nport = 1\r\nworkers = 1\r\ntime_budget = 1\r\n[defaults]\r\nsize = 5\r\n'
    file.write_bytes(text.encode("utf-8-sig"))  # as Notepad saves it
    settings = load_settings(file, {"SHOC_PORT": "2", "SHOC_WORKERS": "2"}, {"port": "3", "backend": ()})
    assert (settings.backend, settings.time_budget, settings.workers, settings.port) == (
        ("http://a",),
        1,
        2,
        3,
    )
    assert settings.default_options().size == 5


def test_lists_and_tables_in_variables():
    environment = {"SHOC_BACKEND": "http://a, http://b", "SHOC_SOURCES": '{"wiki": {"index": "pages"}}'}
    settings = load_settings(None, environment, {})
    assert settings.backend == ("http://a", "http://b")
    assert settings.sources["wiki"].index == "pages"


def test_variables_of_other_commands_and_of_kubernetes_pass():
    names = "TEST_BACKEND URL USER PASSWORD API_KEY CONFIG CA_BUNDLE SERVICE_HOST SERVICE_PORT"
    environment = {f"SHOC_{name}": "x" for name in names.split()} | {"SHOC_PORT": "tcp://10.0.0.1:9201"}
    assert load_settings(None, environment | {"SHOC_TLS_CERT": ""}, BACKEND).port == 9201


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"backend": ()}, "Name the cluster"),
        ({"backend": "localhost:9200"}, "such as http://localhost:9200"),
        ({"backend": "http://localhost:port"}, "such as http://localhost:9200"),
        ({"backend": "https://admin:hunter2@localhost"}, "cannot hold credentials"),
        ({"port": "70000"}, "[port] cannot be '70000'. Use a whole number from 0 up to 65,535"),
        ({"time_budget": "2s"}, "[time_budget] cannot be '2s'. Use a number above 0"),
        ({"publish_address": "search"}, "Use host:port"),
        ({"tls_key": "key.pem"}, "[tls_key] needs [tls_cert]"),
        ({"word_vectors": "model"}, "needs [word_vector_languages]"),
        ({"word_vectors": "model", "word_vector_languages": "de,xx"}, "cannot hold 'xx'"),
        ({"defaults": '{"sise": 1}'}, "[defaults]: Unknown option [sise]. Did you mean [size]?"),
        ({"defaults": "size=1"}, "JSON object"),
        ({"sources": '{"a": {"index": "a", "pasword": "hunter2"}}'}, "pasword"),
        ({"sources": '{"a": {"index": "a", "password": "hunter2"}}'}, "needs [backend]"),
    ],
)
def test_a_wrong_setting_is_named(flags, message):
    with pytest.raises(InvalidInput, match=re.escape(message)) as raised:
        load_settings(None, {}, BACKEND | flags)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "environment", "message"),
    [
        (b"time-budget = 1", {}, "Did you mean [time_budget]?"),
        (b"port = ", {}, "is not TOML"),
        ("port = 1".encode("utf-16"), {}, "in UTF-8"),
        (b"", {"SHOC_WORKER": "2"}, "Did you mean SHOC_WORKERS?"),
    ],
)
def test_a_wrong_file_or_variable_is_named(tmp_path, content, environment, message):
    (tmp_path / "shoc.toml").write_bytes(content)
    with pytest.raises(InvalidInput, match=re.escape(message)):
        load_settings(tmp_path / "shoc.toml", environment, BACKEND)


def refusal(*flags):
    command = serve_command("--backend", BACKEND["backend"], "--port", 0, *flags)
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, env=clean_environment())
    assert ended.returncode == 1
    [line] = ended.stderr.splitlines()
    return line


def test_start_up_stops_with_one_clear_line(tmp_path):
    assert "[workers] cannot be '0'" in refusal("--workers", 0)
    assert "[backend_ca_bundle]: cannot load" in refusal("--backend-ca-bundle", tmp_path / "missing.pem")
    assert "[tls_cert]: cannot load" in refusal("--tls-cert", __file__)
    assert str(tmp_path) in refusal("--word-vectors", tmp_path, "--word-vector-languages", "de")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("--port", taken.getsockname()[1])


def reference_table():
    rows = []
    for name, setting in SETTINGS.items():
        default = f"`{setting.default}`" if isinstance(setting.default, str | int | float) else ""
        rows.append(f"| `{name}` | {default} | {setting.help} |")
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows, "\n"])


def test_the_docs_list_every_setting_as_declared():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert reference_table() in page, f"Paste this into docs/settings.md:\n{reference_table()}"
