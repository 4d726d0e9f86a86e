from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tests.search.corpus import loaded_library
from tests.serving import PATIENT, Sidecar, running_sidecar
from tests.web.wire import StandIn, stand_in


@pytest.fixture(scope="session")
def library(backend_url):
    with loaded_library(backend_url) as index:
        yield index


@dataclass
class Front:
    """A sidecar whose backend is a stand-in that passes requests on to the real one, until told otherwise."""

    node: StandIn
    sidecar: Sidecar
    backend_url: str

    @property
    def url(self):
        return self.sidecar.url

    def interfere(self, when, how):
        self.node.behave(
            lambda exchange: how(exchange) if when(exchange) else exchange.forward(self.backend_url)
        )


@contextmanager
def running_front(backend_url, *flags):
    with stand_in() as node, running_sidecar(node.url, "--log-level", "debug", *flags) as sidecar:
        yield Front(node, sidecar, backend_url)


@pytest.fixture(scope="session")
def _front(backend_url):
    with running_front(backend_url, "--max-in-flight", 2, *PATIENT) as front:
        yield front


@pytest.fixture
def front(_front):
    _front.interfere(lambda _: False, None)
    return _front
