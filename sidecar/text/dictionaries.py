"""Apply the caller's stop words and synonyms. Entries match by their stems and may be several words."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from sidecar.text.languages import Grade
from sidecar.text.patterns import Patterns, is_pattern
from sidecar.text.tokens import Tokens, tokenise
from sidecar.text.words import word_of

_KEEP = "!"  # leads a stop word that should count after all


@dataclass(frozen=True)
class _Rule:
    keys: tuple[int, ...]
    grade: int
    synonym: tuple[int, str] | None = None  # the key and the form that stand for the whole group


@dataclass(frozen=True)
class Dictionaries:
    rules: dict[int, list[_Rule]]  # by first key, longest first
    stop_patterns: Patterns

    @staticmethod
    @lru_cache(maxsize=8)
    def of(
        stop_words: tuple[str, ...], synonyms: tuple[str | tuple[str, ...], ...], language: str
    ) -> "Dictionaries":
        exact = [entry for entry in stop_words if not is_pattern(entry)]
        groups = [group.split(",") if isinstance(group, str) else group for group in synonyms]
        keys = iter(stem_keys([*exact, *(entry for group in groups for entry in group)], language))
        rules = [_Rule(next(keys), Grade.CONTENT if e.startswith(_KEEP) else Grade.STOP) for e in exact]
        for group in groups:
            entries = [(next(keys), entry) for entry in group]
            if entries:
                first_keys, first = entries[0]
                synonym = (hash(first_keys) % 2**64 | 1, " " + first.strip())
                rules += [_Rule(entry_keys, Grade.CONTENT, synonym) for entry_keys, _ in entries]
        by_first_key: dict[int, dict[tuple[int, ...], _Rule]] = {}
        for rule in sorted(rules, key=lambda rule: -len(rule.keys)):
            if rule.keys:
                by_first_key.setdefault(rule.keys[0], {}).setdefault(rule.keys, rule)
        return Dictionaries(
            {key: list(found.values()) for key, found in by_first_key.items()},
            Patterns.of(tuple(filter(is_pattern, stop_words))),
        )

    def apply(self, tokens: Tokens) -> Tokens:
        if self.stop_patterns:
            rows, forms = np.unique(tokens.rows[tokens.grades > Grade.STOP]), tokens.lexicon.forms
            stopped = [row for row in rows.tolist() if self.stop_patterns.match(word_of(forms[row]))]
            grades = tokens.grades.copy()
            grades[np.isin(tokens.rows, stopped)] = Grade.STOP
            tokens = replace(tokens, grades=grades)
        return self._rewrite(tokens) if self.rules else tokens

    def _rewrite(self, tokens: Tokens) -> Tokens:
        lexicon, key_list = tokens.lexicon, tokens.keys.tolist()
        rows, senses = tokens.rows.copy(), tokens.senses.copy()
        keys, grades = tokens.keys.copy(), tokens.grades.copy()
        kept, end = np.ones(len(keys), bool), 0
        for start in np.flatnonzero(np.isin(keys, np.array(list(self.rules), np.uint64))).tolist():
            rules = self.rules[key_list[start]] if start >= end else []
            rule = next((r for r in rules if tuple(key_list[start : start + len(r.keys)]) == r.keys), None)
            if rule is None:
                continue
            end = start + len(rule.keys)
            grades[start:end] = rule.grade
            if rule.synonym:
                # The match becomes one token, which keeps its own spelling for labels.
                rows[start] = lexicon.row_of("".join(lexicon.forms[row] for row in rows[start:end]))
                keys[start], senses[start] = rule.synonym[0], lexicon.row_of(rule.synonym[1])
                kept[start + 1 : end] = False
        rewritten = replace(tokens, rows=rows, senses=senses, keys=keys, grades=grades)
        return rewritten.taken(np.flatnonzero(kept), np.bincount(tokens.hits[kept]))


def stem_keys(texts: list[str], language: str) -> list[tuple[int, ...]]:
    """The keys of each text's words."""
    if not texts:
        return []
    tokens = tokenise([field for text in texts for field in (text, "")], (language,), [language] * len(texts))
    keys, starts = tokens.keys.tolist(), tokens.starts.tolist()
    return [tuple(filter(None, keys[start:end])) for start, end in pairwise(starts)]
