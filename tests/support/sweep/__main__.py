"""python -m support.sweep JOB cold|warm COUNT|all prints, as JSON, the harm that it finds."""

import json
import random
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from spacy.tokens import Doc

import thinc_endian_safe
from thinc_endian_safe.check import cases

from . import DISTURBANCES, in_a_child, places_of
from .jobs import JOBS, predicts_rightly


def states_after(work, nlp):
    """The next call runs in the thread that was disturbed, and another thread meets its locks."""

    def serve(nlp):
        predicts_rightly(nlp := nlp or cases.tiny_pipeline())
        assert nlp(Doc(nlp.vocab, ["Ada", "paid"], ents=["B-NEW", "O"]))[0].ent_type_ == "NEW"
        return thinc_endian_safe.status()

    work()
    status = ThreadPoolExecutor(1).submit(serve, nlp).result()
    assert status["ok"], status["problems"]
    return {hook["name"]: hook["state"] for hook in status["hooks"]}


def sweep(job, warmth, count, folder):
    warnings.simplefilter("error", RuntimeWarning)
    warnings.filterwarnings("ignore", ".*W108")
    work, nlp = JOBS[job](folder)
    if warmth == "warm":
        work()
    started = time.monotonic()
    usual = in_a_child(partial(states_after, work, nlp), 600)
    seconds = 20 + round(20 * (time.monotonic() - started))
    places = in_a_child(partial(places_of, work), 600)
    assert isinstance(usual, dict) and isinstance(places, dict), (usual, places)

    def check():
        assert (states := states_after(work, nlp)) == usual, states.items() - usual.items()

    draw = random.Random(0)  # The first pass does what is done only once. Ctrl-C tries others.
    tries = [
        (name, (place, draw.randint(1, passes) if name == "Ctrl-C" else 1))
        for place, passes in places.items()
        for name in DISTURBANCES
    ]
    if count != "all":
        tries = draw.sample(tries, min(int(count), len(tries)))
    outcomes = {
        f"{name} at {place}": in_a_child(
            partial(DISTURBANCES[name], work, place, check, seconds), seconds
        )
        for name, place in tries
    }
    harm = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    missed = list(outcomes.values()).count(False)
    return {"places": len(places), "tries": len(tries), "missed": missed, "harm": harm}


with tempfile.TemporaryDirectory() as scratch:
    print(json.dumps(sweep(*sys.argv[1:], Path(scratch)), indent=1))
