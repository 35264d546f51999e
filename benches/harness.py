"""What the benchmarks share: the mock server, and timing a command."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("CHEMPROMPT", str(HERE.parent / "target/release/chemprompt"))
# The 1,280 test questions, one request each.
BATCH = "run --split test --strategy zero-shot --concurrency 32 --json"


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall:.3f} s wall, {self.cpu:.3f} s CPU, {self.megabytes:.0f} MB"


def measure(line: list[str], folder: Path, variables: dict[str, str] | None = None) -> Cost:
    """Runs a command that must succeed. GNU time keeps Python's memory out of its peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *line],
            cwd=folder,
            env=os.environ | (variables or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        wall, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            sys.exit(f"{' '.join(line)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(wall, cpu, int(peak.read()) * 1024 / 1e6, done.stdout)


def median(runs: int, run: Callable[[], Cost]) -> Cost:
    costs = [run() for _ in range(runs)]
    figures = zip(*((cost.wall, cost.cpu, cost.megabytes) for cost in costs), strict=True)
    wall, cpu, megabytes = map(statistics.median, figures)
    return Cost(wall, cpu, megabytes, costs[-1].output)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def mock(flags: str = "") -> Iterator[str]:
    """Starts the mock on loopback, and gives its base URL."""
    line = [sys.executable, str(HERE / "mock_llm.py"), "--lifetime-s=3600", *flags.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.terminate()


def stats(url: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(direct.open(url.removesuffix("/v1") + "/stats"))


def command(arguments: str, url: str | None = None) -> list[str]:
    """chemprompt on the folder's own database, with none of the user's config."""
    model = ["--model", "openai:mock", "--base-url", url] if url else []
    return [BINARY, *arguments.split(), "--db", "bench.db", "--config", os.devnull, *model]


def fresh(arguments: str, url: str | None = None) -> Cost:
    """The cost of a command on a new database."""
    with scratch() as folder:
        return measure(command(arguments, url), folder)
