"""The sample set, served over tickets that also hold its topics in a real keyword field, `twin`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.serving import running_sidecar
from tests.sets.tickets import indexed, tickets
from tests.web.wire import call

SAMPLE = Path(__file__).with_name("support.json")
FIELD = "_shoc.support"
PAY = 'Pay ("net") & Tax'


def with_twin(ticket):
    """What the sample set means, worked out without the code under test."""
    texts = [ticket["title"], ticket["body"], *(comment["text"] for comment in ticket.get("comments", []))]
    text = " ".join(texts).lower()
    words = set(re.findall(r"\w+", text))
    weights = {"printer": 2, "toner": 1, "tray": 1, "laptop": -1}
    printing = sum(weight for word, weight in weights.items() if word in words) >= 2
    topics = {
        "Printing": printing,
        "Signing In": words & {"password", "authenticator"},
        PAY: words & {"payslip", "salary"},
        "Réseau": words & {"vpn", "wifi"},
        "Urgent": ticket["hours"] < 3,
    }
    subtopics = {
        "Paper Jam": printing and "paper jam" in text,
        "Toner": printing and "toner" in words,
        "VPN": "vpn" in words,
        "Wi-Fi": "wifi" in words,
    }
    labels = {
        name: [label for label, holds in found.items() if holds and ticket["team"] != "spam"]
        for name, found in (("twin", topics), ("twin_subtopics", subtopics))
    }
    return ticket | labels


def documents():
    plain = {"title": "Hello", "body": "", "created": "2024-03-05", "hours": 9, "team": "north"}
    odd_ones = [
        plain | {"comments": [{"text": "It was the vpn."}]},
        plain | {"body": "The printer and the laptop"},
        plain | {"body": "Win a printer and a salary", "team": "spam"},
    ]
    odd_ones = [ticket | {"_id": f"odd-{number}"} for number, ticket in enumerate(odd_ones)]
    return [with_twin(ticket) for ticket in [*tickets(500), *odd_ones]]


@dataclass
class Served:
    url: str
    backend_url: str
    index: str

    def ask(self, body, endpoint="_search", method="POST", headers=None):
        return call(self.url, method, f"/{self.index}/{endpoint}", body, headers)

    def answer(self, body, endpoint="_search"):
        reply = self.ask(body, endpoint)
        assert reply.status == 200, reply.body
        return reply.json()

    def twins_answer(self, body, endpoint="_search"):
        """The backend's own answer to the same request on the real keyword field."""
        text = json.dumps(body).replace(f"{FIELD}.subtopics", "twin_subtopics").replace(FIELD, "twin")
        reply = call(self.backend_url, "POST", f"/{self.index}/{endpoint}", json.loads(text))
        assert reply.status == 200, reply.body
        return reply.json()


@pytest.fixture(scope="session")
def served(backend_url):
    with (
        indexed(backend_url, documents()) as index,
        running_sidecar(backend_url, "--topic-sets", SAMPLE.parent, "--time-budget", 30) as sidecar,
    ):
        yield Served(sidecar.url, backend_url, index)
