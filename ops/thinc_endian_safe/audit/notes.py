"""What a reader should know beside the verdict."""

from collections.abc import Iterator

from .. import settings
from .comparing.compare import ROUNDING
from .comparing.tally import Tally
from .job import Job
from .record.recordfile import Frame
from .report.keys import Run
from .report.wording import count
from .workers.team import Team

_STOCK = "stock Thinc, whose rounding depends on the CPU"


def on_one_run() -> str:
    return (
        f"The record holds one run, by {_STOCK}. Expect equality within the tolerance. For "
        f"identical bits, record with this release and without {settings.MODE}=off."
    )


def on_rounding(verified: Run, has_reference: bool) -> Iterator[str]:
    if not has_reference:
        yield on_one_run()
    if verified["host"]["backend"] != "endian_safe":
        yield (
            f"This host ran {_STOCK}. Expect equality within the tolerance, or run it with "
            f"{settings.MODE}=on for identical bits."
        )


def on_two_runs(trailer: Frame) -> Iterator[str]:
    largest, relabelled = trailer.get("largest_difference"), trailer.get("relabelled_documents")
    if trailer.get("two_runs"):
        amount = f", by up to {largest:.3g} in the results" if largest else ""
        yield (
            f"Production rounds differently from the reference{amount}, so the record holds both "
            "runs. Labels are held against production's, and bits against the reference's."
        )
    if largest and largest > 10 * ROUNDING:
        yield "That is more than rounding usually explains. Check the scores that you use."
    if relabelled:
        yield (
            f"The two runs label {count(relabelled, 'document')} differently, so no host that has "
            "the reference's bits can pass. To give production those labels too, run it with "
            f"{settings.MODE}=on."
        )


def on_user_data(opaque_types: set[str]) -> Iterator[str]:
    if opaque_types:
        yield (
            f"User data of type {', '.join(sorted(opaque_types))} was not compared. Give the "
            "class a __repr__ that shows its value, or make it a dataclass."
        )


def not_compared(job: Job, team: Team, tally: Tally, has_reference: bool) -> list[str]:
    pipeline, rest = team.description, tally.documents - tally.sampled
    others = f"the {count(rest, 'document')} outside the sample"
    candidates = [
        (True, "Any text that is not in the record."),
        (tally.failure, "The documents from the failure onwards."),
        (not has_reference, "The reference's bits, since the record holds no reference run."),
        (
            rest and job.blocks,
            f"The layers inside fused blocks, for {others}. The blocks' outputs were compared.",
        ),
        (tally.has_digests, f"The size of any difference in the tensors of {others}."),
        (pipeline.disabled, f"Disabled components: {', '.join(pipeline.disabled)}."),
        (
            pipeline.other_getters,
            f"Getter extensions that were not named: {', '.join(pipeline.other_getters)}.",
        ),
        (team.opaque_types, f"User data of type {', '.join(sorted(team.opaque_types))}."),
        (job.code, "The source of custom components. Their results were compared."),
        (not pipeline.files, "The pipeline's files, since it has none."),
    ]
    return [sentence for applies, sentence in candidates if applies]
