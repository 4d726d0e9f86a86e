from dataclasses import dataclass

import pytest

from tests.search.corpus import loaded_library
from tests.serving import Sidecar, running_sidecar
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


@pytest.fixture(scope="session")
def _front(backend_url):
    with (
        stand_in() as node,
        running_sidecar(node.url, "--max-in-flight", 2, "--log-level", "debug") as sidecar,
    ):
        yield Front(node, sidecar, backend_url)


@pytest.fixture
def front(_front):
    _front.interfere(lambda _: False, None)
    return _front
