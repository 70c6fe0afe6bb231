"""Disturbs a job at each place in our code in turn, and then asks whether the process is sound.

Each try runs in a forked child. A tracer makes a signal pending just before the chosen instruction
and withdraws, so Python itself decides where the handler runs, as it does for a real timer.
"""

import _thread
import dis
import faulthandler
import functools
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from collections import Counter
from pathlib import Path

import thinc_endian_safe

OURS = f"{Path(thinc_endian_safe.__file__).parent}/"
_SIGNAL = signal.SIGUSR1


class TimeLimit(Exception):
    pass


class _Pending:
    """A subscript is no call, so Python does not look for signals before the tracer has left."""

    __getitem__ = staticmethod(_thread.interrupt_main)


@functools.cache
def _where_python_looks(code):
    """It looks for signals after a call, and as a loop turns."""
    if not code.co_filename.startswith(OURS) or code.co_filename.startswith(f"{OURS}check/"):
        return None
    names = "CALL", "JUMP_BACKWARD", "JUMP_ABSOLUTE", "POP_JUMP_BACKWARD"
    return {each.offset for each in dis.get_instructions(code) if each.opname.startswith(names)}


def _traced(work, is_chosen):
    """`is_chosen` hears each place of ours, and how often the work has now come to it."""
    passes = Counter()

    def trace(frame, event, _):
        if (offsets := _where_python_looks(frame.f_code)) is None:
            return None
        frame.f_trace_opcodes, frame.f_trace_lines = True, False
        if event == "call" or event == "opcode" and frame.f_lasti in offsets:
            file = frame.f_code.co_filename.removeprefix(OURS)
            passes[place := f"{file}:{frame.f_lineno}:{frame.f_lasti}"] += 1
            if is_chosen((place, passes[place])):
                sys.settrace(None)
                return _Pending()[_SIGNAL]
        return trace

    sys._getframe().f_trace_opcodes = True  # Python 3.12 needs one such frame beforehand.
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(None)
    return passes


def in_a_child(function, seconds):
    """What the function returns. If it raises, hangs or crashes, that is told as text."""
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile("w+") as stacks:
        if not (child := os.fork()):
            try:
                faulthandler.register(signal.SIGALRM, stacks, chain=True)
                signal.alarm(seconds)
                answer.write(pickle.dumps(function()))
            except BaseException:
                answer.write(pickle.dumps(traceback.format_exc()))
            finally:
                answer.flush()
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        answer.seek(0), stacks.seek(0)
        if code:
            return f"{'it hung' if code == -signal.SIGALRM else f'exit {code}'}\n{stacks.read()}"
        return pickle.load(answer)


def places_of(work):
    return _traced(work, lambda _: False)


def raising(error, work, place, check, seconds):
    """Returns whether the place was reached."""
    raised = []

    def handle(*_):
        raised.append(error())
        raise raised[0]

    ignored = []  # Python does that to an exception in a finaliser, whoever wrote it.
    sys.unraisablehook = ignored.append
    signal.signal(_SIGNAL, handle)
    try:
        _traced(work, place.__eq__)
    except BaseException:
        if not raised:
            raise
    else:
        assert ignored or not raised, "the exception was swallowed"
    check()
    return bool(raised)


def forking(work, place, check, seconds):
    """Another thread forks. Both the child and the parent must be sound."""
    verdicts, has_forked = [], threading.Event()
    forker = threading.Thread(target=lambda: verdicts.append(in_a_child(check, seconds // 2)))

    def handle(*_):
        forker.start()
        has_forked.wait(0.2)  # A fork may wait for this thread to release a lock.

    warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
    os.register_at_fork(after_in_parent=has_forked.set)
    signal.signal(_SIGNAL, handle)
    _traced(work, place.__eq__)
    check()
    if forker.ident:
        forker.join()
        assert verdicts == [None], f"in the forked child, {verdicts[0]}"
    return bool(verdicts)


DISTURBANCES = {
    "Ctrl-C": functools.partial(raising, KeyboardInterrupt),
    "time limit": functools.partial(raising, TimeLimit),
    "fork": forking,
}
