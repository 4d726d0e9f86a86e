import json
import re
from pathlib import Path

import Stemmer

import sidecar
from sidecar.text.languages.codes import LANGUAGE_NAMES
from tests.clustering.subjects import twelve

DOCS = Path(__file__).parents[2] / "docs"


def first_block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_python_example_runs_and_its_assertions_hold():
    names = {}
    exec(first_block("python.md", "python"), names)
    assert names["larger"].folded_in == 1


def test_the_example_dictionaries_are_accepted():
    assert len(sidecar.cluster(twelve(), **json.loads(first_block("tuning.md", "json"))["shoc"]).topics) == 3


def test_the_listed_languages_are_the_supported_ones():
    text = " ".join((DOCS / "tuning.md").read_text(encoding="utf-8").split())
    stemmed, others = (set(codes.split(", ")) for codes in re.findall(r"stemmer: ([a-z, ]+)\.", text))
    assert stemmed == {code for code, name in LANGUAGE_NAMES.items() if name.lower() in Stemmer.algorithms()}
    assert others == LANGUAGE_NAMES.keys() - stemmed
