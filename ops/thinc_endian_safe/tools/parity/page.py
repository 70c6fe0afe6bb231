"""The report for an auditor: one HTML file with no script and nothing to fetch."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from html import escape
from typing import Any

from ..reports import LayerRow, VerifyReport
from . import wording

_COLOURS = {"bit-identical": "#1a7f37", "within tolerance": "#9a6700", "different": "#cf222e"}
START = '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Parity report</title>'
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem; font-size: 1.15rem }
.verdict { border-left: 6px solid; padding: .8rem 1rem; background: #f6f8fa; font-weight: 600 }
table { border-collapse: collapse; width: 100%; margin: .5rem 0 }
th, td { text-align: left; vertical-align: top; padding: .25rem .6rem;
         border-bottom: 1px solid #d1d9e0 }
td:first-child { white-space: nowrap }
blockquote { margin: .3rem 0; padding-left: .8rem; border-left: 3px solid #d1d9e0;
             white-space: pre-wrap }
svg { width: 100%; font-size: 11px }
"""
# The plot's axis runs over these powers of ten.
_LOWEST, _HIGHEST = -9, 3
_LABEL_WIDTH, _BAR_WIDTH, _ROW_HEIGHT = 330, 480, 16


def render(report: VerifyReport) -> str:
    colour = _COLOURS[report["verdict"]]
    parts = [
        START,
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'">""",
        f"<style>{_STYLE}</style></head><body><h1>Parity report</h1>",
        f'<p class="verdict" style="border-color: {colour}">{escape(wording.verdict(report))}</p>',
        *map(_paragraph, report["notes"]),
        *_setting(report),
        *_files(report),
        *_layers(report),
        *_documents(report),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table>"


def _setting(report: VerifyReport) -> Iterable[str]:
    sides = report["recorded"], report["verified"]
    rows = [
        ["Pipeline", *(side["pipeline"] for side in sides)],
        ["Host", *(wording.host(side["host"]) for side in sides)],
    ]
    for name in sides[1]["host"]["versions"]:
        rows.append([name, *(side["host"]["versions"].get(name) or "none" for side in sides)])
    rule = (
        f"A number may differ by {report['tolerance']:g} times the largest magnitude in its "
        "recorded array, or times 1 if that is larger."
        if report["tolerance"]
        else "Numbers must have the same bits."
    )
    yield "<h2>What was compared</h2>" + _table(["", "Recorded", "Verified"], rows)
    yield _paragraph(
        f"Verified on {datetime.now(timezone.utc):%Y-%m-%d at %H:%M} UTC against "
        f"{report['record']['path']} (SHA-256 {report['record']['sha256']})."
    )
    yield _paragraph(f"Labels and integers must be equal, and a new NaN always fails. {rule}")


def _files(report: VerifyReport) -> Iterable[str]:
    yield "<h2>The pipeline's files</h2>"
    changes = [*report["changed_files"].items()]
    changes += [(name, "changed parameter") for name in report["changed_parameters"]]
    yield _table(["Name", "State"], changes) if changes else _paragraph("They are the same.")


def _layers(report: VerifyReport) -> Iterable[str]:
    if report["layers"]:
        yield "<h2>Difference by layer</h2>"
        if report["first_divergence"]:
            yield _paragraph(f"First divergence: {wording.divergence(report['first_divergence'])}.")
        yield _paragraph(
            "The largest absolute difference in each layer's output, in the order in which they "
            "ran. Amber is within the tolerance and red is beyond it. A pale bar is a difference "
            "that has no size, such as one between integers."
        )
        yield _plot(report["layers"])


def _x(size: float) -> float:
    power = min(max(math.log10(size), _LOWEST), _HIGHEST) if size else _LOWEST
    return _LABEL_WIDTH + _BAR_WIDTH * (power - _LOWEST) / (_HIGHEST - _LOWEST)


def _plot(layers: list[LayerRow]) -> str:
    height = _ROW_HEIGHT * (len(layers) + 2)
    shapes = []
    for power in range(_LOWEST, _HIGHEST + 1, 3):
        x = _x(10.0**power)
        shapes.append(f'<path d="M{x:.0f} 16V{height}" stroke="#d1d9e0"/>')
        shapes.append(f'<text x="{x:.0f}" y="11" text-anchor="middle">1e{power}</text>')
    for index, layer in enumerate(layers, 2):
        y, size = index * _ROW_HEIGHT, layer["max_difference"]
        end = max(_x(10.0**_HIGHEST if size is None else size), _LABEL_WIDTH + 3)
        label = "identical" if layer["verdict"] == "bit-identical" else layer["detail"]
        label_x = (_LABEL_WIDTH if size is None else end) + 6
        shapes += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{y}" text-anchor="end">',
            f"{escape(layer['path'])}</text>",
            f'<rect x="{_LABEL_WIDTH}" y="{y - 10}" width="{end - _LABEL_WIDTH:.0f}" height="12" '
            f'fill="{_COLOURS[layer["verdict"]]}" opacity="{0.25 if size is None else 1}"/>',
            f'<text x="{label_x:.0f}" y="{y}">{escape(label)}</text>',
        ]
    frame = f'viewBox="0 0 960 {height}" role="img" aria-label="Difference by layer"'
    return f"<svg {frame}>{''.join(shapes)}</svg>"


def _documents(report: VerifyReport) -> Iterable[str]:
    if shown := report["differences"]:
        yield f"<h2>Documents that differ ({len(shown)} of {report['different_documents']:,})</h2>"
    for document in shown:
        yield _paragraph(f"Document {document['document']}, {document['place']}:")
        yield f"<blockquote>{escape(document['text'])}</blockquote>"
        rows = [(d["field"], wording.token(d), d["detail"]) for d in document["differences"]]
        yield _table(["Field", "Where", "Difference"], rows)
        if document["count"] > len(rows):
            yield _paragraph(f"And {document['count'] - len(rows):,} more.")
