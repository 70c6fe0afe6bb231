# The inner loop of rules/index.py.

from re import Pattern

ctypedef Py_ssize_t size

cdef enum:
    MOST_KEY_PARTS = 3  # As in rules/anchors.py


def find_anchors(list shapes, list keyless, bytearray sieve, list attributes, tokens):
    """Each anchor in a Doc or a Span, as its end, its start, and its pattern's number and key."""
    cdef size count = len(tokens), width = len(attributes), start, offset, part, parts, reach
    cdef bytes text = attributes_of(tokens, attributes).astype("=u8", copy=False).tobytes()
    cdef uint64_t *rows = <uint64_t *><char *>text
    cdef uint64_t slot, slots = len(sieve)
    cdef size step[MOST_KEY_PARTS]
    cdef dict table, columns = {name: column for column, name in enumerate(attributes)}
    if len(text) != 8 * count * width or len(columns) != width or not slots or slots & (slots - 1):
        raise ValueError("the attributes or the sieve have the wrong size")
    cdef list found = []
    strings = tokens.vocab.strings
    for start in range(count if keyless else 0):
        keep_those_that_hold(keyless, rows, start, count, columns, strings, found)
    for shape, table in shapes:
        parts, reach = len(shape), 0
        for part, (offset, name) in enumerate(shape):
            if offset < 0 or part >= MOST_KEY_PARTS:
                raise ValueError(f"no key has the shape {shape}")
            step[part], reach = offset * width + <size>columns[name], max(reach, offset)
        for start in range(count - reach):
            slot = 0
            for part in range(parts):
                slot += rows[start * width + step[part]]
            if sieve[slot & (slots - 1)]:
                values = [rows[start * width + step[part]] for part in range(parts)]
                entries = table.get(tuple(values))
                if entries:
                    keep_those_that_hold(entries, rows, start, count, columns, strings, found)
    return found


cdef attributes_of(tokens, list attributes):
    if tokens.doc is not tokens and is_quicker_to_read_the_doc(tokens):
        return tokens.doc.to_array(attributes)[tokens.start : tokens.end]
    return tokens.to_array(attributes)


cdef keep_those_that_hold(
    list entries, uint64_t *rows, size start, size count, dict columns, strings, list found
):
    cdef size length, offset
    cdef bint is_wanted
    for length, number, key, rest in entries:
        if start + length > count:
            continue
        for offset, name, values, is_wanted in rest:
            if not 0 <= offset < length:
                raise ValueError("a condition lies outside its anchor")
            value = rows[(start + offset) * len(columns) + <size>columns[name]]
            if type(values) is Pattern:
                if not values.search(strings[value]):
                    break
            elif (value in values) != is_wanted:
                break
        else:
            found.append((start + length, start, number, key))
