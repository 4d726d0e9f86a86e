"""Apply the caller's stop words and synonyms. Entries match by their stems and may be several words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.deadline import check_time
from sidecar.text.languages.language import Grade
from sidecar.text.patterns import Patterns, is_pattern
from sidecar.text.tokens import Tokens, stem_keys
from sidecar.text.words import bare

_KEEP = "!"  # leads a stop word that should count after all


@dataclass(frozen=True)
class _Rule:
    grade: int
    synonym: tuple[int, str] | None = None  # the key and the word that stand for the whole group


@dataclass(frozen=True)
class Dictionaries:
    rules: dict[tuple[int, ...], _Rule]  # by the keys of an entry's words
    lengths: dict[int, list[int]]  # of the entries that begin with a key, longest first
    stop_patterns: Patterns

    @staticmethod
    @lru_cache(maxsize=8)
    def of(
        stop_words: tuple[str, ...], synonyms: tuple[str | tuple[str, ...], ...], language: str
    ) -> "Dictionaries":
        exact = [entry for entry in stop_words if not is_pattern(entry)]
        # "IT" has another key than "it".
        exact += [entry.upper() for entry in exact if len(entry) < 4 and entry.isascii()]
        groups = [group.split(",") if isinstance(group, str) else group for group in synonyms]
        keys = iter(stem_keys([*exact, *(entry for group in groups for entry in group)], language))
        rules = {next(keys): _Rule(Grade.CONTENT if e.startswith(_KEEP) else Grade.STOP) for e in exact}
        for group in filter(None, groups):
            entries = list(islice(keys, len(group)))
            rule = _Rule(
                Grade.CONTENT, (hash(entries[0]) % 2**64 | 1, bare(" ".join(group[0].split())) or "?")
            )
            for entry in entries:
                rules.setdefault(entry, rule)
        lengths: dict[int, set[int]] = {}
        for entry in filter(None, rules):
            lengths.setdefault(entry[0], set()).add(len(entry))
        longest_first = {key: sorted(found, reverse=True) for key, found in lengths.items()}
        return Dictionaries(rules, longest_first, Patterns.of(tuple(filter(is_pattern, stop_words))))

    def apply(self, tokens: Tokens) -> Tokens:
        if self.stop_patterns:
            numbers = np.unique(tokens.words[tokens.grades > Grade.STOP]).tolist()
            stopped = [n for n in numbers if self.stop_patterns.match(bare(tokens.lexicon.words[n]))]
            grades = tokens.grades.copy()
            grades[np.isin(tokens.words, stopped)] = Grade.STOP
            tokens = replace(tokens, grades=grades)
        return self._rewrite(tokens) if self.lengths else tokens

    def _rewrite(self, tokens: Tokens) -> Tokens:
        lexicon = tokens.lexicon
        words, synonyms = tokens.words.copy(), {}
        keys, grades = tokens.keys.copy(), tokens.grades.copy()
        kept = np.ones(len(keys), bool)
        for start, end, rule in self._matches(tokens.keys):
            grades[start:end] = rule.grade
            if rule.synonym:
                # The match becomes one token, which keeps its own spelling for labels.
                if end > start + 1:
                    (words[start],) = lexicon.numbers_of([tokens.written(start, end - start)])
                keys[start], synonyms[rule.synonym[0]] = rule.synonym
                kept[start + 1 : end] = False
        rewritten = replace(tokens, words=words, synonyms=synonyms, keys=keys, grades=grades)
        return rewritten.taken(np.flatnonzero(kept), np.bincount(tokens.hits[kept]))

    def _matches(self, keys: NDArray[np.uint64]) -> Iterator[tuple[int, int, _Rule]]:
        """The longest entry at each place, from left to right."""
        key_list, end = keys.tolist(), 0
        for start in np.flatnonzero(np.isin(keys, np.array(list(self.lengths), np.uint64))).tolist():
            check_time()
            for length in self.lengths[key_list[start]] if start >= end else ():
                if rule := self.rules.get(tuple(key_list[start : start + length])):
                    end = start + length
                    yield start, end, rule
                    break
