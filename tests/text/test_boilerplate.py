import sidecar
from sidecar.text.boilerplate import Boilerplate, find_runs
from sidecar.text.tokens import tokenise
from tests.text.reading import words_of

DISCLAIMER = "This message is confidential, and if it was not meant for you, please delete it at once."
SUBJECTS = ["Otters", "Lava", "Loans", "Pianos", "Bread", "Stars", "Kites", "Tides"]


def left_of_the_first(snippet, titles=SUBJECTS):
    """Three of eight hits have this snippet."""
    snippets = [(snippet if n < 3 else "Of {}.").format(subject) for n, subject in enumerate(SUBJECTS)]
    tokens = tokenise(list(zip(titles, snippets, strict=True)), ("en",))
    runs = find_runs(tokens)
    tokens = Boilerplate().extended(runs, len(titles)).removed_from(tokens, runs)[0]
    return words_of(tokens).partition(" . ")[2].partition(f" . {titles[1]} . ")[0]


def test_a_disclaimer_in_a_few_threads_goes():
    assert left_of_the_first("See {}. " + DISCLAIMER) == "See Otters"


def test_a_passage_that_one_thread_quotes_stays():
    assert "confidential" in left_of_the_first("See {}. " + DISCLAIMER, ["Plan"] * 3 + SUBJECTS[3:])


def test_a_notification_that_is_mostly_its_template_stays():
    assert "confidential" in left_of_the_first(DISCLAIMER + " See {}.")


def test_a_sign_off_goes_and_a_common_request_stays():
    assert left_of_the_first("See {}. Sent from my iPhone") == "See Otters"
    assert left_of_the_first("See {}. I want a refund") == "See Otters . I want a refund"


def test_the_commonest_line_of_a_log_is_no_footer():
    messages = ["connection refused by peer"] * 40 + ["disk is full"] * 6 + ["certificate expires soon"] * 6
    lines = [{"snippet": f"2026-03-02 10:00:{n:02} ERROR [io-{n}] {text}"} for n, text in enumerate(messages)]
    largest = sidecar.cluster(lines).topics[0]
    assert ("Connection Refused" in largest.label, len(largest.members)) == (True, 40)
