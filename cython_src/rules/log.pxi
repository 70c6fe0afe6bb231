# What runs at every call and every change of a Matcher. hooks/speed/matcher.py puts these functions
# in place of spaCy's.

from cpython.object cimport PyObject_Call

import pickle


@cython.final
cdef class PatternLog(dict):
    """The patterns that spaCy has compiled for one Matcher, in the order of their adding.

    A Matcher takes no attribute and no weak reference. So this stands in for its dict of filters,
    which spaCy does not pickle. Nobody waits for it, so a fork cannot leave it stuck.
    """

    cdef readonly dict patterns  # By number: the key, and the pickle of the steps.
    cdef readonly int64_t added, version  # The version is odd during a change.
    cdef readonly Budget budget
    cdef public object index
    cdef dict numbers_by_key
    cdef list just_compiled
    cdef object installation
    cdef bint is_incomplete

    @staticmethod
    cdef attach_to(matcher, installation):
        cdef PatternLog log = PatternLog.__new__(PatternLog)
        log.patterns, log.numbers_by_key, log.installation = {}, {}, installation
        log.budget = Budget()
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
            try:  # A pickle is small, and users cannot change an extension's value in it.
                self.patterns[self.added] = key, pickle.dumps(steps)
            except Exception:
                steps = None
            if not steps:  # spaCy could not be given it again.
                self.is_incomplete = True
            self.numbers_by_key.setdefault(key, []).append(self.added)
            self.added += 1
        self.budget.count_patterns(len(patterns))

    cdef note_removed(self, key):
        for number in self.numbers_by_key.pop(key, ()):
            del self.patterns[number]
            self.budget.count_patterns(-1)


@cython.final
cdef class MatcherWatch:
    """One installation of the hook. An earlier one's log has missed what happened in between."""

    cdef bint is_on
    # The log of each `add` that is under way. The address of its matcher's table of extensions is
    # the key, because spaCy tells the compiling function nothing more of the matcher.
    cdef dict logs_in_use
    cdef dict namespace
    cdef object compile_pattern, matcher_class, containers

    def __init__(self, module, containers):
        self.logs_in_use, self.namespace, self.matcher_class = {}, vars(module), module.Matcher
        self.containers = containers

    def apply(self):
        self.is_on = True

    def revert(self):
        self.is_on = False

    cdef bint watches(self, tuple args) noexcept:
        return self.is_on and len(args) > 0 and type(args[0]) is self.matcher_class

    cdef PatternLog log_of(self, tuple args):
        filters = args[0]._filter if self.watches(args) else None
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
            steps = PyObject_Call(stock, args, options)
            compiled.append(steps)
            return steps

        self.compile_pattern = compile_pattern
        return compile_pattern

    def adding(self, stock, may_log):
        def add(*args, **options):
            if self.watches(args) and is_unused(args[0]) and may_log():
                PatternLog.attach_to(args[0], self)
            cdef PatternLog log = self.log_of(args)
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
            if log is not None and type(args[1]) in self.containers:
                if log.budget.allows_a_search(len(log.patterns), args[1]):
                    return search(*args, **options)
            return PyObject_Call(stock, args, options)

        return call


cdef bint is_unused(matcher) except -1:
    return type(matcher._filter) is dict and not matcher._filter


cdef key_of(tuple args, dict options):
    return args[0]._normalize_key(args[1] if len(args) > 1 else options["key"])
