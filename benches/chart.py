#!/usr/bin/env python3
"""Turns yardstick.py's output into the table and the chart of docs/performance.md.

usage: benches/yardstick.py | benches/chart.py docs/performance.svg
"""

import math
import re
import sys
from pathlib import Path

LINE = re.compile(r"(\S+) +(.*)  \((\S+)\)  => ([\d.]+)x, goal ([\d.]+)x(  SHORT)?")
LEFT, ROW, DOUBLING = 130, 22, 80
"""In pixels: where the bars start, a row's height, and the length of a factor of two."""


def place(ratio: float) -> float:
    return LEFT + DOUBLING * math.log2(ratio * 2)


def main() -> None:
    rows = [match.groups() for match in map(LINE.match, sys.stdin) if match]
    height = ROW * len(rows) + 60
    shapes = [f'<rect width="780" height="{height}" fill="white"/>']
    shapes.append(f'<text x="{LEFT}" y="16">Times the speed of the fastest peer; the tick is the goal</text>')
    for ratio in 1, 2, 4, 8, 16, 32, 64:
        shapes.append(f'<path d="M{place(ratio):.0f} 26V{height - 26}" stroke="#ddd"/>')
        shapes.append(f'<text x="{place(ratio):.0f}" y="{height - 10}" text-anchor="middle">{ratio}x</text>')
    print("| Row | ppfile | Fastest peer | That takes | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    for number, (name, figures, unit, reached, goal, short) in enumerate(rows):
        *peers, (_, ours) = (pair.split() for pair in figures.split("  "))
        peer, theirs = min(peers, key=lambda pair: float(pair[1].replace(",", "")))
        ours, theirs = (re.sub(r"(?<=\d{3})\.\d+", "", figure) for figure in (ours, theirs))
        verdict = f"**{reached}x, short**" if short else f"{reached}x"
        print(f"| {name} | {ours} {unit.removesuffix('/op')} | {peer} | {theirs} | {verdict} | {goal}x |")
        top, end, tick = 30 + ROW * number, place(float(reached)), place(float(goal))
        colour = "#c8552b" if short else "#3b78a8"
        shapes += [
            f'<text x="{LEFT - 8}" y="{top + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{top + 2}" width="{end - LEFT:.0f}" height="14" fill="{colour}"/>',
            f'<path d="M{tick:.0f} {top}v18" stroke="black" stroke-width="2"/>',
            f'<text x="{max(end, tick) + 6:.0f}" y="{top + 13}">{reached}x</text>',
        ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{height}" font-family="sans-serif" font-size="12">'
    Path(sys.argv[1]).write_text("\n".join([head, *shapes, "</svg>\n"]))


if __name__ == "__main__":
    main()
