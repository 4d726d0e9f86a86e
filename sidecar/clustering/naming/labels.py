"""Choose each group's label from its shortlist: one or two phrases that no relative has taken."""

from collections import defaultdict
from collections.abc import Callable

from sidecar.clustering.methods.grouping import Grouping, sizes_of
from sidecar.clustering.naming.shortlists import Shortlist
from sidecar.clustering.naming.spelling import Wording
from sidecar.clustering.result import OTHER_TOPICS
from sidecar.clustering.terms.candidates import Candidates

MAX_LABEL_WORDS = 7
_SAME_ROOT = 5  # letters

Words = frozenset[int]  # the stems that set a phrase apart: no stop word, and none of the query


def name_groups(
    shortlists: list[Shortlist], grouping: Grouping, candidates: Candidates, wording: Wording
) -> list[tuple[str, ...]]:
    """A group gets no name if no phrase fits it, or if its parent got none."""
    names: list[tuple[str, ...]] = [()] * len(shortlists)
    taken: defaultdict[int, list[Words]] = defaultdict(list)  # under each parent
    inherited: dict[int, Words] = {-1: frozenset()}

    def words_if_new(phrase: int, parent: int) -> Words | None:
        words = frozenset(filter(None, candidates.words[:, phrase].tolist()))
        if parent < 0:
            return None if words in taken[parent] else words
        # Beside "Bash Script" under "Bash", neither "Bash" nor "Script" would say anything.
        return None if any(words - inherited[parent] <= other for other in (set(), *taken[parent])) else words

    # Parents come before children, and larger groups choose first.
    depths, sizes = grouping.depths, sizes_of(grouping.sample.strengths)
    for group in sorted(range(len(names)), key=lambda group: (depths[group], -sizes[group])):
        parent = grouping.parents[group]
        if parent in inherited and (chosen := _choose(shortlists[group], parent, words_if_new, wording)):
            taken[parent] += chosen.values()
            inherited[group] = inherited[parent].union(*chosen.values())
            names[group] = tuple(chosen)
    return names


def _choose(
    shortlist: Shortlist, parent: int, words_if_new: Callable[[int, int], Words | None], wording: Wording
) -> dict[str, Words]:
    for first in shortlist.firsts:
        if (words := words_if_new(first, parent)) and (
            text := wording.label(first)
        ).lower() != OTHER_TOPICS.lower():
            break
    else:
        return {}
    for second in shortlist.seconds:
        more_words = words_if_new(second, parent) if second != first else None
        if more_words and words.isdisjoint(more_words) and _adds_to(text, more := wording.label(second)):
            return {text: words, more: more_words}
    return {text: words}


def _adds_to(first: str, second: str) -> bool:
    """Whether a second phrase is short enough, and more than the first in a form that the stemmer missed."""
    first, second = first.lower(), second.lower()
    if first.count(" ") + second.count(" ") + 2 > MAX_LABEL_WORDS:
        return False
    return not (
        (" " not in first and first[:_SAME_ROOT] in second)
        or (" " not in second and second[:_SAME_ROOT] in first)
    )
