"""Makes docs/screenshot.svg from a real run of the default model in tmux. Takes some minutes."""

import html
import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BINARY, HERE, scratch

COLUMNS, ROWS = 124, 38
WIDTH, HEIGHT = 8.4, 17
KNOWLEDGE = "Count the OH groups first, then the NH groups, and add the two."
# Background, text, then the eight terminal colours.
DARK = ["#16181d", "#d5d8de"]
DARK += ["#16181d", "#ef6b73", "#8ccf7e", "#e5c76b", "#67b0e8", "#c47fd5", "#5fc4c4", "#d5d8de"]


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


def svg(screen: str, palette: list[str]) -> str:
    shapes, lines = [], screen.splitlines()
    style: dict[str, int] = {}
    for row, line in enumerate(lines):
        runs: dict[str, list[tuple[float, str]]] = {}
        for column, (character, now) in enumerate(cells(line, style)):
            x, ink = (column + 1) * WIDTH, palette[now.get("colour", 1)]
            if now.get("reverse"):
                box = f'x="{x:.1f}" y="{row * HEIGHT + 8}" width="{WIDTH + 0.4}" height="{HEIGHT}"'
                shapes.append(f'<rect {box} fill="{ink}"/>')
                ink = palette[0]
            look = f'fill="{ink}"' + ' font-weight="bold"' * now.get("bold", 0)
            if not character.isspace():
                look += ' opacity=".55"' * now.get("dim", 0)
                runs.setdefault(look, []).append((x, character))
        for look, run in runs.items():
            places = " ".join(f"{x:.1f}" for x, _ in run)
            text = html.escape("".join(character for _, character in run))
            shapes.append(f'<text x="{places}" y="{row * HEIGHT + 21}" {look}>{text}</text>')
    columns = max(len(list(cells(line, {}))) for line in lines)
    size = f'width="{(columns + 2) * WIDTH:.0f}" height="{(len(lines) + 1) * HEIGHT}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([head, f'<rect {size} rx="6" fill="{palette[0]}"/>', *shapes, "</svg>\n"])


def capture(folder: Path) -> str:
    def tmux(*arguments: str) -> str:
        line = ["tmux", "-u", "-S", str(folder / "socket"), "-f", "/dev/null", *arguments]
        return subprocess.check_output(line, text=True)

    def wait_for(text: str) -> None:
        deadline = time.monotonic() + 1800
        while text not in (screen := tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the screen never showed {text}:\n{screen}")
            time.sleep(0.5)

    program = shlex.join([BINARY, "--yes", "--db", str(folder / "db"), "--config", "/dev/null"])
    tmux("new", "-d", "-x", str(COLUMNS), "-y", str(ROWS), f"LC_ALL=C.UTF-8 {program}")
    try:
        wait_for("In a SMILES")
        tmux("send-keys", "Tab", "Enter", KNOWLEDGE, "C-r")
        wait_for("this question")
        return tmux("capture-pane", "-p", "-e")
    finally:
        tmux("kill-server")


if __name__ == "__main__":
    with scratch() as folder:
        screen = capture(folder)
    print(screen)
    (HERE.parent / "docs/screenshot.svg").write_text(svg(screen, DARK))
