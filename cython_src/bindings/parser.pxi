# The steps of spaCy's greedy parser.

from cpython.exc cimport PyErr_CheckSignals


def parse(list states, tokens_of, advance, features, hidden_bias, W, b, unseen):
    """Steps the states until none is left.

    `tokens_of(states)` gives the tokens that each state looks at, and `advance(states, scores)`
    gives the states that go on. `features` is the precomputed lower layer, W and b are the upper
    one or both None, and the classes in `unseen` get the lowest score.
    """
    cdef Array table = readable(features, FLOAT32, "features", 4)
    cdef Array lower_bias = readable(hidden_bias, FLOAT32, "the hidden bias")
    cdef Array weights = None if W is None else readable(W, FLOAT32, "W", 2)
    cdef Array bias = None if W is None else readable(b, FLOAT32, "b")
    cdef es_parser_args args
    args.feature_count, args.width, args.pieces = table.dim(1), table.dim(2), table.dim(3)
    args.classes = args.width if W is None else weights.dim(0)
    if not (table.count() and args.classes):
        raise ValueError("the parser has no features or no classes")
    check_shape(lower_bias.array, (args.width, args.pieces), "the hidden bias")
    cdef Array unseen_classes = row_indices(unseen, args.classes, False, 1)
    cdef size most_states = len(states), i
    cdef Array panels = allocate((args.classes + ES_MOST_PANEL_ROWS) * args.width + ES_LINE_FLOATS)
    cdef Array hidden = allocate((most_states + args.pieces, args.width)), scores = None, tokens
    args.features, args.hidden_bias = table.floats(), lower_bias.floats()
    args.class_bias, args.panels, args.hidden = NULL, panels.floats(), hidden.floats()
    args.unseen, args.unseen_count = <int64_t *>unseen_classes.view.buf, unseen_classes.count()

    cdef const es_kernel_set *chosen = kernels  # The panels fit this set alone.
    cdef int32_t *token
    if W is not None:
        check_shape(weights.array, (args.classes, args.width), "W")
        check_shape(bias.array, (args.classes,), "b")
        args.class_bias = bias.floats()
        chosen.pack_classes(&args, weights.floats())
    while states:
        tokens = readable(tokens_of(states), INT32, "tokens", 2)
        token = <int32_t *>tokens.view.buf
        if not tokens.dim(0) == len(states) <= most_states or tokens.dim(1) != args.feature_count:
            raise ValueError(f"the parser's states gave tokens of shape {tokens.array.shape}")
        for i in range(tokens.count()):
            if token[i] >= table.dim(0) - 1:
                raise IndexError(f"the parser looks at token {token[i]} of {table.dim(0) - 1}")
        if scores is None or scores.dim(0) != tokens.dim(0):
            scores = allocate((tokens.dim(0), args.classes))
        # Other threads get their turn here, and Ctrl-C too.
        with nogil:
            chosen.score_states(&args, token, tokens.dim(0), scores.floats())
        PyErr_CheckSignals()
        states = advance(states, scores.array)


def advance_entities(advance, apply_transition, size outside, list states, scores):
    """As `advance(states, scores)`, for an NER whose class `outside` is the move "O".

    spaCy tests every move, and takes the best that is valid. At most tokens "O" is the best of
    all, and then only that one needs testing.
    """
    cdef Array table = readable(scores, FLOAT32, "scores", 2)
    cdef size classes = table.dim(1), i, rival
    if table.dim(0) != len(states) or not 0 <= outside < classes:
        return advance(states, scores)
    cdef list undecided = []
    cdef float *row
    cdef int beaten
    for i in range(len(states)):
        row, beaten = table.floats() + i * classes, 0
        for rival in range(classes):
            beaten += row[outside] > row[rival]
        if beaten == classes - 1:
            try:
                apply_transition(states[i], "O")
                continue
            except ValueError:  # It is not valid here, and nothing has changed.
                pass
        undecided.append(i)
    if len(undecided) == len(states):
        return advance(states, scores)
    if undecided:
        advance([states[i] for i in undecided], table.array.take(undecided, 0))
    return [state for state in states if not state.is_final()]
