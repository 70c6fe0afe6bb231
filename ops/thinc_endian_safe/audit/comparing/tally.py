"""Adds up the findings of a record's batches, in their order."""

from collections import Counter

from ..job import Description
from ..report.keys import DocumentRow, LayerRow, Verdict
from ..report.wording import labels_first
from .compare import BLOCK, STEPS, Gap, Level
from .judge import Findings, LayerGap

VERDICTS: tuple[Verdict, ...] = ("bit-identical", "within tolerance", "different")
_SHOWN_DOCUMENTS = 20


class Tally:
    def __init__(self) -> None:
        self.bits = Level.IDENTICAL
        self.documents = self.sampled = self.different = self.relabelled = self.near_ties = 0
        self.largest = self.from_production = 0.0
        self.scored: dict[str, bool] = {}
        self.ignored: Counter[str] = Counter()
        self.against_production = self.has_digests = False
        self.failure: tuple[str, str] | None = None  # Where, and why.
        self.shown: list[DocumentRow] = []
        self._worst_by_layer: dict[str, tuple[Gap, LayerRow]] = {}
        self._first_by_level: dict[Level, LayerRow] = {}

    @property
    def level(self) -> Level:
        return Level.DIFFERENT if self.relabelled or self.failure else self.bits

    @property
    def rounding_differs(self) -> bool:
        """A number that is far off, with every layer as it was, has another cause."""
        in_a_layer = any(gap.level for gap, _ in self._worst_by_layer.values())
        return in_a_layer or self.bits == Level.WITHIN_TOLERANCE

    def add(self, batch: Findings) -> None:
        for each in batch.rows:
            self.shown.append({**each, "document": self.documents + each["document"]})
        kept = labels_first(self.shown)[:_SHOWN_DOCUMENTS]
        self.shown = sorted(kept, key=lambda each: each["document"])
        self.documents += batch.documents
        self.sampled += batch.documents * batch.sampled
        self.different += len(batch.rows)
        self.relabelled += sum(each["relabelled"] for each in batch.rows)
        self.near_ties += sum(row["near_tie"] for row in batch.rows)
        self.bits, self.largest = max(self.bits, batch.bits), max(self.largest, batch.largest)
        self.from_production = max(self.from_production, batch.from_production)
        self.scored |= {n: both and self.scored.get(n, True) for n, both in batch.scored.items()}
        self.ignored += batch.ignored
        self.against_production |= batch.against_production
        self.has_digests |= batch.has_digests
        if batch.failure:
            self.failure = batch.place, batch.failure
        for layer in batch.layers:
            gap, row = layer.gap, _row(layer, batch.place)
            self._first_by_level.setdefault(gap.level, row)
            worst = self._worst_by_layer.setdefault(layer.path, (gap, row))[0]
            # A measured gap says more than a digest that differs.
            is_measured = batch.sampled or layer.layer == STEPS
            if gap.severity > worst.severity if is_measured else gap.level > worst.level:
                self._worst_by_layer[layer.path] = gap, row

    def layer_rows(self) -> list[LayerRow]:
        return [row for _, row in self._worst_by_layer.values()]

    def first_divergence(
        self, changed_parameters: list[tuple[str, str]], pipeline: Description
    ) -> LayerRow | None:
        """A real difference comes before mere rounding, even if the rounding was earlier."""
        first = self._first_by_level.get(Level.DIFFERENT)
        if first and first["layer"] not in (BLOCK, STEPS):
            return first
        # No output can be tapped inside a fused block, or inside the parser's compiled steps.
        places = [first["path"].removesuffix(".steps")] if first else pipeline.repertoire.components
        prefixes = tuple(f"{place}." for place in places)
        for path, name in changed_parameters if self.level else ():
            if path.startswith(prefixes) and name in pipeline.parameters.get(path, ()):
                layer, dtypes = pipeline.layers[path]
                gap = Gap(self.level, detail=f"its parameter {name} differs")
                if path in self._worst_by_layer:
                    gap = gap._replace(size=self._worst_by_layer[path][1]["max_difference"] or None)
                return _row(LayerGap(layer, path, dtypes[name], gap), first and first["place"])
        return first or self._first_by_level.get(Level.WITHIN_TOLERANCE)


def _row(layer: LayerGap, place: str | None) -> LayerRow:
    return {
        "layer": layer.layer,
        "path": layer.path,
        "dtype": layer.dtype,
        "verdict": VERDICTS[layer.gap.level],
        "max_difference": layer.gap.size if layer.gap.level else 0.0,
        "detail": layer.gap.detail,
        "place": place,
    }
