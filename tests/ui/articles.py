"""Made-up articles that all say "jaguar", on four subjects. Those on cats divide again.

Each subject has two months of its own, and guitars come last.
"""

import random
from contextlib import contextmanager
from datetime import date, timedelta
from uuid import uuid4

from opensearchpy import OpenSearch, helpers

SUBJECTS = {
    "cars": ("luxury sedan", "engine torque dealer gearbox chassis leather warranty mileage showroom"),
    "football": ("football team", "quarterback stadium touchdown coach playoff season league defense"),
    "cats": ("big cat", "prey caiman ambush capybara spots paws predator rainforest"),
    "guitars": ("electric guitar", "pickups fretboard tremolo strings amplifier chords tuning neck"),
}
KINDS_OF_CAT = ("newborn cubs nursing at the city zoo", "poachers selling pelts to foreign smugglers")
AUTHORS = ("Ada Lovelace", "Émile Borel")
EACH = 24
FIRST_DAY = date(2024, 1, 1)


def articles(site="https://wiki.example"):
    chance = random.Random(1)
    for number in range(EACH):
        for month, (subject, (phrase, words)) in enumerate(SUBJECTS.items()):
            first, *rest = chance.sample(words.split(), 6)
            kind = f" Read about {KINDS_OF_CAT[number % 2]}." if subject == "cats" else ""
            yield {
                "_id": f"{subject}-{number}",
                "title": f"Jaguar {phrase} and the {first}",
                "body": f"The jaguar {phrase} is known for its {', '.join(rest)}.{kind}",
                "url": f"{site}/{subject}/{number}",
                "subject": subject,
                "tags": [subject, "long-read" if number % 3 == 0 else "brief"],
                "author": AUTHORS[number % 2],
                "modified": (FIRST_DAY + timedelta(days=60 * month + 2 * number)).isoformat(),
            }


@contextmanager
def indexed(url, documents, properties=None, **settings):
    """Yields the name of a new index that holds `documents`."""
    name = f"test-{uuid4().hex[:12]}"
    with OpenSearch(url, timeout=60) as client:
        client.indices.create(
            index=name, body={"settings": settings, "mappings": {"properties": properties or {}}}
        )
        try:
            helpers.bulk(client, documents, index=name, refresh=True)
            yield name
        finally:
            client.indices.delete(index=name)
