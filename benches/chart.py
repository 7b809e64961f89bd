#!/usr/bin/env python3
"""Turns yardstick.py's output into the table and the chart of docs/performance.md.

usage: benches/yardstick.py | benches/chart.py docs/performance.svg
"""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

LINE = re.compile(r"(\S+) +(.*)  \((\S+)\)  => ([\d.]+)x, goal ([\d.]+)x(  SHORT)?")

# In pixels.
WIDTH = 780
BARS_START = 130
ROW_HEIGHT = 22
FACTOR_OF_TWO = 80


@dataclass
class Row:
    name: str
    figures: str
    unit: str
    ratio: str
    goal: str
    short: str | None


def without_needless_decimals(figure: str) -> str:
    return re.sub(r"(?<=\d{3})\.\d+", "", figure)


def table_line(row: Row) -> str:
    *peers, (_, our_figure) = (pair.split() for pair in row.figures.split("  "))
    peer, their_figure = min(peers, key=lambda pair: float(pair[1].replace(",", "")))
    ours = f"{without_needless_decimals(our_figure)} {row.unit.removesuffix('/op')}"
    theirs = without_needless_decimals(their_figure)
    verdict = f"**{row.ratio}x, short**" if row.short else f"{row.ratio}x"
    return f"| {row.name} | {ours} | {peer} | {theirs} | {verdict} | {row.goal}x |"


def x_of(ratio: float) -> int:
    """The scale is logarithmic, and starts at 0.5x."""
    return round(BARS_START + FACTOR_OF_TWO * math.log2(max(ratio, 0.5) * 2))


def bar(row: Row, top: int) -> list[str]:
    end = x_of(float(row.ratio))
    goal = x_of(float(row.goal))
    colour = "#c8552b" if row.short else "#3b78a8"
    return [
        f'<text x="{BARS_START - 8}" y="{top + 13}" text-anchor="end">{row.name}</text>',
        f'<rect x="{BARS_START}" y="{top + 2}" width="{end - BARS_START}" height="14" fill="{colour}"/>',
        f'<path d="M{goal} {top}v18" stroke="black" stroke-width="2"/>',
        f'<text x="{min(max(end, goal) + 6, WIDTH - 55)}" y="{top + 13}">{row.ratio}x</text>',
    ]


def chart(rows: list[Row]) -> str:
    height = ROW_HEIGHT * len(rows) + 60
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{BARS_START}" y="16">Times the speed of the fastest peer; the tick is the goal</text>',
    ]
    for ratio in 1, 2, 4, 8, 16, 32, 64:
        lines.append(f'<path d="M{x_of(ratio)} 26V{height - 26}" stroke="#ddd"/>')
        lines.append(f'<text x="{x_of(ratio)}" y="{height - 10}" text-anchor="middle">{ratio}x</text>')
    for number, row in enumerate(rows):
        lines += bar(row, 30 + ROW_HEIGHT * number)
    return "\n".join([*lines, "</svg>\n"])


def main() -> None:
    rows = [Row(*match.groups()) for match in map(LINE.match, sys.stdin) if match]
    print("| Row | ppfile | Fastest peer | That takes | Ratio | Goal |")
    print("|---|--:|---|--:|--:|--:|")
    for row in rows:
        print(table_line(row))
    Path(sys.argv[1]).write_text(chart(rows))


if __name__ == "__main__":
    main()
