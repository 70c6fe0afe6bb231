# spaCy compiles each token of a pattern in four passes, and most tokens have use for only one. The
# time that is saved by leaving out the others pays for a matcher's log.

cimport cython

cdef enum:
    OPERATOR = 1
    LITERALS = 2
    EXTENSIONS = 4
    PREDICATES = 8


@cython.final
cdef class PatternCompiler:
    """Gives the steps that rules/anchors.py describes. The passes are spaCy's own functions."""

    cdef object read_operator, read_literals, read_extensions, read_predicates
    cdef object exactly_once
    cdef set known_names
    cdef dict namespace
    cdef bint began_unpatched

    def __init__(self, module):
        self.namespace = vars(module)
        self.read_operator, self.read_literals = module._get_operators, module._get_attr_values
        self.read_extensions = module._get_extensions
        self.read_predicates = module._get_extra_predicates
        functions = [self.read_operator, self.read_literals, self.read_extensions]
        functions += [self.read_predicates, module._preprocess_pattern, module.unpickle_matcher]
        self.began_unpatched = len(set(map(type, functions))) == 1  # A wrapper is of another type.
        self.exactly_once = self.read_operator({})
        names = [*module.IDS, "TEXT", "IS_SENT_START", "OP", "_"]
        self.known_names = {*names, *map(str.lower, names), *module.IDS.values()}

    cdef bint is_unpatched(self) except -1:
        """Another library's pass may have a use for any token."""
        return (
            self.began_unpatched
            and self.namespace.get("_get_operators") is self.read_operator
            and self.namespace.get("_get_attr_values") is self.read_literals
            and self.namespace.get("_get_extensions") is self.read_extensions
            and self.namespace.get("_get_extra_predicates") is self.read_predicates
        )

    cdef bint knows(self, pattern) except -1:
        """A later spaCy may have another pass for a new name."""
        if type(pattern) is not list or not self.is_unpatched():
            return False
        for token in <list>pattern:
            if type(token) is not dict:
                return False
            for name in <dict>token:
                if name not in self.known_names:
                    return False
        return True

    cdef list steps_of(self, tuple args):
        pattern, vocab, all_extensions, all_predicates, fuzzy_compare = args
        cdef int passes
        steps, strings = [], vocab.strings
        for place, token in enumerate(pattern):
            passes = passes_for(token)
            quantifiers, literals, extensions, predicates = self.exactly_once, [], [], []
            if not token:
                literals.append((0, 0))  # The null attribute, which every token has.
            if passes & OPERATOR:
                quantifiers = self.read_operator(token)
            if passes & LITERALS:
                literals = self.read_literals(token, strings)
            if passes & EXTENSIONS:
                extensions = self.read_extensions(token, strings, all_extensions)
            if passes & PREDICATES:
                predicates = self.read_predicates(token, all_predicates, vocab, fuzzy_compare)
            for quantifier in quantifiers:
                steps.append((quantifier, literals, extensions, predicates, place))
        return steps


cdef int passes_for(dict token) except -1:
    cdef int passes = 0
    for name, value in token.items():
        if name in ("OP", "op"):
            passes |= OPERATOR
        elif name == "_":
            passes |= EXTENSIONS | PREDICATES
        else:
            passes |= PREDICATES if isinstance(value, dict) else LITERALS
    return passes
