# What runs at every call and every change of a Matcher. In Python, it would slow a small one by a
# third. hooks/speed/matcher.py puts these functions in place of spaCy's.

cimport cython
from cpython.object cimport PyObject_Call, PyObject_LengthHint

import pickle

# Pickled, a pattern takes an eighth of the memory and none of the garbage collector's time. That is
# worth the delay only in a large matcher.
cdef enum:
    MOST_UNPICKLED = 256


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
    cdef list just_compiled
    cdef object installation
    cdef int64_t searching_cost, indexing_cost
    cdef bint is_incomplete

    @staticmethod
    cdef attach_to(matcher, installation, costs):
        cdef PatternLog log = PatternLog.__new__(PatternLog)
        log.patterns, log.numbers_by_key, log.installation = {}, {}, installation
        log.searching_cost, log.indexing_cost = costs.SEARCHING_COST, costs.INDEXING_COST
        # Unless another thread came first. None can run between the test and the assignment.
        if is_unused(matcher):
            matcher._filter = log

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
            elif len(self.patterns) >= MOST_UNPICKLED or may_change(steps):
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
    cdef public bint is_proved
    # The log of each `add` that is under way. The address of its matcher's table of extensions is
    # the key, because spaCy tells the compiling function nothing more of the matcher.
    cdef dict logs_in_use
    cdef dict namespace
    cdef object compile_pattern
    cdef PatternCompiler compiler

    def __init__(self, module):
        self.logs_in_use, self.namespace, self.compiler = {}, vars(module), PatternCompiler(module)

    def apply(self):
        self.is_on = True

    def revert(self):
        self.is_on = False

    cdef PatternLog log_of(self, tuple args):
        filters = getattr(args[0], "_filter", None) if self.is_on and args else None
        if type(filters) is not PatternLog:
            return None
        cdef PatternLog log = filters
        # A wrapper around ours could give spaCy other steps than those that we see.
        if self.namespace.get("_preprocess_pattern") is not self.compile_pattern:
            log.is_incomplete = True
        return log if log.installation is self and not log.is_incomplete else None

    def compiling(self, stock, type already_compiled):
        """What spaCy compiled is what it matches, whatever users do to their lists afterwards."""

        def compile_pattern(*args, **options):
            if args and type(args[0]) is already_compiled:
                return args[0]
            cdef PatternLog log = None
            if len(args) > 2:
                log = self.logs_in_use.get(<size_t><void*>args[2])
            if log is None or log.is_incomplete:
                return PyObject_Call(stock, args, options)
            compiled = log.just_compiled
            if len(args) == 5 and not options and self.compiler.knows(args[0]):
                steps = self.compiler.steps_of(args)
            else:
                steps = PyObject_Call(stock, args, options)
            compiled.append(steps)
            return steps

        self.compile_pattern = compile_pattern
        return compile_pattern

    def adding(self, stock, may_log, costs):
        def add(*args, **options):
            cdef PatternLog log = self.log_of(args)
            if log is None and self.is_on and args and is_unused(args[0]):
                if self.is_proved or may_log():
                    PatternLog.attach_to(args[0], self, costs)
                log = self.log_of(args)
            if log is None:
                return PyObject_Call(stock, args, options)
            extensions, compiled = args[0]._extensions, []
            cdef object address = <size_t><void*>extensions
            if not log.start_change():
                return PyObject_Call(stock, args, options)
            try:
                log.just_compiled, self.logs_in_use[address] = compiled, log
                result = PyObject_Call(stock, args, options)
                if compiled:
                    log.note_added(int(key_of(args, options)), compiled)
                return result
            except BaseException:
                if compiled:  # spaCy has kept some of the patterns.
                    log.is_incomplete = True
                raise
            finally:
                self.logs_in_use.pop(address, None)
                log.just_compiled = None
                log.version += 1

        return add

    def removing(self, stock):
        def remove(*args, **options):
            cdef PatternLog log = self.log_of(args)
            if log is None or not log.start_change():
                return PyObject_Call(stock, args, options)
            try:
                result = PyObject_Call(stock, args, options)
                log.note_removed(key_of(args, options))
                return result
            finally:
                log.version += 1

        return remove

    def calling(self, stock, search):
        def call(*args, **options):
            cdef PatternLog log = self.log_of(args) if len(args) == 2 else None
            if log is None or not log.is_worth_a_search(args[1]):
                return PyObject_Call(stock, args, options)
            return search(*args, **options)

        return call


cdef bint may_change(steps) except -1:
    """An extension's value can be any object, which may also refuse to be pickled."""
    for step in steps:
        for _, value in step[2]:
            if type(value) is not int and type(value) is not bool:
                return True
    return False


cdef bint is_unused(matcher) except -1:
    filters = getattr(matcher, "_filter", None)
    return type(filters) is dict and not filters


cdef key_of(tuple args, dict options):
    return args[0]._normalize_key(args[1] if len(args) > 1 else options["key"])
