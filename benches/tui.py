"""The TUI in a pseudo-terminal of 160×45: first frame, idling, bytes and time for each key."""

import os
import pty
import select
import statistics
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from big_table import rows, write_csv
from harness import BINARY, command, measure, mock, scratch, stats

FRAME_END = b"\x1b[?2026l"
# Letters that nothing else on the screen has, so that each one's echo can be found.
LETTERS = "абвгдежзиклмнопрстуфхцчшщэюя"
LINK_BYTES_PER_SECOND = 256_000 / 8
LINK_ROUND_TRIP = 0.2

DOWN, RIGHT, HOME, END = "\x1b[B", "\x1b[C", "\x1b[H", "\x1b[F"
PAGE_UP, PAGE_DOWN = "\x1b[5~", "\x1b[6~"
TAB, SHIFT_TAB, ENTER, BACKSPACE = "\t", "\x1b[Z", "\r", "\x7f"
CTRL_C, CTRL_G, CTRL_P, CTRL_R = "\x03", "\x07", "\x10", "\x12"


def since(start: float) -> float:
    """In milliseconds."""
    return 1000 * (time.monotonic() - start)


@dataclass
class Terminal:
    master: int
    pid: int
    received: int = 0
    # When a link of 256 kbit/s would have carried all output so far.
    link_free: float = field(default_factory=time.monotonic)

    def read(self, seconds: float) -> bytes:
        if not select.select([self.master], [], [], max(seconds, 0))[0]:
            return b""
        data = os.read(self.master, 1 << 16)
        self.received += len(data)
        self.link_free = max(self.link_free, time.monotonic()) + len(data) / LINK_BYTES_PER_SECOND
        return data

    def wait_for(self, text: str) -> None:
        """Reads to the end of the frame that draws the text."""
        seen = b""
        while FRAME_END not in seen.partition(text.encode())[2]:
            seen += self.read(10) or sys.exit(f"the screen never showed {text}")

    def wait_for_frame(self) -> None:
        seen = b""
        while FRAME_END not in seen:
            seen += self.read(10) or sys.exit("no frame came")

    def wait_until_idle(self) -> None:
        """Reads until the program has used less than a millisecond of CPU in 0.1 s."""
        before = -1.0
        while (now := self.cpu()) - before > 0.001:
            before = now
            self.rest(0.1)

    def time_key(self, key: str) -> float:
        """Milliseconds from the key to the next frame."""
        self.wait_until_idle()
        start = time.monotonic()
        self.send(key)
        self.wait_for_frame()
        return since(start)

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.read(end - time.monotonic())

    def send(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def cpu(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


@contextmanager
def opened(folder: Path, config: str = "", *flags: str) -> Iterator[Terminal]:
    (folder / "config.toml").write_text(config)
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (45, 160))
    process = subprocess.Popen(
        [
            "setsid",
            "--ctty",
            BINARY,
            "--db",
            "bench.db",
            "--config",
            "config.toml",
            *flags,
        ],
        stdin=slave,
        stdout=slave,
        stderr=slave,
        cwd=folder,
        env=os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
    )
    try:
        yield Terminal(master, process.pid)
    finally:
        process.kill()
        process.wait()
        os.close(slave)
        os.close(master)


def first_frame(folder: Path, runs: int = 11) -> float:
    """Median milliseconds from the start of the process to a screen with the prompt on it."""
    times = []
    for _ in range(runs):
        start = time.monotonic()
        with opened(folder) as terminal:
            terminal.wait_for("knowledge")
            times.append(since(start))
    return statistics.median(times)


def type_keys(terminal: Terminal, count: int) -> str:
    local, remote = [], []
    for number in range(count):
        letter = LETTERS[number % len(LETTERS)]
        start = time.monotonic()
        terminal.send(letter)
        terminal.wait_for(letter)
        local.append(time.monotonic() - start)
        remote.append(terminal.link_free - start + LINK_ROUND_TRIP)
        terminal.rest(0.037)

    def spread(times: list[float]) -> str:
        cuts = statistics.quantiles(times, n=100)
        return f"median {1000 * cuts[49]:.1f} ms, 99th percentile {1000 * cuts[98]:.1f} ms"

    return f"{spread(local)}; over the modelled link {spread(remote)}"


def keys_on_large_table() -> None:
    """Each key is timed to the first frame after it, from a screen that is at rest."""
    kinds = {
        "next material": [RIGHT] * 15,
        "next task": [DOWN] * 15,
        "a page, or to an end": [PAGE_DOWN, END, PAGE_UP, HOME] * 3 + [END],
        "filter": [*"/compound7777", *BACKSPACE * 2, DOWN, ENTER],
        "panes and zoom": [*TAB * 4, "z", "z"] * 2,
        "editor": [TAB, *LETTERS[:14], SHIFT_TAB],
        "views and palette": [*"245", "1", CTRL_P, *"run", CTRL_C],
    }
    with scratch() as folder:
        write_csv(folder / "big.csv", rows(100_000))
        with opened(folder, "", "--data", "big.csv") as terminal:
            terminal.wait_for("Notes")
            terminal.time_key(CTRL_C)
            print("key to frame on 100,000 rows:")
            for kind, keys in kinds.items():
                times = [terminal.time_key(key) for key in keys]
                print(
                    f"  {kind}: median {statistics.median(times):.1f} ms, most {max(times):.1f} ms"
                )
            print(f"  a key right after ten steps: {time_palette(terminal, RIGHT * 10):.1f} ms")


def time_palette(terminal: Terminal, before: str) -> float:
    """Milliseconds until the palette shows, if its key follows the first frame after `before`."""
    terminal.wait_until_idle()
    terminal.send(before)
    terminal.wait_for_frame()
    start = time.monotonic()
    terminal.send(CTRL_P)
    terminal.wait_for("›")
    elapsed = since(start)
    terminal.time_key(CTRL_C)
    return elapsed


def time_page(terminal: Terminal, key: str, text: str) -> float:
    """Milliseconds from a key to the frame that draws the text."""
    terminal.wait_until_idle()
    start = time.monotonic()
    terminal.send(key)
    terminal.wait_for(text)
    return since(start)


def many_answers(size: int = 10_000) -> None:
    """Two revisions with `size` values each, so that Grading has an interval to work out."""
    with scratch() as folder, mock("--tokens 2 --reply Answer:2") as url:
        table = (f"m{n},{'C' * (2 + n % 30)}O,{n % 70 / 10},dev\n" for n in range(size))
        (folder / "table.csv").write_text("name,smiles,logp,split\n" + "".join(table))
        flags = "--data table.csv --task logp --form value --strategy zero-shot"
        for rule in "Count the carbons.", "Mind the hydroxyl.":
            (folder / "rule.prompt").write_text(rule + " {{ question }}")
            measure(
                command(f"run {flags} --prompt rule.prompt --concurrency 32", url),
                folder,
            )

        print(f"with {size:,} answers to each of two revisions:")
        flags += f" --prompt rule.prompt --model openai:mock --base-url {url}"
        bias = "4.05"  # of the weak spot, which is the highest quarter of the truths
        start = time.monotonic()
        with opened(folder, "", *flags.split()) as terminal:
            terminal.wait_for(bias)
            print(f"  start to Grading's interval and weak spot: {since(start):.0f} ms")
            print(f"  a key right after a step: {time_palette(terminal, RIGHT):.1f} ms")

            terminal.time_key("2")
            print(f"  the parity plot: {time_page(terminal, ENTER, '◆'):.0f} ms")
            terminal.time_key(TAB)
            print(f"  the weak spots: {time_page(terminal, TAB, bias):.0f} ms")
            terminal.time_key(SHIFT_TAB)
            print(f"  a key while they are worked out: {time_palette(terminal, TAB):.1f} ms")
            print(f"  a key while History is read: {time_palette(terminal, '4'):.1f} ms")


def main() -> None:
    with scratch() as folder:
        print(f"first frame, new database: {first_frame(folder, 1):.1f} ms")
        print(f"first frame: {first_frame(folder):.1f} ms")
    with scratch() as folder, mock("--tokens 3000 --token-ms 20") as url:
        config = f'model = "lab:mock"\n[endpoints.lab]\nbase_url = "{url}"\nconcurrency = 32\n'
        with opened(folder, config) as terminal:
            terminal.rest(1)
            print(f"first screen: {terminal.received} bytes")
            terminal.send(TAB)
            terminal.rest(2)
            received, cpu = terminal.received, terminal.cpu()
            terminal.rest(5)
            print(f"idle for 5 s: {terminal.received - received} bytes,", end=" ")
            print(f"{1000 * (terminal.cpu() - cpu):.2f} ms CPU")
            terminal.send(DOWN + DOWN + END)
            terminal.rest(1)
            received = terminal.received
            print("key to frame, at rest:", type_keys(terminal, 200))
            print(f"bytes a typed character: {(terminal.received - received) / 200:.0f}")
            terminal.send(CTRL_G)
            terminal.rest(1)
            terminal.send(CTRL_R)
            terminal.rest(1)
            times = type_keys(terminal, 500)
            print(f"key to frame, {stats(url)['in_flight']} replies streaming:", times)


if __name__ == "__main__":
    main()
    keys_on_large_table()
    many_answers()
