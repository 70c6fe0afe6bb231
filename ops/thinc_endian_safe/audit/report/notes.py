"""What a reader should know beside the verdict."""

import shlex
from collections.abc import Iterator

from ... import settings
from ..comparing.tally import Tally
from ..model import Frame, fields
from ..model.differences import ROUNDING
from ..model.job import Description
from ..model.keys import UnstableField, VerifyReport
from .redaction import Redactor
from .wording import count

_STOCK = "stock Thinc, whose rounding depends on the CPU"
_ONE_RUN = (
    f"The record holds one run, by {_STOCK}. Expect equality within the tolerance. For "
    f"identical bits, record with this release and without {settings.MODE}=off."
)
_STOCK_HERE = (
    f"This host ran {_STOCK}. Expect equality within the tolerance, or run it with "
    f"{settings.MODE}=on for identical bits."
)
_CUSTOM_CODE = (
    "Every layer gave what was recorded, so look for the cause in custom code: a clock, a random "
    "number, a counter, a setting, or the order of a set, which depends on PYTHONHASHSEED and on "
    "the host."
)
_FLIPS = (
    "Stock spaCy rounds in its own way on most current CPUs. Where two scores are almost equal, "
    "that alone can flip a label, and so change the rest of a parse. Predictions cannot tell such "
    "a near tie from a fault. A record of these texts can, if made on a CPU like production's."
)


def on_recording(trailer: Frame, shown: Redactor, has_reference: bool) -> Iterator[str]:
    largest = trailer["largest_difference"]
    if trailer["two_runs"]:
        amount = f", by up to {size:.3g} in the results" if (size := shown.size(largest)) else ""
        yield (
            f"In normal use this host rounds in its own way{amount}. So the record holds that run "
            "for the labels, and for the bits a run with the arithmetic of thinc-endian-safe."
        )
    if largest > 10 * ROUNDING:
        yield "That is more than rounding usually explains. Check the scores that you use."
    if not has_reference:
        yield _ONE_RUN


def on_verifying(
    report: VerifyReport, pipeline: Description, tally: Tally, has_reference: bool
) -> Iterator[str]:
    if report["predictions"]:
        if tally.relabelled:
            yield _FLIPS
        return
    has_a_cause = report["failure"] or report["changed_parameters"]
    if tally.rounding_differs and not has_a_cause:
        if not has_reference:
            yield _ONE_RUN
        if report["verified"]["host"]["backend"] != "endian_safe":
            yield _STOCK_HERE
    unstable = report["unstable_fields"]
    yield from on_what_varies(tally.near_ties, report["uncompared_types"], unstable)
    is_explained = has_a_cause or tally.rounding_differs or tally.near_ties or unstable
    if tally.kept and pipeline.has_custom_code and not (is_explained or report["changed_files"]):
        yield _CUSTOM_CODE


def on_what_varies(ties: int, types: list[str], unstable: list[UnstableField]) -> Iterator[str]:
    if ties:
        yield (
            f"The recording host's two runs label {count(ties, 'document')} differently, so no "
            f"other host can pass. To give it the second run's labels, set {settings.MODE}=on."
        )
    if types:
        yield (
            f"A value of type {', '.join(types)} was not compared, beyond what its "
            "repr shows. To have it compared, store a dataclass or plain values."
        )
    yield from map(_on_unstable_field, unstable)


def _on_unstable_field(unstable: UnstableField) -> str:
    field, component = unstable["field"], unstable["component"]
    how = {
        "hash seed": "It changes with PYTHONHASHSEED, as the order of a set does. Sort that set",
        "earlier texts": "It depends on earlier texts, as a counter does. Record and verify with "
        "one worker",
        "run": "It changes in each run, as an id, a time or a random number does. Make it repeat",
    }.get(unstable["cause"], "Make it repeat")
    if fields.is_users(field):
        how += f", or verify with --ignore {shlex.quote(fields.name_to_type(field))}"
    elif fields.is_users(f"{field} "):  # Its key is redacted.
        how += ", or give its key to verify's --ignore"
    return f"The field {field!r}, from {component!r}, does not repeat on the recording host. {how}."


def not_compared(
    report: VerifyReport, pipeline: Description, tally: Tally, has_reference: bool
) -> Iterator[str]:
    yield f"Any text that is not in the {'record' if report['record'] else 'predictions'}."
    if tally.failure:
        yield "The documents from the failure onwards."
    if ignored := [name for name, documents in report["ignored"].items() if documents]:
        yield f"What --ignore left out: {', '.join(ignored)}."
    if pipeline.disabled:
        yield f"Disabled components: {', '.join(pipeline.disabled)}."
    if report["record"]:
        yield from _not_in_the_record(report, report["record"]["format"], pipeline, tally)
        if not has_reference:
            yield "The bits of thinc-endian-safe's arithmetic, since the record holds no such run."
    elif report["predictions"]:
        if lacking := report["predictions"]["lacking"]:
            yield f"What the predictions do not hold: {', '.join(lacking)}."
        yield "Tensors, layers' outputs and the parser's scores, which a DocBin cannot hold."
        yield "Production's host and its pipeline's files, of which a DocBin says nothing."
        yield "User data and extensions."


def _not_in_the_record(
    report: VerifyReport, format: int, pipeline: Description, tally: Tally
) -> Iterator[str]:
    if format < 3:
        yield (
            f"What a record of format {format} could not hold: the scores of the parser and "
            "the NER; a span group's attrs; all but the text of a Doc, and the offsets of a Span, "
            "inside user data; sparse and masked arrays; sentiment; CR LF inside a text; the "
            "pipeline's code; and the recording host's hooks, settings and packages."
        )
    elif unscored := report["unscored_components"]:
        yield (
            f"The parser's scores at each step, in {', '.join(unscored)}. Only the backend's own "
            "loop shows them, and one of the hosts did not run it."
        )
    others = f"the {count(tally.documents - tally.sampled, 'document')} outside the sample"
    if tally.documents > tally.sampled and pipeline.blocks:
        yield f"The layers inside fused blocks, for {others}. The blocks' outputs were compared."
    if tally.has_digests:
        yield f"The size of any difference in the tensors and scores of {others}."
    if pipeline.other_getters:
        yield f"Getter extensions that were not named: {', '.join(pipeline.other_getters)}."
    if pipeline.other_defaults:
        yield f"The defaults of extensions not named: {', '.join(pipeline.other_defaults)}."
    if types := report["uncompared_types"]:
        yield f"Values of type {', '.join(types)}, beyond what their repr shows."
    if pipeline.has_custom_code:
        yield (
            "The source of any custom code that is neither in the pipeline's package nor a file "
            "that --code names, such as what those import. What it left on each Doc was compared, "
            "but not what it changed in the vocabulary or elsewhere."
        )
    if not pipeline.files:
        yield "The pipeline's files, since it has none."
