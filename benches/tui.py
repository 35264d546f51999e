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
from harness import BINARY, mock, scratch, stats

FRAME_END = b"\x1b[?2026l"
# Letters that nothing else on the screen has, so that each one's echo can be found.
LETTERS = "абвгдежзиклмнопрстуфхцчшщэюя"
LINK_BYTES_PER_SECOND = 256_000 / 8
LINK_ROUND_TRIP = 0.2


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
        ["setsid", "--ctty", BINARY, "--db", "bench.db", "--config", "config.toml", *flags],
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
            times.append(1000 * (time.monotonic() - start))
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


def filter_large_table() -> None:
    with scratch() as folder:
        write_csv(folder / "big.csv", rows(100_000))
        with opened(folder, "", "--data", "big.csv") as terminal:
            terminal.wait_for("compound")
            terminal.rest(1)
            times = []
            for key in "/compound7777":
                terminal.rest(0.3)
                start = time.monotonic()
                terminal.send(key)
                terminal.wait_for(key)
                times.append(1000 * (time.monotonic() - start))
    middle = statistics.median(times)
    print(f"filter on 100,000 rows, key to frame: median {middle:.0f} ms, most {max(times):.0f} ms")


def main() -> None:
    with scratch() as folder:
        print(f"first frame, new database: {first_frame(folder, 1):.1f} ms")
        print(f"first frame: {first_frame(folder):.1f} ms")
    with scratch() as folder, mock("--tokens 3000 --token-ms 20") as url:
        config = f'model = "lab:mock"\n[endpoints.lab]\nbase_url = "{url}"\nconcurrency = 32\n'
        with opened(folder, config) as terminal:
            terminal.rest(1)
            print(f"first screen: {terminal.received} bytes")
            terminal.send("\t")
            terminal.rest(2)
            received, cpu = terminal.received, terminal.cpu()
            terminal.rest(5)
            print(f"idle for 5 s: {terminal.received - received} bytes,", end=" ")
            print(f"{1000 * (terminal.cpu() - cpu):.2f} ms CPU")
            terminal.send("\x1b[B\x1b[B\x1b[F")
            terminal.rest(1)
            received = terminal.received
            print("key to frame, at rest:", type_keys(terminal, 200))
            print(f"bytes a typed character: {(terminal.received - received) / 200:.0f}")
            terminal.send("\x07")
            terminal.rest(1)
            terminal.send("\x12")
            terminal.rest(1)
            times = type_keys(terminal, 500)
            print(f"key to frame, {stats(url)['in_flight']} replies streaming:", times)


if __name__ == "__main__":
    main()
    filter_large_table()
