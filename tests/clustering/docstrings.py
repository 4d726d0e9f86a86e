"""Labelled result sets that every machine has: the standard library's docstrings, labelled by package.

Every choice goes by a hash of names. Another version of Python therefore changes a set only where its
docstrings differ, whereas a random generator would draw a wholly new one.
"""

from functools import cache
from itertools import groupby
from operator import itemgetter
from zlib import crc32

from benchmarks.labelled_sets import result_set_of
from sidecar.demo import corpus

# What a good label for each package could say. None of them needs an optional C library.
PACKAGES = {
    "asyncio": "event loop, coroutine, task, future, transport",
    "calendar": "calendar, month, week, year",
    "codecs": "codec, encoding, decoding",
    "configparser": "configuration, section, option",
    "datetime": "date, time",
    "decimal": "decimal, operand, exponent, context",
    "email": "email, message, header",
    "http": "http, cookie, request, response",
    "imaplib": "imap, mailbox",
    "inspect": "object, source code, frame",
    "io": "stream, file, buffer, bytes",
    "ipaddress": "address, network",
    "logging": "logging, logger, handler, record",
    "multiprocessing": "process, shared, pool",
    "pathlib": "path, directory",
    "pdb": "debugger, breakpoint, command",
    "re": "pattern, match",
    "socket": "socket",
    "statistics": "mean, median, data, distribution, variance",
    "tarfile": "archive, tarfile, tarinfo",
    "threading": "thread, lock",
    "typing": "type, generic",
    "unittest": "test, fail, mock",
    "xml": "element, parser, document, node",
}
SNIPPET = 200
STRAYS = 8
OWN_PARTS, FOREIGN_PARTS = 5, 6


def short_sets(count):
    """About a hundred hits from six packages of unequal size. Each is the opening of one docstring."""
    return [_result_set(seed, [28, 22, 18, 14, 10, 8], _opening) for seed in range(count)]


def long_sets(count):
    """Each hit joins docstrings of its package with some of others, as mail and articles stray."""
    return [_result_set(seed, [40, 30, 25, 20, 15, 10], _article) for seed in range(count)]


def _result_set(seed, sizes, text_of):
    """It also has strays, which are each the only hit of their package and have no topic."""
    packages = _shuffled(PACKAGES, seed)
    documents = [
        {
            "id": docstring["name"],
            "title": docstring["title"],
            "snippet": text_of(docstring),
            "topic": PACKAGES[package] if size > 1 else "",
        }
        for package, size in zip(packages, sizes + [1] * STRAYS, strict=False)
        for docstring in _drawn(package, size, seed)
    ]
    return result_set_of("", _shuffled(documents, "rank", key=itemgetter("id")))


def _opening(docstring):
    return docstring["body"][:SNIPPET]


def _article(lead):
    seed = lead["name"]
    parts = _drawn(_package_of(lead), OWN_PARTS, seed)
    parts += [_drawn(package, 1, seed)[0] for package in _shuffled(PACKAGES, seed)[:FOREIGN_PARTS]]
    parts = _shuffled(parts, f"place in {seed}", key=itemgetter("name"))
    return "\n\n".join(part["body"][: 2 * SNIPPET] for part in [lead, *parts])


def _drawn(package, count, seed):
    return _shuffled(_docstrings()[package], seed, key=itemgetter("name"))[:count]


def _shuffled(items, seed, key=str):
    multiplier = _hash(str(seed)) | 1
    return sorted(items, key=lambda item: _hash(key(item)) * multiplier % 2**32)


@cache
def _hash(text):
    return crc32(text.encode())


def _package_of(docstring):
    return docstring["module"].partition(".")[0]


@cache
def _docstrings():
    return {package: list(found) for package, found in groupby(corpus.documents(list(PACKAGES)), _package_of)}
