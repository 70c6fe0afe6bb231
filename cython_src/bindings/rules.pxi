# The inner loop of rules/index.py, and the way past it for small jobs.

from cpython.object cimport PyObject_LengthHint

from re import Pattern


def find_anchors(list shapes, list keyless, list attributes, tokens):
    """Each anchor in a Doc or a Span, as its end, its start, and its pattern's number and key."""
    cdef size count = len(tokens), start, offset
    cdef dict table, columns = dict(
        zip(attributes, tokens.to_array(attributes).reshape(count, len(attributes)).T.tolist())
    )
    cdef list found = [], entries
    strings = tokens.vocab.strings
    for start in range(count if keyless else 0):
        keep_those_that_hold(keyless, start, count, columns, strings, found)
    for shape, table in shapes:
        start = 0
        for values in zip(*[columns[name][offset:] for offset, name in shape]):
            entries = table.get(values)
            if entries:
                keep_those_that_hold(entries, start, count, columns, strings, found)
            start += 1
    return found


cdef keep_those_that_hold(list entries, size start, size count, dict columns, strings, list found):
    cdef size length, offset
    cdef bint is_wanted
    for length, number, key, rest in entries:
        if start + length > count:
            continue
        for offset, name, values, is_wanted in rest:
            value = columns[name][start + offset]
            if type(values) is Pattern:
                if not values.search(strings[value]):
                    break
            elif (value in values) != is_wanted:
                break
        else:
            found.append((start + length, start, number, key))


def sparing_small_jobs(stock, hooked):
    """A `Matcher.__call__`. In Python, this choice alone would slow a small job by a tenth."""

    def call(*args, **options):
        return (hooked if len(args) == 2 and is_worth_a_search(args[0], args[1]) else stock)(
            *args, **options
        )

    return call


cdef bint is_worth_a_search(matcher, tokens) except -1:
    index = getattr(getattr(matcher, "_filter", None), "index", None)
    if index is None:
        return False
    cdef int64_t work = len(index._patterns) * <int64_t>PyObject_LengthHint(tokens, 0)
    if work <= <int64_t>index.least_work:
        return False
    if work > <int64_t>index.work_left_to_spacy:
        return True
    index.work_left_to_spacy -= work
    return False
