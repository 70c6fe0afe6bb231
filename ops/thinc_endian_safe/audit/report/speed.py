"""Words what `bench` has measured."""

from collections.abc import Iterator

from ..model.keys import BenchReport
from .wording import count, host

_ROWS = {
    "workers": ("Workers", ","),
    "words_per_second": ("Words a second", ",.0f"),
    "texts_per_second": ("Texts a second", ",.1f"),
    "requests_per_second": ("Requests a second", ",.1f"),
    "p50_ms": ("Latency p50, ms", ",.1f"),
    "p95_ms": ("Latency p95, ms", ",.1f"),
    "p99_ms": ("Latency p99, ms", ",.1f"),
    "cpu_seconds_per_1000_texts": ("CPU seconds for 1,000 texts", ",.2f"),
}


def facts(report: BenchReport) -> Iterator[tuple[str, str]]:
    if report["host"]["emulated"]:
        yield "EMULATED", "These times are not IBM Z's, or any real machine's. No sizing is given."
    yield "Host", f"{host(report['host'])}, {count(report['cpus'], 'CPU')}"
    stock = "It did NOT run, so these are stock spaCy's figures. Set THINC_ENDIAN_SAFE=on."
    yield "Backend", "It ran." if report["backend_ran"] else stock
    texts = f"{report['warming_texts']:,} to warm each worker, and {report['measured_texts']:,}"
    yield "Texts", f"{texts} measured, of {report['words_per_text']:,.0f} words on average"
    repeats = f"{report['repeated_texts']:,}, for want of texts. That flatters the figures."
    yield "Repeats", repeats if report["repeated_texts"] else "None. Each text was new."
    yield "Start-up", f"{report['startup_seconds']:.1f} seconds, and {_mb(report['loaded_bytes'])}"
    yield "nlp.pipe", f"{report['batched_words_per_second']:,.0f} words a second in one worker"


def table(report: BenchReport) -> list[list[str]]:
    runs = [dict(run) for run in report["runs"]]
    rows = [[name, *(format(run[key], to) for run in runs)] for key, (name, to) in _ROWS.items()]
    return [*rows, ["Each worker adds", *(_mb(run["bytes_per_worker"]) for run in report["runs"])]]


def notes(report: BenchReport) -> Iterator[str]:
    yield (
        f"A request is taken to cost one text and {report['overhead_ms']:g} ms in the web server. "
        "That is assumed, not measured: change it with --overhead. The latencies are without it."
    )
    if report["runs"][-1]["workers"] > report["cpus"]:
        yield "There were more workers than CPUs, so they waited for each other."
    if size := report["sizing"]:
        yield (
            f"For {size['rate']:,.10g} requests a second: {count(size['workers'], 'worker')}, "
            f"{count(size['cpus'], 'CPU')} and {_mb(size['bytes'])}."
        )
        yield (
            "That assumes texts like these, CPUs like this host's, and workers "
            f"that are forked after loading and busy {size['utilisation']:.0%} of the time. Each "
            f"is taken to be as fast as in the run with {size['measured_workers']}. It leaves out "
            "peaks above that rate, and the vocabulary's later growth."
        )


def _mb(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
