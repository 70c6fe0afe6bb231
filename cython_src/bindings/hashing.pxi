# Hashes of 64-bit keys.


def hash_ids(ids, seed):
    """keys[i] = the four 32-bit words of MurmurHash3(ids[i], seed)"""
    if not 0 <= seed <= 0xFFFFFFFF:
        raise ValueError(f"seed must fit 32 unsigned bits, but is {seed}")
    cdef uint32_t c_seed = seed
    cdef Array source = readable(ids, UINT64, "ids", 1)
    cdef Array keys = allocate((source.dim(0), 4), UINT32)
    with nogil:
        es_hash(<uint64_t *>source.view.buf, source.dim(0), c_seed, <uint32_t *>keys.view.buf)
    return keys.array


def ngrams(size n, keys):
    """hashes[i] = MurmurHash64A(keys[i : i + n])"""
    cdef Array source = readable(keys, UINT64, "keys", 1)
    cdef size count = max(source.dim(0) - n + 1, 0) if n > 0 else 0
    cdef Array hashes = allocate(count, UINT64)
    with nogil:
        es_ngrams(<uint64_t *>source.view.buf, count, n, <uint64_t *>hashes.view.buf)
    return hashes.array
