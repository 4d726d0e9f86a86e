"""A request's path and query string, edited without respelling what is kept."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote, unquote_plus


class Parameter(NamedTuple):
    name: str
    written: str  # `name=value`, as it came


@dataclass(frozen=True)
class Target:
    path: str
    parameters: tuple[Parameter, ...] = ()

    @staticmethod
    def parse(raw: str) -> "Target":
        path, _, query = raw.partition("?")
        pieces = filter(None, re.split("[&;]", query))
        return Target(path, tuple(Parameter(unquote_plus(p.partition("=")[0]), p) for p in pieces))

    def __str__(self) -> str:
        query = "&".join(parameter.written for parameter in self.parameters)
        return f"{self.path}?{query}" if query else self.path

    @property
    def index(self) -> str:
        """The raw first segment if it names indices, or else nothing."""
        first = self.path.split("/")[1]
        return first if first.startswith("_all") or not first.startswith("_") else ""

    def get(self, name: str) -> str | None:
        """As in the backend, the last of several wins."""
        for parameter in reversed(self.parameters):
            if parameter.name == name:
                return unquote_plus(parameter.written.partition("=")[2])
        return None

    def flag(self, name: str) -> bool:
        return self.get(name) in ("", "true")

    def without(self, names: Container[str]) -> "Target":
        return Target(self.path, tuple(p for p in self.parameters if p.name not in names))

    def setting(self, name: str, value: str) -> "Target":
        added = Parameter(name, f"{name}={quote(value, safe='*,')}")
        return Target(self.path, (*self.without({name}).parameters, added))

    def at(self, endpoint: str) -> "Target":
        """The same indices and parameters at another endpoint, such as `_search`."""
        return Target(f"/{self.index}/{endpoint}" if self.index else f"/{endpoint}", self.parameters)
