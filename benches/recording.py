"""Makes docs/loop.svg from real runs of an embedded model in tmux. Takes some minutes."""

import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness import HERE, command, measure, scratch
from screen_svg import Frame, animation

COLUMNS, ROWS = 100, 30
MODEL = "local:smollm2-360m"
EDIT = [
    "The estimated logP is usually close to the measured one.",
    "--- given",
    "Estimated logP: {{ facts.logp }}",
]


@dataclass
class Terminal:
    folder: Path
    frames: list[Frame] = field(default_factory=list)

    def tmux(self, *arguments: str) -> str:
        line = ["tmux", "-u", "-S", "socket", "-f", "/dev/null", *arguments]
        return subprocess.check_output(line, cwd=self.folder, text=True)

    def press(self, *keys: str) -> None:
        """One at a time, since keys that arrive together count as a paste."""
        for key in keys:
            self.tmux("send-keys", "--", key)
            time.sleep(0.5)

    def record(self, once_shown: str, caption: str, seconds: float = 3) -> None:
        deadline = time.monotonic() + 1800
        while once_shown not in (screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the screen never showed {once_shown}:\n{screen}")
            time.sleep(0.5)

        time.sleep(1)
        print(self.tmux("capture-pane", "-p"))
        self.frames.append(Frame(self.tmux("capture-pane", "-p", "-e"), caption, seconds))


def walk_the_loop(terminal: Terminal) -> None:
    terminal.record("nearest measured", "1  Open your table")
    terminal.press("C-r")
    terminal.record("this question", "2  Ctrl+R asks about one material, and grades the answer")
    terminal.press("C-g")
    terminal.record("80 of 80", "3  Ctrl+G gives the error on all of them (the wait is cut)", 4)
    terminal.press("W")
    terminal.record("weak spot", "4  W steps through the materials on which it fails")

    terminal.press("e")
    for line in EDIT:
        terminal.press("Enter", line)
    terminal.record(EDIT[-1], "5  Write what the model lacks")
    terminal.press("C-g")
    terminal.record("Run 3 done", "6  Ctrl+G says whether the gain is real (the wait is cut)", 6)


def main() -> None:
    with scratch() as folder:
        shutil.copy(HERE.parent / "data/examples/logp/measured.csv", folder)
        measure(command("data init measured.csv --target logP --hold-out random"), folder)
        program = shlex.join(command(f"--data measured.csv --model {MODEL} --direct --yes"))

        terminal = Terminal(folder)
        terminal.tmux("new", "-d", f"-x{COLUMNS}", f"-y{ROWS}", f"LC_ALL=C.UTF-8 {program}")
        try:
            walk_the_loop(terminal)
        finally:
            terminal.tmux("kill-server")
    (HERE.parent / "docs/loop.svg").write_text(animation(terminal.frames, COLUMNS, ROWS))


if __name__ == "__main__":
    main()
