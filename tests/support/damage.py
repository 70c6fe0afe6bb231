def mutations(data, rng, count):
    """Copies of `data` that are cut, grown, or overwritten in a few places."""
    for _ in range(count):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(damaged) + 1)
            filler = rng.choice([rng.randbytes(1), rng.randbytes(8), b"\xff" * 8, bytes(8)])
            replaced = rng.choice([len(filler)] * 4 + [0, len(damaged)])
            damaged[at : at + replaced] = filler
        yield bytes(damaged)
