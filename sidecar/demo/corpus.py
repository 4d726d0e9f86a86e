"""Real text that is already on the machine: the documentation inside Python, NumPy and SciPy."""

import importlib
import inspect
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from opensearchpy import OpenSearch, helpers

from sidecar.demo.docstrings import title_and_body
from sidecar.ingest.loading.templates import index_body

# Importing these has effects (one opens a browser), or they are no library for users.
_LEFT_OUT = {
    *("antigravity", "this", "idlelib", "turtledemo", "readline", "rlcompleter", "pydoc_data", "ensurepip"),
    *("test", "tests", "conftest", "setup", "distutils", "lib2to3", "encodings", "f2py", "core", "matlib"),
    *("cython_special", "cython_blas", "cython_lapack"),
}
_EVERY_PACKAGE = ("numpy", "scipy", *sorted(sys.stdlib_module_names))
_FIELDS = {
    "name": {"type": "keyword"},
    "library": {"type": "keyword"},
    "module": {"type": "keyword"},
    "kind": {"type": "keyword"},
    "words": {"type": "integer"},
}


def load(client: OpenSearch, index: str) -> int:
    """Create `index` from the English template and fill it. Returns the number of documents."""
    body = index_body("english")
    body["mappings"]["properties"] |= _FIELDS
    body["settings"]["index"]["query.default_field"] = ["title", "body", "name"]
    client.indices.create(index=index, body=body)
    count, _ = helpers.bulk(client, ({"_id": doc["name"], **doc} for doc in documents()), index=index)
    client.indices.forcemerge(index=index, max_num_segments=1)
    client.indices.refresh(index=index)
    return int(count)


def documents(packages: Sequence[str] = _EVERY_PACKAGE) -> list[dict[str, Any]]:
    """One for each distinct text, under the first public name that has it."""
    by_text: dict[str, dict[str, Any]] = {}
    with warnings.catch_warnings(action="ignore"):  # deprecated modules and names complain when touched
        for module in _modules(packages):
            for name, kind, docstring in _documented(module):
                title, body = title_and_body(inspect.cleandoc(docstring))
                if len(body.split()) >= 5:
                    by_text.setdefault(title + body, _document(module.__name__, name, kind, title, body))
    return list({document["name"]: document for document in by_text.values()}.values())


def _document(module: str, name: str, kind: str, title: str, body: str) -> dict[str, Any]:
    library = {"numpy": "NumPy", "scipy": "SciPy"}.get(module.partition(".")[0], "Python")
    return {
        "title": title,
        "body": body,
        "url": _url(library, module, name, kind),
        "name": name,
        "library": library,
        "module": module,
        "kind": kind,
        "words": len(body.split()),
    }


def _url(library: str, module: str, name: str, kind: str) -> str:
    """Where the library's naming scheme puts the page. Not every name has one."""
    if library == "Python":
        anchor = f"module-{name}" if kind == "module" else name.removeprefix("builtins.")
        page = {"builtins": "functions" if name.count(".") == 1 else "stdtypes"}.get(module, module)
        page = page.partition(".")[0] if page.startswith(("asyncio.", "multiprocessing.", "json.")) else page
        return f"https://docs.python.org/{sys.version_info[0]}.{sys.version_info[1]}/library/{page}.html#{anchor}"
    site = "https://numpy.org/doc/stable" if library == "NumPy" else "https://docs.scipy.org/doc/scipy"
    if kind == "module":
        return f"{site}/search.html?q={name}"
    folder = "random/generated" if module == "numpy.random" else "generated"
    return f"{site}/reference/{folder}/{name}.html"


def _modules(names: Sequence[str]) -> Iterator[ModuleType]:
    """The public modules among `names`, each before its submodules."""
    for name in names:
        last = name.rpartition(".")[2]
        if last.startswith("_") or last in _LEFT_OUT:
            continue
        try:
            module = importlib.import_module(name)
        except Exception:  # written for another operating system, or its C library is absent
            continue
        yield module
        yield from _modules(
            [found.name for found in pkgutil.iter_modules(vars(module).get("__path__", []), f"{name}.")]
        )


def _documented(module: ModuleType) -> Iterator[tuple[str, str, str]]:
    """The full name, kind and docstring of the module and of what it offers."""
    yield module.__name__, "module", module.__doc__ or ""
    for name in vars(module).get("__all__") or _defined_in(module):
        value = vars(module).get(name)
        if name.startswith("_") or not callable(value):
            continue
        full_name = f"{module.__name__}.{name}"
        yield full_name, "class" if inspect.isclass(value) else "function", _docstring(value)
        if inspect.isclass(value):
            for member_name, member in inspect.getmembers_static(value):
                if not member_name.startswith("_") and _is_own_member(value, member_name, member):
                    kind = "method" if inspect.isroutine(member) else "attribute"
                    yield f"{full_name}.{member_name}", kind, _docstring(member)


def _defined_in(module: ModuleType) -> list[str]:
    homes = (module.__name__, f"_{module.__name__}")
    return [name for name, value in vars(module).items() if getattr(value, "__module__", None) in homes]


def _is_own_member(owner: type, name: str, member: object) -> bool:
    """Methods and properties, unless they come from a public base class, which documents them itself."""
    home = next((base for base in owner.__mro__ if name in vars(base)), object)
    inherited = home is not owner and not home.__name__.startswith("_")
    return not inherited and (inspect.isroutine(member) or inspect.isdatadescriptor(member))


def _docstring(value: object) -> str:
    return value.__doc__ if isinstance(value.__doc__, str) else ""
