import json
import uuid
from dataclasses import dataclass

import pytest

from tests.serving import PATIENT, Sidecar, running_sidecar
from tests.web.wire import StandIn, call, stand_in

SUBJECTS = {
    "cats": [
        "big cats hunt in the rainforest",
        "big cats of Belize and their prey",
        "rainforest predator habitat",
    ],
    "cars": [
        "luxury cars with a new engine",
        "used luxury cars from a dealer",
        "dealer prices for engine parts",
    ],
    "games": [
        "game console cartridges by Atari",
        "Atari game console emulator",
        "emulator for old cartridges",
    ],
}


@pytest.fixture(scope="session")
def jaguars(backend_url):
    """An index of 36 documents on three subjects, with one alias for each subject."""
    name = f"jaguars-{uuid.uuid4().hex[:8]}"
    aliases = {f"{name}-{subject}": {"filter": {"match": {"subject": subject}}} for subject in SUBJECTS}
    mappings = {"properties": {"subject": {"type": "keyword"}}}
    call(backend_url, "PUT", f"/{name}", {"mappings": mappings, "aliases": aliases})
    lines = []
    for subject, texts in SUBJECTS.items():
        for n in range(12):
            title, body = f"Jaguar {texts[n % 3]}", f"The jaguar: {texts[n // 3 % 3]}. Part {subject}{n}."
            lines += [{"index": {"_id": f"{subject}{n}"}}, {"title": title, "body": body, "subject": subject}]
    bulk = "".join(json.dumps(line) + "\n" for line in lines).encode()
    assert not call(backend_url, "POST", f"/{name}/_bulk?refresh", bulk).json()["errors"]
    yield name
    call(backend_url, "DELETE", f"/{name}")


@dataclass
class Rig:
    node: StandIn
    sidecar: Sidecar

    def call(self, *arguments, **keywords):
        return call(self.sidecar.url, *arguments, **keywords)


@pytest.fixture(scope="session")
def rig():
    """A sidecar that soon notices a stall, in front of a stand-in. Each test says how that behaves."""
    flags = ["--stall-timeout", 1, *PATIENT, "--log-level", "debug"]
    with stand_in() as node, running_sidecar(node.url, *flags) as sidecar:
        yield Rig(node, sidecar)
