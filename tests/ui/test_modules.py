"""The page's modules: their shape, which no linter checks, and how they are served."""

import re

import pytest
import urllib3

from sidecar.ui import STATIC_FOLDER

MAY_IMPORT = {
    "query": set(),
    "findings": {"query"},
    "state.js": {"query"},
    "backend": {"findings", "query", "state.js"},
    "views": {"findings", "state.js"},
    "page": {"backend", "views", "findings", "query", "state.js"},
    "report.js": {"views", "findings", "query", "state.js"},
    "explorer.js": {"page", "backend", "views", "state.js"},
}


def test_imports_run_one_way_and_name_what_is_used():
    for path in STATIC_FOLDER.rglob("*.js"):
        own, source = path.relative_to(STATIC_FOLDER).parts[0], path.read_text("utf-8")
        for names, target in re.findall(r'^import \{([^}]*)\} from "(.+)";$', source, re.MULTILINE):
            imported = (path.parent / target).resolve().relative_to(STATIC_FOLDER).parts[0]
            assert imported in {own, *MAY_IMPORT[own]}, f"{path.name} imports {target}"
            for name in re.findall(r"\w+", names):
                assert len(re.findall(rf"\b{name}\b", source)) > 1, f"{path.name} does not use {name}"


@pytest.mark.parametrize("name", ["joined.js", "joined.css"])
def test_a_browser_can_keep_the_joined_files(servers, name):
    url = f"{servers.url}/_shoc/ui/{name}"
    tag = urllib3.request("GET", url).headers["ETag"]
    assert urllib3.request("GET", url, headers={"If-None-Match": tag}).status == 304
