"""Adds up the findings of a record's batches, in their order."""

from collections import Counter

from ..model.differences import BLOCK, STEPS, DocumentGap, Failure, Gap, LayerGap, Level
from ..model.job import Description
from .judge import Findings

_KEPT_DOCUMENTS = 20


class Tally:
    def __init__(self) -> None:
        self.bits = Level.IDENTICAL
        self.documents = self.sampled = self.different = self.relabelled = self.near_ties = 0
        self.largest = self.from_production = 0.0
        self.scored: dict[str, bool] = {}
        self.ignored: Counter[str] = Counter()
        self.against_production = self.has_digests = False
        self.failure: Failure | None = None
        self.kept: list[DocumentGap] = []
        self.worst_by_layer: dict[str, LayerGap] = {}
        self._first_by_level: dict[Level, LayerGap] = {}

    @property
    def level(self) -> Level:
        return Level.DIFFERENT if self.relabelled or self.failure else self.bits

    @property
    def rounding_differs(self) -> bool:
        """A number that is far off, with every layer as it was, has another cause."""
        in_a_layer = any(layer.gap.level for layer in self.worst_by_layer.values())
        return in_a_layer or self.bits == Level.WITHIN_TOLERANCE

    def add(self, batch: Findings) -> None:
        self.kept += (d._replace(number=self.documents + d.number) for d in batch.differing)
        # A changed label matters more than any number of changed tensors.
        self.kept.sort(key=lambda each: (not each.relabelled, each.number))
        del self.kept[_KEPT_DOCUMENTS:]
        self.documents += batch.documents
        self.sampled += batch.documents * batch.sampled
        self.different += len(batch.differing)
        self.relabelled += sum(each.relabelled for each in batch.differing)
        self.near_ties += sum(each.near_tie for each in batch.differing)
        self.bits, self.largest = max(self.bits, batch.bits), max(self.largest, batch.largest)
        self.from_production = max(self.from_production, batch.from_production)
        self.scored |= {n: both and self.scored.get(n, True) for n, both in batch.scored.items()}
        self.ignored += batch.ignored
        self.against_production |= batch.against_production
        self.has_digests |= batch.has_digests
        self.failure = batch.failure
        for layer in (each._replace(place=batch.place) for each in batch.layers):
            self._first_by_level.setdefault(layer.gap.level, layer)
            gap, worst = layer.gap, self.worst_by_layer.setdefault(layer.path, layer).gap
            # A measured gap says more than a digest that differs.
            is_measured = batch.sampled or layer.layer == STEPS
            if gap.severity > worst.severity if is_measured else gap.level > worst.level:
                self.worst_by_layer[layer.path] = layer

    def first_divergence(
        self, changed_parameters: list[tuple[str, str]], pipeline: Description
    ) -> LayerGap | None:
        """A real difference comes before mere rounding, even if the rounding was earlier."""
        first = self._first_by_level.get(Level.DIFFERENT)
        if first and first.layer not in (BLOCK, STEPS):
            return first
        # No output can be tapped inside a fused block, or inside the parser's compiled steps.
        places = [first.path.removesuffix(".steps")] if first else pipeline.components
        prefixes = tuple(f"{place}." for place in places)
        for path, name in changed_parameters if self.level else ():
            if path.startswith(prefixes) and name in pipeline.parameters.get(path, ()):
                (layer, dtypes), tapped = pipeline.layers[path], self.worst_by_layer.get(path)
                size = tapped.gap.size if tapped else None
                gap = Gap(self.level, "parameter", now=name, size=size)
                return LayerGap(layer, path, dtypes[name], gap, first.place if first else None)
        return first or self._first_by_level.get(Level.WITHIN_TOLERANCE)
