"""Topics that appear only past the sample, fitted to the first hits that fold-in leaves over."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidecar.clustering.documents import Documents
from sidecar.clustering.fitting import fit
from sidecar.clustering.job import Job
from sidecar.clustering.methods.grouping import sizes_of
from sidecar.clustering.model import Model, Node
from sidecar.clustering.sample import RawHits

LATE_SAMPLE_SIZE = 85
CONTRAST_HITS = 15
# Leftovers are many and unrelated, so small groups arise among them by chance.
MIN_LATE_TOPIC = 4


class Claims(NamedTuple):
    positions: NDArray[np.intp]  # of leftovers
    strengths: NDArray[np.float32]  # (leftovers, the late model's columns)

    def taken_from(self, strengths: NDArray[np.float32], roots: tuple[Node, ...]) -> NDArray[np.float32]:
        """A hit that a fitted topic held only loosely leaves it for the late topic that claims it."""
        remaining = strengths.copy()
        remaining[self.positions[self.strengths[:, [root.column for root in roots]].any(axis=1)]] = 0
        return remaining


class LateTopics(Struct, frozen=True):
    """Until its sample is full the model is provisional; that is why batches do not matter."""

    first_sample: Documents
    first_places: NDArray[np.intp]  # of those documents in the main model
    sample: Documents
    model: Model | None = None
    positions: tuple[NDArray[np.intp], ...] = ()  # of the leftovers in the window, in parts
    strengths: tuple[NDArray[np.float32], ...] = ()  # likewise; empty while there is no model

    @property
    def claims(self) -> Claims | None:
        return Claims(np.concatenate(self.positions), np.concatenate(self.strengths)) if self.model else None

    def extended(
        self, batch: Documents, hits: RawHits, leftovers: NDArray[np.intp], offset: int, main: Model, job: Job
    ) -> "LateTopics":
        """Take in `leftovers`, which are rows of a batch that begins at `offset` in the window."""
        if len(main.roots) >= job.options.size or not len(leftovers):
            return self
        late = replace(self, positions=(*self.positions, leftovers + offset))
        room = LATE_SAMPLE_SIZE - len(self.sample)
        if room:
            sample = self.sample + batch.picked(leftovers[:room].tolist())
            late = replace(late, sample=sample)._fitted(main, job)
        if late.model and len(leftovers) > room:
            strengths = _strengths(late.model, batch, hits)[leftovers[room:]]
            late = replace(late, strengths=(*late.strengths, strengths))
        return late

    def claims_on(self, batch: Documents, hits: RawHits, leftovers: NDArray[np.intp]) -> Claims | None:
        """What the late topics would take of a batch that stays outside the window."""
        return Claims(leftovers, _strengths(self.model, batch, hits)[leftovers]) if self.model else None

    def _fitted(self, main: Model, job: Job) -> "LateTopics":
        if len(self.sample) < MIN_LATE_TOPIC:
            return self
        # Some sampled hits join the leftovers, so that even leftovers all of one topic stand out.
        by_place = dict(zip(self.first_places.tolist(), range(len(self.first_places)), strict=True))
        contrast = self.first_sample.picked([by_place[place] for place in sorted(by_place)[:CONTRAST_HITS]])
        unmapped = replace(job, options=replace(job.options, map=False))
        model, places = fit(self.sample + contrast, unmapped, main, MIN_LATE_TOPIC)
        places = places[: len(self.sample)]
        sizes = sizes_of(model.sample.strengths[list(set(places.tolist()))])
        known = set().union(*map(_names, main.roots))
        roots = [r for r in model.roots if sizes[r.column] >= MIN_LATE_TOPIC and known.isdisjoint(_names(r))]
        if not roots:
            return replace(self, model=None, strengths=())
        # Late topics come last, so that the fitted ones keep their ids, and their scores say the same.
        ceiling = main.roots[-1].score if main.roots else 1
        roots = [root._replace(score=max(round(root.score * ceiling, 3), 0.001)) for root in roots]
        model = replace(model, roots=tuple(roots[: job.options.size - len(main.roots)]))
        return replace(self, model=model, strengths=(model.sample.strengths[places],))


def _strengths(model: Model, batch: Documents, hits: RawHits) -> NDArray[np.float32]:
    """`hits` are the batch as the main model read it, which will do unless the leftovers add a language."""
    is_same = hits.tokens.languages == model.reading.languages
    return model.fold_in(hits if is_same else model.reading.read(batch))[0].strengths


def _names(node: Node) -> set[str]:
    """Its phrases, without the letter case and plurals in which two samples may differ."""
    return {phrase.casefold().removesuffix("s") for phrase in node.phrases}
