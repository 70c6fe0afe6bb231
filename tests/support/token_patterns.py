"""Token patterns as users might write them, mistakes included."""

from spacy import attrs

NAMES = ["ORTH", "TEXT", "text", "LOWER", "lower", "Lower", "POS", "MORPH", "LENGTH", "IS_DIGIT"]
NAMES += ["IS_SENT_START", "ENT_IOB", "ent_iob", "OP", "OP", "op", "Op", "_", "_", "WORD", None]
NAMES += [attrs.ORTH, attrs.ENT_IOB, attrs.NAMES.index("ENT_IOB"), float(attrs.ORTH)]
TESTS = ["IN", "IN", "NOT_IN", "in", "In", "REGEX", "FUZZY1", "==", ">", "size"]
TEXTS = ["a", "B", "", "é\0", "\ud800", "(", "?", "+", "?!", "{2}", "{2,1}", "{0}", "1"]
NUMBERS = [True, False, 0, 1, 4, -1, 2**70, 1.0]
OTHERS = [None, b"a", ("a",), {"a"}]


def good_or_bad_pattern(draw):
    tokens = [
        {name: _value(draw) for name in draw.sample(NAMES, draw.choice([0, 1, 1, 1, 1, 2]))}
        for _ in range(draw.choice([0, 1, 1, 1, 1, 2, 3]))
    ]
    return draw.choice([tokens] * 20 + [tuple(tokens), [*tokens, "a"], [None], [tokens]])


def _value(draw):
    kind = draw.choice([TEXTS, TEXTS, TEXTS, NUMBERS, NUMBERS, OTHERS, list, dict, dict, dict])
    if kind is list:
        return draw.sample(draw.choice([TEXTS, NUMBERS, TEXTS + OTHERS]), draw.randrange(3))
    if kind is dict:
        return {test: _value(draw) for test in draw.sample(TESTS, draw.choice([0, 1, 1, 1, 2]))}
    return draw.choice(kind)
