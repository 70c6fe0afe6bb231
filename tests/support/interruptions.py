"""Another thread can run between any two instructions. A tracer plays it, at a chosen one."""

import sys


def interrupted(modules, work, place=None, intruder=None):
    """What `work` returns, and the places of the modules' instructions that it ran."""
    files, places = {module.__file__ for module in modules}, set()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in files:
            return None
        frame.f_trace_opcodes = True
        here = frame.f_code, frame.f_lasti
        if event == "opcode" and here not in places:
            places.add(here)
            if here == place:
                intruder()
        return trace

    before = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 needs one such frame beforehand.
    sys.settrace(trace)
    try:
        return work(), places
    finally:
        sys.settrace(before)
