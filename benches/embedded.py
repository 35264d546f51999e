"""Times the embedded model through the release binary, and llama.cpp on the same terms."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import command, measure, scratch

REPLY_TOKENS = 32
AT_ONCE = (1, 3, 12)
RULES = "\n".join(
    f"Rule {n}: a donor is a nitrogen or oxygen atom that carries hydrogen." for n in range(20)
)
ESSAY = "--- user\nWrite a long essay on the chemistry of {{ material }}.\n"

# Tokens a second, by what was timed.
Speeds = dict[str, float]


@dataclass
class Embedded:
    model: str
    folder: Path

    def records(self, arguments: str, *more: str) -> list[Any]:
        output = measure(command(arguments) + list(more), self.folder).output
        return [json.loads(row) for row in output.splitlines()]

    def replies(self, count: int, tokens: int) -> list[Any]:
        """One process writes about so many materials at once, after one system message."""
        (self.folder / "bench.prompt").write_text(f"--- system\n{RULES}\n{ESSAY}")
        self.records(
            f"run --task hbond_donors --prompt bench.prompt --limit {count} --json --yes"
            f" --no-cache --temperature 0 --concurrency {count} --max-tokens {tokens}",
            f"--model={self.model}",
        )
        return [row["replies"][0] for row in self.records("export --format jsonl")]

    def speeds(self) -> Speeds:
        speeds = {}
        for count in AT_ONCE:
            replies = self.replies(count, REPLY_TOKENS)
            started = min(reply["first_token_ms"] for reply in replies)
            ended = max(reply["total_ms"] for reply in replies)
            if count == 1:
                speeds["reading"] = 1000 * replies[0]["usage"]["prompt"] / started
            written = sum(reply["usage"]["completion"] - 1 for reply in replies)
            speeds[f"writing {count}"] = 1000 * written / (ended - started)
        return speeds


def llama_speeds(program: str, gguf: str, threads: int, prompt_tokens: int) -> Speeds:
    flags = f"-t {threads} -tb {threads} -c 4096 -kvu -pps -npp {prompt_tokens} -ntg {REPLY_TOKENS}"
    flags += f" -npl {','.join(map(str, AT_ONCE))} --output-format jsonl"
    output = measure([program, "-m", gguf, *flags.split()], Path.cwd()).output
    rows = [json.loads(row) for row in output.splitlines() if row.startswith("{")]
    writing = {f"writing {row['pl']}": row["speed_tg"] for row in rows}
    return {"reading": rows[0]["speed_pp"], **writing}


@contextmanager
def busy_core() -> Iterator[None]:
    """Another process spins on one core, as on a shared login node."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        os.sched_setaffinity(spinner.pid, {min(os.sched_getaffinity(0))})
        try:
            yield
        finally:
            spinner.terminate()


def report(name: str, repeats: int, run: Callable[[], Speeds]) -> None:
    runs = [run() for _ in range(repeats)]
    means = [f"{what} {statistics.mean(one[what] for one in runs):.1f}" for what in runs[0]]
    print(f"{name}, tokens a second: {', '.join(means)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local:smollm2-1.7b")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--busy", action="store_true", help="while another process holds a core")
    parser.add_argument("--llama", nargs=2, metavar=("LLAMA_BATCHED_BENCH", "GGUF"))
    options = parser.parse_args()
    os.environ["CHEMPROMPT_THREADS"] = str(options.threads)

    with scratch() as folder, busy_core() if options.busy else nullcontext():
        embedded = Embedded(options.model, folder)
        # The first reply also downloads and prepares the weights.
        prompt_tokens = embedded.replies(1, 1)[0]["usage"]["prompt"]
        print(f"a prompt of {prompt_tokens} tokens, on {options.threads} threads")
        report("chemprompt", options.repeats, embedded.speeds)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"chemprompt, peak memory: {peak * 1024 / 1e9:.2f} GB")

        if options.llama:
            program, gguf = options.llama
            report(
                "llama.cpp",
                options.repeats,
                lambda: llama_speeds(program, gguf, options.threads, prompt_tokens),
            )


if __name__ == "__main__":
    main()
