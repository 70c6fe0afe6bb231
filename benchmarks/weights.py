"""Extra memory for saving and loading 400 MB of safetensors, in copies of the weights."""

import tempfile
from pathlib import Path

from measure import in_process, peak_memory, print_table

BYTES = 400 * 10**6


def extra_copies(action, path, layers):
    import numpy
    from thinc.api import Model, chain, noop

    import thinc_endian_safe

    function, size = getattr(thinc_endian_safe, action), BYTES // 4 // layers
    model = chain(
        noop(), *(Model("w", None, params={"W": numpy.ones(size, "f")}) for _ in range(layers))
    )
    before = peak_memory()
    function(model, path)
    return f"{(peak_memory() - before) / BYTES:.2f}"


def main():
    rows = [["Extra copies, target 1", "Saving", "Loading"]]
    with tempfile.TemporaryDirectory() as folder:
        for layers in (1, 20):
            path, actions = Path(folder, "weights.safetensors"), ("save_weights", "load_weights")
            copies = [in_process(extra_copies, a, path, layers, mode="on") for a in actions]
            rows.append([f"400 MB in {layers}", *copies])
    print_table(rows)


if __name__ == "__main__":
    main()
