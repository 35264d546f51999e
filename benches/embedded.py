#!/usr/bin/env python3
"""Times the embedded model through the release binary, and llama.cpp beside it."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPLY_TOKENS = 64
AT_ONCE = 12
RULES = [
    f"Rule {n}: a donor is a nitrogen or oxygen atom that carries hydrogen." for n in range(40)
]
ESSAY = "--- user\nWrite a long essay on the chemistry of {{ material }}.\n"


@dataclass
class Bench:
    binary: str
    model: str
    folder: Path

    def command(self, *arguments: str) -> list[Any]:
        database = str(self.folder / "bench.db")
        line = [self.binary, *arguments, "--db", database]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return [json.loads(row) for row in done.stdout.splitlines() if row[:2] == '{"']

    def run(self, system: str, materials: list[str], at_once: int, tokens: int) -> list[Any]:
        """One process asks about every material. Gives the replies in that order."""
        prompt = self.folder / "bench.prompt"
        prompt.write_text(f"--- system\n{system}\n{ESSAY}")
        self.command(
            *("run", "--task", "hbond_donors", "--prompt", str(prompt)),
            *(f"--material={material}" for material in materials),
            *("--model", self.model, "--yes", "--no-cache", "--temperature", "0"),
            *("--concurrency", str(at_once), "--max-tokens", str(tokens)),
        )
        rows = self.command("export", "--format", "jsonl")
        replies = {row["material"]: row["replies"][0] for row in rows}
        return [replies[material] for material in materials]


def only_for(material: str, text: str, otherwise: str = "") -> str:
    test = f"material == {json.dumps(material, ensure_ascii=False)}"
    return f"{{% if {test} %}}{text}{{% else %}}{otherwise}{{% endif %}}"


def read(reply: Any) -> int:
    return int(reply["usage"]["prompt"] - reply["usage"]["reused"])


def measure(bench: Bench) -> int:
    """Prints the figures, and returns the prompt's length in tokens."""
    questions = bench.command("questions", "--task", "hbond_donors", "--json")
    materials = [question["material"] for question in questions][:AT_ONCE]
    rules = "\n".join(RULES)
    bench.run("Download and prepare.", materials[:1], 1, 1)

    # The prefix cache lives in one process, so the template plays the user's edit.
    edit = only_for(materials[3], "Count with care.\n")
    edited = "\n".join(RULES[:30]) + "\n" + edit + "\n".join(RULES[30:])
    system = only_for(materials[0], "Load the weights.", edited)
    load, cold, moved, changed = bench.run(system, materials[:4], 1, REPLY_TOKENS)
    print(f"load, and a short prompt: {load['first_token_ms']} ms")
    print(f"prefill: {1000 * read(cold) / cold['first_token_ms']:.1f} tokens/s")
    tokens = sum(reply["usage"]["completion"] - 1 for reply in (cold, moved))
    spent = sum(reply["total_ms"] - reply["first_token_ms"] for reply in (cold, moved))
    print(f"decode: {1000 * tokens / spent:.1f} tokens/s")
    for name, reply in ("new prompt", cold), ("material", moved), ("edit", changed):
        print(
            f"first token, {name}: {reply['first_token_ms']} ms,"
            f" reading {read(reply)} of {reply['usage']['prompt']} tokens"
        )

    for count in 3, AT_ONCE:
        replies = bench.run(rules, materials[:count], count, REPLY_TOKENS)
        tokens = sum(reply["usage"]["completion"] - 1 for reply in replies)
        spent = max(reply["total_ms"] for reply in replies)
        spent -= min(reply["first_token_ms"] for reply in replies)
        print(f"decode, {count} at once: {1000 * tokens / spent:.1f} tokens/s in all")

    start = time.monotonic()
    bench.run("{{ material }}\n" + rules, materials, AT_ONCE, 1)
    print(f"{AT_ONCE} prompts that share nothing: {time.monotonic() - start:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak memory: {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")
    return int(cold["usage"]["prompt"])


def measure_llama(program: str, gguf: str, threads: int, prompt: int) -> None:
    for name, test in (
        ("prefill", f"-p {prompt} -n 0"),
        ("decode", f"-p 0 -n {REPLY_TOKENS} -d {prompt}"),
    ):
        line = [program, "-m", gguf, *f"-t {threads} -r 2 -o json {test}".split()]
        result = json.loads(subprocess.check_output(line))[0]
        build = f"build {result['build_number']}, {result['backends']}"
        print(f"llama.cpp ({build}) {name}: {result['avg_ts']:.1f} tokens/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/chemprompt")
    parser.add_argument("--model", default="local:smollm2-1.7b")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--llama", nargs=2, metavar=("LLAMA_BENCH", "GGUF"))
    options = parser.parse_args()
    os.environ["CHEMPROMPT_THREADS"] = str(options.threads)
    with tempfile.TemporaryDirectory() as folder:
        prompt = measure(Bench(options.binary, options.model, Path(folder)))
    if options.llama:
        program, gguf = options.llama
        measure_llama(program, gguf, options.threads, prompt)


if __name__ == "__main__":
    main()
