import json
import re
from pathlib import Path

import sidecar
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
