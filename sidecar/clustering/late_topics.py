"""Topics that appear only past the sample, fitted to the first hits that fold-in leaves over."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents
from sidecar.clustering.model import Model, NamedGroup
from sidecar.clustering.sample import RawHits
from sidecar.text.boilerplate import find_runs
from sidecar.text.spans import stretches

LATE_SAMPLE_SIZE = 85
CONTRAST_HITS = 15
# Leftovers are many and unrelated, so small groups arise among them by chance.
MIN_LATE_TOPIC = 4

Fit = Callable[[Documents], tuple[Model, NDArray[np.intp]]]


class Leftovers(NamedTuple):
    """The hits of a batch that are firmly in no topic and are no copy of a sampled hit."""

    batch: Documents
    raw: RawHits  # the batch as the main model read it
    rows: NDArray[np.intp]

    def strengths(self, late: Model, first: int = 0) -> NDArray[np.float32]:
        """From the `first` leftover on. They are read anew only if the late model knows more languages."""
        rows, tokens, embeddings = self.rows[first:], self.raw.tokens, self.raw.embeddings
        if late.reading.languages != tokens.languages:
            raw = late.reading.read(self.batch.picked(rows.tolist()))
        else:
            tokens = tokens.of_hits(rows)
            raw = RawHits(tokens, None if embeddings is None else embeddings[rows], find_runs(tokens))
        return late.fold_in(raw)[0].strengths


class Claims(NamedTuple):
    positions: NDArray[np.intp]  # of leftovers
    strengths: NDArray[np.float32]  # (leftovers, the late model's columns)


class LateTopics(Struct, frozen=True):
    """Until its sample is full the model is provisional; that is why batches do not matter."""

    fit: Fit
    contrast: Documents  # sampled hits that join the leftovers, so that even leftovers of one topic stand out
    sample: Documents
    model: Model | None = None
    positions: tuple[NDArray[np.intp], ...] = ()  # of the leftovers among all hits, in parts
    strengths: tuple[NDArray[np.float32], ...] = ()  # likewise; empty while there is no model

    @staticmethod
    def after(sample: Documents, places: NDArray[np.intp], fit: Fit) -> "LateTopics":
        order = places.argsort(kind="stable")
        firsts = order[stretches(places[order])[:-1]]
        return LateTopics(fit, sample.picked(firsts[:CONTRAST_HITS].tolist()), sample[:0])

    @property
    def claims(self) -> Claims | None:
        return Claims(np.concatenate(self.positions), np.concatenate(self.strengths)) if self.model else None

    def extended(self, leftovers: Leftovers, offset: int, main: Model) -> "LateTopics":
        """Take in the leftovers of a batch that begins at `offset` among all hits."""
        batch, _, rows = leftovers
        if not len(rows):
            return self
        late = replace(self, positions=(*self.positions, rows + offset))
        room = LATE_SAMPLE_SIZE - len(self.sample)
        if room:
            late = replace(late, sample=self.sample + batch.picked(rows[:room].tolist()))._fitted(main)
        if late.model and len(rows) > room:
            late = replace(late, strengths=(*late.strengths, leftovers.strengths(late.model, room)))
        return late

    def claims_on(self, leftovers: Leftovers) -> Claims | None:
        """What the late topics would take of a batch that is not folded in."""
        if not self.model or not len(leftovers.rows):
            return None
        return Claims(leftovers.rows, leftovers.strengths(self.model))

    def _fitted(self, main: Model) -> "LateTopics":
        if len(self.sample) < MIN_LATE_TOPIC:
            return self
        model, places = self.fit(self.sample + self.contrast)
        places = places[: len(self.sample)]
        sizes = np.count_nonzero(model.sample.strengths[np.unique(places)], axis=0)
        roots = tuple(
            root for root in model.roots if sizes[root.column] >= MIN_LATE_TOPIC and _is_new(root, main)
        )
        if not roots:
            return replace(self, model=None, strengths=())
        return replace(self, model=replace(model, roots=roots), strengths=(model.sample.strengths[places],))


def _is_new(late: NamedGroup, main: Model) -> bool:
    return not any(late.label.repeats(root.label) for root in main.roots)
