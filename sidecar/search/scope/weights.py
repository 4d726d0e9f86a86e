"""Weighing entries by logistic regression, so that a rule selects what its topic holds."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sidecar.search.scope.rules import MAX_WEIGHT, Rule

_STEPS_PER_LOGIT = 3  # weights are whole numbers; finer steps gain nothing
_LEAST_CHANCE = 0.3  # topics compete, so a document with this chance seldom has a likelier topic
_LEAST_LOGIT = math.log(_LEAST_CHANCE / (1 - _LEAST_CHANCE))
_PENALTY = 0.5
_NEWTON_STEPS = 6

Held = NDArray[np.bool_]  # (documents, entries): whether the index finds that entry in that document


def fit_rule(entries: list[str], held: Held, own: list[int], belongs: NDArray[np.bool_], rivals: int) -> Rule:
    """`own` are the topic's columns of `held`. Up to `rivals` of the others may speak against it."""
    chances = _regress(held[:, own], belongs)[1]
    columns = own + _against(held, own, belongs, chances, rivals)
    weights = _regress(held[:, columns], belongs)[0]

    steps = np.rint(weights[:-1] * _STEPS_PER_LOGIT).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(int).tolist()
    words = {entries[column]: step for column, step in zip(columns, steps, strict=True) if step}
    threshold = math.ceil((_LEAST_LOGIT - weights.item(-1)) * _STEPS_PER_LOGIT)
    # A document with none of the words never belongs, however large the topic.
    return Rule(dict(sorted(words.items(), key=lambda pair: -pair[1])), max(threshold, 1))


def margins(rule: Rule, entries: list[str], held: Held) -> NDArray[np.intp]:
    """How far each document's sum lies above the threshold. The rule's query selects those from 0 up."""
    weights = np.array([rule.words.get(entry, 0) for entry in entries], np.intp)
    columns = weights.nonzero()[0]
    sums: NDArray[np.intp] = held[:, columns] @ weights[columns]
    return sums - rule.threshold


def chance(margin: int) -> float:
    """That a document with this margin belongs to the topic."""
    return round(float(expit(_LEAST_LOGIT + margin / _STEPS_PER_LOGIT)), 2)


def _against(
    held: Held, own: list[int], belongs: NDArray[np.bool_], chances: NDArray[np.float32], most: int
) -> list[int]:
    """The entries that best explain why documents with the topic's words are not in it: a score test."""
    doubtful = (np.abs(chances - belongs) > 0.02).nonzero()[0]
    rows, chances = held[doubtful], chances[doubtful]
    excess, variance = np.stack([chances - belongs[doubtful], chances * (1 - chances)]) @ rows
    scores = excess / np.sqrt(variance + _PENALTY)
    scores[own] = 0
    return [column for column in (-scores).argsort(kind="stable")[:most].tolist() if scores[column] > 0.5]


def _regress(held: Held, belongs: NDArray[np.bool_]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The weights with the intercept last, and each document's chance, by Newton's method."""
    features = np.ones((held.shape[1] + 1, len(held)), np.float32)
    features[:-1] = held.T
    penalty = np.diag(np.array([_PENALTY] * held.shape[1] + [0.01], np.float32))
    weights = np.zeros(len(features), np.float32)
    for _ in range(_NEWTON_STEPS):
        chances = expit(weights @ features)
        gradient = features @ (belongs - chances) - penalty @ weights
        curvature = (features * (chances * (1 - chances))) @ features.T + penalty
        weights += np.linalg.solve(curvature, gradient)
    return weights, expit(weights @ features)
