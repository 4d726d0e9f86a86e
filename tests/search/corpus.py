"""An invented collection in which `jaguar` has four meanings, and more documents than fit in a window."""

import json
import random
import uuid
from contextlib import contextmanager

from tests.web.wire import call

SIZE = 420
# Each subject has a name, words of its own, and two branches with a name and words of theirs.
SUBJECTS = {
    "cats": (
        "big cats",
        "predator prey cubs spots claws hunting wild fur paws territory",
        [("Belize", "reserve rangers jungle"), ("zoo", "keepers enclosure visitors")],
    ),
    "cars": (
        "luxury cars",
        "engine gearbox saloon coupe brakes steering mileage leather wheels driver",
        [("dealer", "warranty showroom finance"), ("racing", "circuit laps trophy")],
    ),
    "games": (
        "game console",
        "Atari controller graphics joystick players arcade processor pixels keypad titles",
        [("emulator", "download Linux settings"), ("cartridges", "boxed auction collectors")],
    ),
    "guitars": (
        "electric guitar",
        "Fender pickups strings tremolo neck frets amplifier chords tone musicians",
        [("lessons", "beginners teacher scales"), ("repair", "solder wiring workshop")],
    ),
}
UNSORTABLE = (1, 2, 3)  # these say nothing but the query, so no topic can take them
MAPPINGS = {
    "properties": {
        "title": {"type": "text"},
        "body": {"type": "text"},
        "subject": {"type": "keyword"},
        "shelf": {"type": "keyword"},
        "rank": {"type": "integer"},
        "price": {"type": "double"},
        "modified": {"type": "date"},
        "exact": {"type": "object", "enabled": False},
    }
}
# Numbers that Python would respell or round.
EXACT = '{"scale":1.10,"long":0.12345678901234567890123,"big":123456789012345678901234567890,"e":1E+2}'


def documents(count=SIZE):
    chance = random.Random(7)
    for number in range(count):
        subject = list(SUBJECTS)[number % len(SUBJECTS)]
        name, words, branches = SUBJECTS[subject]
        branch, branch_words = branches[number // len(SUBJECTS) % 2]
        picked = chance.sample(words.split(), 5) + chance.sample(branch_words.split(), 1)
        title = f"{name.capitalize()}: {branch}"
        body = "The jaguar, {}, {} and {}. On {}, {}, {}.".format(*picked)
        if number in UNSORTABLE:
            subject, title, body = "none", "", "Jaguar."
        yield {
            "title": title,
            "body": body,
            "subject": subject,
            "shelf": f"shelf-{number % 50}",
            "rank": number,
            "price": chance.randrange(100, 9999) / 4,
            "modified": f"2026-{number % 12 + 1:02}-15",
        }


def load(
    url, index, sources, *, mappings=MAPPINGS, settings=None, action=lambda number: {"_id": str(number)}
):
    """Each of `sources` is a dict, or JSON text to be stored as it is."""
    settings = {"number_of_replicas": 0} | (settings or {})
    assert call(url, "PUT", f"/{index}", {"mappings": mappings, "settings": settings}).status == 200
    texts = (source if isinstance(source, str) else json.dumps(source) for source in sources)
    bulk = "".join(f"{json.dumps({'index': action(number)})}\n{text}\n" for number, text in enumerate(texts))
    assert not call(url, "POST", f"/{index}/_bulk?refresh", bulk.encode()).json()["errors"]


@contextmanager
def loaded_library(url):
    index = f"library-{uuid.uuid4().hex[:8]}"
    sources = [f'{json.dumps(document)[:-1]}, "exact": {EXACT}}}' for document in documents()]
    load(url, index, sources, settings={"number_of_shards": 2})
    try:
        yield index
    finally:
        call(url, "DELETE", f"/{index}")
