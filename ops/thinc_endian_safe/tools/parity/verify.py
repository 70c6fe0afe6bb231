"""`endian-safe verify`."""

import math
from collections import defaultdict, deque
from pathlib import Path

from ...disk import digests
from ..reports import DocumentRow, LayerRow, Verdict, VerifyReport
from . import Progress, recordfile
from .compare import Gap, Level, compare_calls, compare_documents
from .observe import Observer
from .record import arithmetic_notes
from .recordfile import Frame

# The report stays the same size however many documents differ.
_SHOWN_DOCUMENTS, _SHOWN_DIFFERENCES, _SHOWN_CHARACTERS = 20, 10, 300
_VERDICTS: tuple[Verdict, ...] = ("bit-identical", "within tolerance", "different")


def verify(
    pipeline: str, code: Path | None, path: Path, tolerance: float, progress: Progress
) -> VerifyReport:
    """Run the record's texts again and compare. A tolerance of 0 asks for identical bits."""
    if not (0 <= tolerance < math.inf):
        raise ValueError(f"the tolerance must be a number of at least 0, not {tolerance}")
    with path.open("rb") as file:
        reader = recordfile.Reader(file, path)
        observer = Observer(pipeline, code)
        recorded, here = reader.header, observer.header()
        tally = _Tally(tolerance)
        for batch in reader:
            if tally.failure is None:
                tally.add_batch(batch, observer)
            progress(reader.progress)
    if not tally.documents and not tally.failure:
        raise ValueError(f"the record {path} holds no documents")

    # A record from an earlier release says nothing of the steps inside a transformer.
    comparable = {
        path: each
        for path, each in here["parameters"].items()
        if path in observer.layers or path in recorded["parameters"]
    }
    changed_parameters = _changed_parameters(recorded["parameters"], comparable)
    notes = arithmetic_notes(recorded["host"], "The recording host")
    notes += arithmetic_notes(here["host"], "This host")
    return {
        "ok": tally.level < Level.DIFFERENT,
        "verdict": _VERDICTS[tally.level],
        "tolerance": tolerance,
        "documents": tally.documents,
        "different_documents": tally.different_documents,
        "relabelled_documents": tally.relabelled_documents,
        "largest_difference": tally.largest,
        "failure": tally.failure,
        "first_divergence": tally.first_divergence(changed_parameters, observer),
        "differences": tally.shown,
        "layers": tally.layer_rows(),
        "changed_files": _changed_files(recorded["files"], here["files"]),
        "changed_parameters": [f"{layer}.{name}" for layer, name in changed_parameters],
        "record": {"path": str(path), "sha256": digests.of_file(path)},
        "recorded": {"pipeline": recorded["pipeline"], "host": recorded["host"]},
        "verified": {"pipeline": here["pipeline"], "host": here["host"]},
        "notes": (notes if tally.level else []) + observer.notes(),
    }


class _Tally:
    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.level = Level.IDENTICAL
        self.documents = self.different_documents = self.relabelled_documents = 0
        self.largest = 0.0
        self.failure: str | None = None
        self.shown: list[DocumentRow] = []
        self._worst_by_layer: dict[str, tuple[Gap, LayerRow]] = {}
        self._first_by_level: dict[Level, LayerRow] = {}

    def add_batch(self, batch: Frame, observer: Observer) -> None:
        documents = batch["documents"]
        texts, places = ([document[key] for document in documents] for key in ("text", "place"))
        if not documents:
            return
        try:
            found = observer.run(texts, places, batch["sampled"])["documents"]
        except Exception as error:  # It ran on the recording host, so this is a finding.
            self.level, found = Level.DIFFERENT, []
            self.failure = f"the pipeline failed at {places[0]}: {type(error).__name__}: {error}"
        # These come first, because the layers after them only pass their difference on.
        for call, gap in observer.departures:
            gap = gap._replace(detail=f"{gap.detail} from its own layers on this host")
            self._add_gap(batch, call, gap, ", ".join(call["dtypes"]))
        self._add_calls(batch, observer.calls)
        for was, now in zip(documents, found):
            self._add_document(was, now)

    def _add_calls(self, batch: Frame, calls: list[Frame]) -> None:
        found: dict[str, deque[Frame]] = defaultdict(deque)
        for call in calls:
            found[call["path"]].append(call)
        for call in batch["calls"]:
            if found[call["path"]]:
                again = found[call["path"]].popleft()
                gap, dtype = compare_calls(call, again, batch["sampled"], self.tolerance)
            else:
                gap, dtype = Gap(Level.DIFFERENT, detail="did not run"), ", ".join(call["dtypes"])
            self._add_gap(batch, call, gap, dtype)

    def _add_gap(self, batch: Frame, call: Frame, gap: Gap, dtype: str) -> None:
        row = _divergence(call["layer"], call["path"], dtype, gap, batch["documents"][0]["place"])
        self.level = max(self.level, gap.level)
        self._first_by_level.setdefault(gap.level, row)
        worst = self._worst_by_layer.setdefault(call["path"], (gap, row))[0]
        # A measured gap says more than a digest that differs.
        if gap.severity > worst.severity if batch["sampled"] else gap.level > worst.level:
            self._worst_by_layer[call["path"]] = gap, row

    def _add_document(self, recorded: Frame, found: Frame) -> None:
        self.documents += 1
        gaps = list(compare_documents(recorded, found, self.tolerance))
        self.level = max([self.level, *(gap.level for gap, _ in gaps)])
        self.largest = max([self.largest, *(gap.size or 0 for gap, _ in gaps)])
        differences = [entry for gap, entry in gaps if gap.level == Level.DIFFERENT]
        self.different_documents += bool(differences)
        self.relabelled_documents += any(
            recorded[key] != found[key] for key in ("tokens", "labels")
        )
        if differences and len(self.shown) < _SHOWN_DOCUMENTS:
            self.shown.append(
                {
                    "document": self.documents,
                    "place": recorded["place"],
                    "text": recorded["text"][:_SHOWN_CHARACTERS],
                    "count": len(differences),
                    "differences": differences[:_SHOWN_DIFFERENCES],
                }
            )

    def layer_rows(self) -> list[LayerRow]:
        return [row for _, row in self._worst_by_layer.values()]

    def first_divergence(
        self, changed_parameters: list[tuple[str, str]], observer: Observer
    ) -> LayerRow | None:
        """A real difference comes before mere rounding, even if the rounding was earlier."""
        if Level.DIFFERENT in self._first_by_level:
            return self._first_by_level[Level.DIFFERENT]
        # The parser scores its steps in compiled code, where no output can be tapped.
        enabled = observer.nlp.pipe_names
        suspects = [pair for pair in changed_parameters if pair[0].partition(".")[0] in enabled]
        for path, name in suspects if self.level else ():
            layer, arrays = observer.parameters()[path]
            gap = Gap(self.level, detail=f"its parameter {name} differs")
            if path in self._worst_by_layer:
                gap = gap._replace(size=self._worst_by_layer[path][1]["max_difference"] or None)
            return _divergence(layer, path, arrays[name].dtype.name, gap, None)
        return self._first_by_level.get(Level.WITHIN_TOLERANCE)


def _divergence(layer: str, path: str, dtype: str, gap: Gap, place: str | None) -> LayerRow:
    return {
        "layer": layer,
        "path": path,
        "dtype": dtype,
        "verdict": _VERDICTS[gap.level],
        "max_difference": gap.size if gap.level else 0.0,
        "detail": gap.detail,
        "place": place,
    }


def _changed_parameters(recorded: Frame, here: Frame) -> list[tuple[str, str]]:
    return [
        (path, name)
        for path, parameters in here.items()
        for name, digest in parameters.items()
        if recorded.get(path, {}).get(name) != digest
    ]


def _changed_files(recorded: dict[str, str], here: dict[str, str]) -> dict[str, str]:
    return {
        name: "missing" if name not in here else "changed" if name in recorded else "added"
        for name in sorted(recorded | here)
        if recorded.get(name) != here.get(name)
    }
