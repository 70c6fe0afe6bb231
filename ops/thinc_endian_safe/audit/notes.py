"""What a reader should know beside the verdict."""

import shlex
from collections.abc import Iterator

from .. import settings
from .comparing.compare import ROUNDING
from .comparing.tally import Tally
from .job import Job
from .record import fields
from .record.recordfile import Frame
from .report.keys import UnstableField, VerifyReport
from .report.wording import count
from .workers.team import Team

_STOCK = "stock Thinc, whose rounding depends on the CPU"
_ON_CUSTOM_CODE = (
    "Every layer gave what was recorded, so look for the cause in custom code: a clock, a random "
    "number, a counter, a setting, or the order of a set, which depends on PYTHONHASHSEED and on "
    "the host."
)


def beside_the_verdict(
    report: VerifyReport, team: Team, trailer: Frame, has_reference: bool
) -> list[str]:
    in_a_layer = any(layer["verdict"] != "bit-identical" for layer in report["layers"])
    may_be_rounding = in_a_layer or report["bits"]["verdict"] == "within tolerance"
    causes = "changed_files", "failure", "unstable_fields"
    is_explained = may_be_rounding or report["labels"]["near_ties"] or any(map(report.get, causes))
    is_a_puzzle = report["differences"] and team.description.has_custom_code and not is_explained
    return [
        *(_on_rounding(report, has_reference) if may_be_rounding else ()),
        *(on_two_runs(trailer) if report["bits"]["compared_with"] == "reference" else ()),
        *on_near_ties(report["labels"]["near_ties"]),
        *on_user_data(team.opaque_types),
        *map(on_unstable_field, report["unstable_fields"]),
        *[_ON_CUSTOM_CODE] * bool(is_a_puzzle),
    ]


def on_one_run() -> str:
    return (
        f"The record holds one run, by {_STOCK}. Expect equality within the tolerance. For "
        f"identical bits, record with this release and without {settings.MODE}=off."
    )


def _on_rounding(report: VerifyReport, has_reference: bool) -> Iterator[str]:
    if not has_reference:
        yield on_one_run()
    if report["verified"]["host"]["backend"] != "endian_safe":
        yield (
            f"This host ran {_STOCK}. Expect equality within the tolerance, or run it with "
            f"{settings.MODE}=on for identical bits."
        )


def on_two_runs(trailer: Frame) -> Iterator[str]:
    largest = trailer.get("largest_difference")
    # Format 2 also kept a second run for a field that merely varies.
    if trailer.get("two_runs") and (largest or "unstable_fields" in trailer):
        amount = f", by up to {largest:.3g} in the results" if largest else ""
        yield (
            f"Production rounds differently from the reference{amount}, so the record holds both "
            "runs. Labels are held against production's, and bits against the reference's."
        )
    if largest and largest > 10 * ROUNDING:
        yield "That is more than rounding usually explains. Check the scores that you use."


def on_near_ties(relabelled: int) -> Iterator[str]:
    if relabelled:
        yield (
            f"The two runs label {count(relabelled, 'document')} differently, so no host that has "
            "the reference's bits can pass. To give production those labels too, run it with "
            f"{settings.MODE}=on."
        )


def on_user_data(opaque_types: set[str]) -> Iterator[str]:
    if opaque_types:
        yield (
            f"A value of type {', '.join(sorted(opaque_types))} was not compared, beyond what its "
            "repr shows. To have it compared, store a dataclass or plain values."
        )


def on_unstable_field(unstable: UnstableField) -> str:
    field, component = unstable["field"], unstable["component"]
    if unstable["cause"] == "hash seed":
        how = "It changes with PYTHONHASHSEED, as the order of a set does. Sort that set"
    elif unstable["cause"] == "earlier texts":
        how = "It depends on earlier texts, as a counter does. Record and verify with one worker"
    else:
        how = "It changes in each run, as an id, a time or a random number does. Make it repeat"
    if fields.is_users(field):
        how += f", or verify with --ignore {shlex.quote(fields.name_to_type(field))}"
    elif fields.is_users(f"{field} "):  # Its key is redacted.
        how += ", or give its key to verify's --ignore"
    return f"The field {field!r}, from {component!r}, does not repeat on the recording host. {how}."


def not_compared(
    report: VerifyReport, job: Job, team: Team, tally: Tally, has_reference: bool
) -> list[str]:
    pipeline, rest = team.description, tally.documents - tally.sampled
    others = f"the {count(rest, 'document')} outside the sample"
    ignored = [name for name, documents in report["ignored"].items() if documents]
    unscored, types = report["unscored_components"], report["uncompared_types"]
    candidates = [
        (True, "Any text that is not in the record."),
        (tally.failure, "The documents from the failure onwards."),
        (ignored, f"What --ignore left out: {', '.join(ignored)}."),
        (not has_reference, "The reference's bits, since the record holds no reference run."),
        (
            job.format < 3,
            f"What a record of format {job.format} could not hold: the scores of the parser and "
            "the NER; a span group's attrs; all but the text of a Doc, and the offsets of a Span, "
            "inside user data; sparse and masked arrays; sentiment; CR LF inside a text; the "
            "pipeline's code; and the recording host's hooks, settings and packages.",
        ),
        (
            unscored and job.format >= 3,
            f"The parser's scores at each step, in {', '.join(unscored)}. Only the backend's own "
            "loop shows them, and one of the hosts did not run it.",
        ),
        (
            rest and job.blocks,
            f"The layers inside fused blocks, for {others}. The blocks' outputs were compared.",
        ),
        (tally.has_digests, f"The size of any difference in the tensors and scores of {others}."),
        (pipeline.disabled, f"Disabled components: {', '.join(pipeline.disabled)}."),
        (
            pipeline.other_getters,
            f"Getter extensions that were not named: {', '.join(pipeline.other_getters)}.",
        ),
        (
            pipeline.other_defaults,
            f"The defaults of extensions not named: {', '.join(pipeline.other_defaults)}.",
        ),
        (types, f"Values of type {', '.join(types)}, beyond what their repr shows."),
        (
            pipeline.has_custom_code,
            "The source of any custom code that is neither in the pipeline's package nor a file "
            "that --code names, such as what those import. What it left on each Doc was compared, "
            "but not what it changed in the vocabulary or elsewhere.",
        ),
        (not pipeline.files, "The pipeline's files, since it has none."),
    ]
    return [sentence for applies, sentence in candidates if applies]
