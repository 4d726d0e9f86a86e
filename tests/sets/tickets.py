"""Made-up help desk tickets of one year, each on a known subject. One subject begins in December."""

import random
import uuid
from contextlib import contextmanager
from datetime import date, timedelta

from opensearchpy import OpenSearch, helpers

# For each subject: how common it is, its titles, and sentences for its bodies.
SUBJECTS = {
    "printer": (
        5,
        "Printer is out of toner | Paper jam in the printer | Printer pulls from the wrong tray",
        "The printer shows a paper jam. | New toner did not help the printer. | Pages leave the printer "
        "smeared with toner. | I opened the tray and found no paper jam. | The print queue is stuck. | "
        "The tray is full of paper.",
    ),
    "password": (
        7,
        "Password reset link expired | Account locked after password change | Forgot my password",
        "The password reset mail never came. | My account is locked. | The authenticator code is refused. | "
        "Login rejects the new password. | I need a password reset for my account. | Login loops back.",
    ),
    "salary": (
        3,
        "Payslip shows the wrong tax | Salary was paid late | Overtime missing from payslip",
        "My salary is lower than the payslip says. | Tax was taken twice from my salary. | Payroll left out "
        "my overtime. | The payslip has an old tax code. | Payroll promised a new payslip.",
    ),
    "network": (
        4,
        "VPN connection drops | Cannot connect to the VPN | Wifi connection is slow",
        "The vpn tunnel drops every hour. | The wifi signal is weak. | My vpn connection times out. | "
        "The network is unreachable over vpn. | The connection to the network is slow on wifi.",
    ),
    "laptop": (
        3,
        "Laptop battery drains | Laptop screen flickers | Laptop charger is broken",
        "The laptop battery lasts an hour. | The screen goes black on battery. | A spare charger did not "
        "charge the laptop. | The laptop gets hot. | The laptop screen has a crack.",
    ),
    "expenses": (
        9,
        "Expense claim was rejected | Cannot upload a receipt | Travel expense claim is stuck",
        "The new expense portal loses my receipt. | My travel claim awaits approval. | The receipt upload "
        "fails in the expense portal. | The expense claim shows no mileage. | The portal refused my claim.",
    ),
}
NEW_SUBJECT, NEW_SINCE = "expenses", date(2024, 12, 1)
SMALL_TALK = ["Thanks in advance.", "It began yesterday.", "Please call me.", "A colleague has it too."]

MAPPINGS = {
    "_meta": {"shoc": {"title": "title", "highlight": ["body"]}},
    "properties": {
        "title": {"type": "text"},
        "body": {"type": "text"},
        "comments": {"type": "nested", "properties": {"text": {"type": "text"}}},
        "created": {"type": "date"},
        "hours": {"type": "integer"},
        **{name: {"type": "keyword"} for name in ("subject", "team", "twin", "twin_subtopics")},
    },
}


def tickets(count, seed=0):
    """In the order of their dates."""
    chance = random.Random(seed)
    for number in range(count):
        day = date(2024, 1, 1) + timedelta(days=366 * number // count)
        subjects = [subject for subject in SUBJECTS if subject != NEW_SUBJECT or day >= NEW_SINCE]
        [subject] = chance.choices(subjects, [SUBJECTS[subject][0] for subject in subjects])
        _, titles, sentences = SUBJECTS[subject]
        yield {
            "_id": f"{seed}-{number}",  # a random sample of the index depends on it
            "title": chance.choice(titles.split(" | ")),
            "body": " ".join([*chance.sample(sentences.split(" | "), 3), chance.choice(SMALL_TALK)]),
            "created": day.isoformat(),
            "hours": chance.randrange(1, 40),
            "subject": subject,
            "team": chance.choice(["north", "south", "west"]),
        }


@contextmanager
def indexed(backend_url, documents):
    name = f"test-{uuid.uuid4().hex[:12]}-tickets"
    with OpenSearch(backend_url, timeout=120) as client:
        settings = {"number_of_shards": 1, "number_of_replicas": 0}
        client.indices.create(index=name, body={"settings": settings, "mappings": MAPPINGS})
        try:
            helpers.bulk(client, documents, index=name, chunk_size=5_000)
            client.indices.refresh(index=name)
            yield name
        finally:
            client.indices.delete(index=name)
