"""Peak memory of `en_core_web_sm` for one text of a million characters, against stock."""

from itertools import cycle, islice

from measure import PARAGRAPHS, in_process, load, peak_memory, print_table, verdict


def peak():
    load("en_core_web_sm")("".join(islice(cycle(" ".join(PARAGRAPHS) + " "), 1_000_000)))
    return peak_memory()


if __name__ == "__main__":
    stock, ours = (in_process(peak, mode=mode) / 1e6 for mode in ("off", "on"))
    row = f"{stock:,.0f}", f"{ours:,.0f}", verdict(ours <= 2000)
    print_table([["Stock, MB", "Ours, MB", "At most 2,000"], row])
