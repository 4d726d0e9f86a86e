import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.cli import terminal
from sidecar.cli.main import COMMANDS, main
from sidecar.clustering.options import describe_options
from sidecar.search.options import SearchOptions


def test_help_lists_the_commands_without_loading_a_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "sidecar", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"^  ([a-z]+) ", done.stdout, re.MULTILINE) == list(COMMANDS)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "msgspec", "flask", "opensearchpy", "rattler"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_does_not_wait_for_the_engine(name):
    command = [sys.executable, "-X", "importtime", "-m", "sidecar", name, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"Usage: shoc {name} ")
    assert not re.search(r"\| +(scipy|flask|rattler)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("name", ["demo", "search", "cluster", "index"])
def test_every_flag_is_documented(name):
    docs = Path(__file__).parents[2] / "docs"
    text = (docs / "commands.md").read_text() + (docs / "files.md").read_text()
    own = [
        each
        for each in main.get_command(None, name).params
        if each.name not in describe_options(SearchOptions)
    ]
    flags = [flag for each in own for flag in each.opts if flag.startswith("--")]
    assert flags
    assert [flag for flag in flags if flag not in text] == []


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_no_control_character_reaches_a_terminal(text):
    assert not re.search(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e]", terminal.one_line(text))


def test_json_keeps_control_characters_but_escaped(capsys):
    value = {"title": "é\x1b[2J\x9b\u202e\n\ud83d"}
    terminal.print_json(value)
    printed = capsys.readouterr().out
    assert json.loads(printed) == value
    assert printed.replace("\n", "").isprintable()
