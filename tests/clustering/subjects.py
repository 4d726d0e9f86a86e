"""Invented hits on known subjects. A hit's id begins with its subject."""

import random
from collections import Counter

SUBJECTS = {
    "bread": ("sourdough bread", "flour yeast dough oven crust starter knead loaf rye baker crumb proofing"),
    "stars": (
        "radio telescope",
        "galaxy orbit nebula comet astronomer pulsar quasar antenna sky planet lens dish",
    ),
    "bikes": (
        "mountain bike",
        "pedal saddle chain gears helmet trail tyres brakes frame rider spokes downhill",
    ),
    "taxes": (
        "tax return",
        "income deduction refund invoice audit payroll accountant filing receipt levy form rate",
    ),
    "piano": (
        "piano lessons",
        "chords scales melody keys sonata tempo recital teacher octave tuning etude rhythm",
    ),
    "roses": (
        "rose garden",
        "pruning compost mulch blossom thorns soil seedling petals shrub weeds hedge trellis",
    ),
}
BRANCHES = {
    "east": ("Tokyo", "Japan Osaka Kyoto yen samurai"),
    "west": ("wedding", "bride groom ceremony vows honeymoon"),
}

# Twelve hits as people write them: few shared words, and no two alike.
TWELVE = [
    ("otter-1", "Sea otter habitat", "Otters live in kelp forests along the Pacific coast."),
    ("otter-2", "What do otters eat?", "An otter cracks clams and urchins open with a stone."),
    ("otter-3", "Protecting otters' habitats", "Oil spills threaten the otter and the kelp it depends on."),
    ("otter-4", "River otter pups", "Young otters learn to swim at two months."),
    ("loan-1", "Mortgage rates fall again", "Lenders cut the interest on a fixed mortgage this week."),
    ("loan-2", "How to refinance a mortgage", "Compare interest and fees before you sign with a bank."),
    ("loan-3", "First-time buyers", "Which deposit does a bank want for a mortgage?"),
    ("loan-4", "Mortgage calculator", "Work out the monthly payment from the loan and its interest rate."),
    ("lava-1", "Volcano erupts in Iceland", "Lava flowed towards the town after weeks of earthquakes."),
    ("lava-2", "Why volcanoes erupt", "Gas in rising magma drives an eruption."),
    ("lava-3", "Living beside a volcano", "Ash makes fertile soil, but lava is never far away."),
    ("lava-4", "Monitoring magma", "Instruments on the volcano warn of the next eruption."),
]


def twelve():
    return [{"id": id_, "title": title, "snippet": snippet} for id_, title, snippet in TWELVE]


def hits(seed=0, branched=(), **counts):
    """`counts` hits of each subject, shuffled. Those of a `branched` subject fall into two kinds."""
    chance = random.Random(seed)
    found = []
    for subject, count in counts.items():
        name, words = SUBJECTS[subject]
        for number in range(count):
            picked = chance.sample(words.split(), 5)
            hit = {"id": f"{subject}-{seed}-{number}", "title": f"{picked.pop().capitalize()} and the {name}"}
            if subject in branched:
                branch = list(BRANCHES)[number % 2]
                place, more = BRANCHES[branch]
                picked += [place, *chance.sample(more.split(), 2)]
                hit["id"] += f"-{branch}"
            found.append(hit | {"snippet": f"On {', '.join(picked)}."})
    chance.shuffle(found)
    return found


def topics(result):
    return [cluster for cluster in result.to_dict()["clusters"] if not cluster.get("other_topics")]


def subjects_of(cluster):
    return Counter(id_.split("-")[0] for id_ in cluster["documents"])


def labels(result):
    """Every label in the tree."""
    pending = list(result.topics)
    for topic in pending:
        pending += topic.subtopics
    return [topic.label for topic in pending]


def outline(clusters):
    """The tree's labels and members, whatever the order of the hits."""
    return [(c["label"], set(c["documents"]), outline(c["clusters"])) for c in clusters]
