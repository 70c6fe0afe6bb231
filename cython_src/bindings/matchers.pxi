# What runs at every call and every change of a Matcher. In Python, it would slow a small one by a
# third. hooks/speed/matcher.py puts these functions in place of spaCy's.

cimport cython
from cpython.contextvars cimport PyContextVar_Set, get_value
from cpython.object cimport PyObject_LengthHint

import pickle
from contextvars import ContextVar

# Pickled, a pattern takes an eighth of the memory and none of the garbage collector's time. That is
# worth the delay only in a large matcher.
cdef enum:
    MOST_UNPICKLED = 256

cdef object compiled_so_far = ContextVar("compiled")


@cython.final
cdef class PatternLog(dict):
    """The patterns that spaCy has compiled for one Matcher, in the order of their adding.

    A Matcher takes no attribute and no weak reference. So this stands in for its dict of filters,
    which spaCy does not pickle. Nobody waits for it, so a fork cannot leave it stuck.
    """

    cdef readonly dict patterns  # By number: the key, and the steps or their pickle.
    cdef readonly int64_t added, version  # The version is odd during a change.
    cdef public int64_t work_left_to_spacy
    cdef public object index
    cdef dict numbers_by_key
    cdef object installation
    cdef int64_t searching_cost, indexing_cost
    cdef bint is_incomplete

    def __init__(self, installation, searching_cost, indexing_cost):
        self.patterns, self.numbers_by_key, self.installation = {}, {}, installation
        self.searching_cost, self.indexing_cost = searching_cost, indexing_cost

    def attach(self, matcher):
        """Unless another thread came first. None can run between the test and the assignment."""
        if is_unused(matcher):
            matcher._filter = self

    def last(self):
        """The last pattern's number, if any. In Python, a thread could break the iterator."""
        for number in reversed(self.patterns):
            return [number]
        return []

    cdef bint start_change(self) noexcept:
        if self.version % 2:  # We cannot tell in which order spaCy makes two changes that overlap.
            self.is_incomplete = True
            return False
        self.version += 1
        return True

    cdef note_added(self, key, list patterns):
        for steps in patterns:
            if not steps:  # spaCy could not be given it again.
                self.is_incomplete = True
            # An extension's value can be any object, which may change or refuse to be pickled.
            elif len(self.patterns) >= MOST_UNPICKLED or any([step[2] for step in steps]):
                try:
                    steps = pickle.dumps(steps)
                except Exception:
                    self.is_incomplete = True
            self.patterns[self.added] = key, steps
            self.numbers_by_key.setdefault(key, []).append(self.added)
            self.added += 1
            self.work_left_to_spacy += self.indexing_cost  # A matcher may be used only once.

    cdef note_removed(self, key):
        for number in self.numbers_by_key.pop(key, ()):
            del self.patterns[number]
            self.work_left_to_spacy = max(0, self.work_left_to_spacy - self.indexing_cost)

    cdef bint is_worth_a_search(self, tokens) except -1:
        cdef int64_t work = len(self.patterns) * <int64_t>PyObject_LengthHint(tokens, 0)
        if work > self.searching_cost + self.work_left_to_spacy:
            return True
        self.work_left_to_spacy -= min(work, self.work_left_to_spacy)
        return False


@cython.final
cdef class MatcherWatch:
    """One installation of the hook. An earlier one's log has missed what happened in between."""

    cdef bint is_on

    def apply(self):
        self.is_on = True

    def revert(self):
        self.is_on = False

    cdef PatternLog log_of(self, tuple args):
        filters = getattr(args[0], "_filter", None) if self.is_on and args else None
        if type(filters) is not PatternLog:
            return None
        cdef PatternLog log = filters
        return log if log.installation is self and not log.is_incomplete else None

    def compiling(self, stock, type already_compiled):
        """What spaCy compiled is what it matches, whatever users do to their lists afterwards."""

        def compile_pattern(*args, **options):
            if args and type(args[0]) is already_compiled:
                return args[0]
            steps = stock(*args, **options)
            cdef list compiled = get_value(compiled_so_far) if self.is_on else None
            if compiled is not None:
                compiled.append(steps)
            return steps

        return compile_pattern

    def adding(self, stock, start_log):
        def add(*args, **options):
            if not (self.is_on and args):
                return stock(*args, **options)
            if is_unused(args[0]):
                start_log(args[0])
            cdef PatternLog log = self.log_of(args)
            cdef bint is_logged = log is not None and log.start_change()
            compiled = []  # Even with no log, since this may run inside another matcher's `add`.
            token = PyContextVar_Set(compiled_so_far, compiled)
            try:
                result = stock(*args, **options)
                if is_logged and compiled:
                    log.note_added(int(key_of(args, options)), compiled)
                return result
            except BaseException:
                if is_logged and compiled:  # spaCy has kept some of the patterns.
                    log.is_incomplete = True
                raise
            finally:
                if is_logged:
                    log.version += 1
                compiled_so_far.reset(token)

        return add

    def removing(self, stock):
        def remove(*args, **options):
            cdef PatternLog log = self.log_of(args)
            if log is None or not log.start_change():
                return stock(*args, **options)
            try:
                result = stock(*args, **options)
                log.note_removed(key_of(args, options))
                return result
            finally:
                log.version += 1

        return remove

    def calling(self, stock, search):
        def call(*args, **options):
            cdef PatternLog log = self.log_of(args) if len(args) == 2 else None
            if log is None or not log.is_worth_a_search(args[1]):
                return stock(*args, **options)
            return search(*args, **options)

        return call


cdef bint is_unused(matcher) except -1:
    filters = getattr(matcher, "_filter", None)
    return type(filters) is dict and not filters


cdef key_of(tuple args, dict options):
    return args[0]._normalize_key(args[1] if len(args) > 1 else options["key"])
