"""Draws screens that tmux captured as one looping SVG picture."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

WIDTH, HEIGHT = 8.4, 17
# Background, text, then the eight terminal colours.
PALETTE = ["#16181d", "#d5d8de"]
PALETTE += ["#16181d", "#ef6b73", "#8ccf7e", "#e5c76b", "#67b0e8", "#c47fd5", "#5fc4c4", "#d5d8de"]


def basic(indexed: re.Match[str]) -> str:
    return str(30 + int(indexed[1]) % 8)


def cells(line: str, style: dict[str, int]) -> Iterator[tuple[str, dict[str, int]]]:
    """Each character of a line that tmux captured, with the style in force."""
    switches = {1: "bold", 2: "dim", 4: "underline", 7: "reverse"}
    for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
        if character:
            yield character, style
            continue
        for code in map(int, re.sub(r"38;5;(\d+)", basic, codes or "0").split(";")):
            if code == 0:
                style.clear()
            elif code in switches:
                style[switches[code]] = 1
            elif 30 <= code <= 39 or 90 <= code <= 97:
                style["colour"] = 1 if code == 39 else 2 + code % 10


def drawn(screen: str) -> str:
    shapes, lines = [], screen.splitlines()
    style: dict[str, int] = {}
    for row, line in enumerate(lines):
        # A word is a run of its own, since some viewers place only a text's first character.
        runs: list[tuple[str, list[tuple[float, str]]]] = []
        previous = None
        for column, (character, now) in enumerate(cells(line, style)):
            x, ink = (column + 1) * WIDTH, PALETTE[now.get("colour", 1)]
            if now.get("reverse"):
                box = f'x="{x:.1f}" y="{row * HEIGHT + 8}" width="{WIDTH + 0.4}" height="{HEIGHT}"'
                shapes.append(f'<rect {box} fill="{ink}"/>')
                ink = PALETTE[0]
            look = f'fill="{ink}"' + ' font-weight="bold"' * now.get("bold", 0)
            look += ' opacity=".55"' * now.get("dim", 0)
            if character.isspace():
                previous = None
                continue
            if look != previous:
                runs.append((look, []))
            runs[-1][1].append((x, character))
            previous = look
        for look, run in runs:
            places = " ".join(f"{x:.1f}" for x, _ in run)
            text = html.escape("".join(character for _, character in run))
            shapes.append(f'<text x="{places}" y="{row * HEIGHT + 21}" {look}>{text}</text>')
    return "\n".join(shapes)


@dataclass
class Frame:
    screen: str
    caption: str
    seconds: float


def animation(frames: list[Frame], columns: int, rows: int) -> str:
    """Where animation is not supported, the last frame shows."""
    total = sum(frame.seconds for frame in frames)
    size = f'width="{(columns + 2) * WIDTH:.0f}" height="{(rows + 3) * HEIGHT}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>']

    start = 0.0
    for frame in frames:
        times = f'keyTimes="0;{start / total:.4f}" dur="{total:g}s" repeatCount="indefinite"'
        appear = f'<animate attributeName="opacity" values="0;1" calcMode="discrete" {times}/>'
        place = f'x="{WIDTH * 2}" y="{(rows + 2) * HEIGHT}"'
        caption = f'<text {place} fill="{PALETTE[5]}">{html.escape(frame.caption)}</text>'
        # Each frame covers the one before it.
        background = f'<rect {size} rx="6" fill="{PALETTE[0]}"/>'
        parts += ["<g>", appear if start else "", background, drawn(frame.screen), caption, "</g>"]
        start += frame.seconds
    return "\n".join([*parts, "</svg>\n"])
