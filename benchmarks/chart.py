"""Draws the chart in docs/reference/performance.md from the pipeline tables there."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs/reference"
# By the first cell of their tables, whose last column is drawn.
PANELS = {
    "Our gain": "Emulated s390x: times fewer instructions than stock as pip builds it",
    "en_core_web_sm, words per second": "x86: times as fast as stock at its best",
}
LEFT, WIDTH, ROW = 190, 420, 24


def gains(page, corner):
    table = re.search(rf"^\| {corner} \|.*?\n\n", page, re.M | re.S)[0]
    return [
        (name, float(gain))
        for name, gain in re.findall(r"^\| `?([^|`]+?)`? \|.* ([\d.]+)x \|", table, re.M)
    ]


def main():
    page, shapes, y = (DOCS / "performance.md").read_text("utf8"), [], 0
    for corner, title in PANELS.items():
        rows = gains(page, corner)
        scale = WIDTH / max(gain for _, gain in rows)
        y += ROW + 8
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{title}</text>')
        top = y + 6
        for name, gain in rows:
            y += ROW
            shapes += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<path d="M{LEFT} {y - 13}h{gain * scale:.0f}v17H{LEFT}z" fill="#54aeff"/>',
                f'<text x="{LEFT + gain * scale + 6:.0f}" y="{y}">{gain:.1f}</text>',
            ]
        stock = f"{LEFT + scale:.0f}"
        shapes.append(f'<path d="M{stock} {top}V{y + 8}" stroke="#000" stroke-dasharray="3"/>')
        y += 20
        shapes.append(f'<text x="{stock}" y="{y}" text-anchor="middle" font-size="11">stock</text>')
    size = f'width="660" height="{y + 12}"'
    frame = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    lines = [frame, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"]
    (DOCS / "performance.svg").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
