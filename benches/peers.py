"""chemprompt, promptfoo and Inspect AI on the same prompts and mock: peers.py PEERS_FOLDER.

promptfoo calls home, so this refuses to run where there is any network but loopback.
"""

import json
import os
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness import BATCH, HERE, Cost, command, fresh, measure, median, mock, scratch, stats

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match

@task
def bench():
    return Task(dataset=json_dataset("samples.json"), scorer=match())
"""

Questions = list[Any]


@dataclass
class Session:
    """The commands of one tool, in a folder that is ready for them."""

    run: list[str]
    rescore: list[str]
    variables: dict[str, str]


Tool = Callable[[Path, str, Questions], Session]


def target(question: Any) -> str:
    return f"Answer: {question['key'] or question['truth']}"


def chemprompt(_folder: Path, url: str, questions: Questions) -> Session:
    return Session(command(f"{BATCH} --limit {len(questions)}", url), command("rescore"), {})


def chemprompt_ask(_folder: Path, url: str, questions: Questions) -> Session:
    """One question outside a batch, for which no neighbours are sought as a baseline."""
    (question,) = questions
    line = command("ask --strategy zero-shot --json", url)
    return Session([*line, question["material"], question["task"]], [], {})


def promptfoo(peers: Path, folder: Path, url: str, questions: Questions) -> Session:
    tests = [
        {"vars": {"text": q["text"]}, "assert": [{"type": "contains", "value": target(q)}]}
        for q in questions
    ]
    provider = {"id": "openai:chat:mock", "config": {"apiBaseUrl": url, "apiKey": "none"}}
    config = {"prompts": ["{{text}}"], "providers": [provider], "tests": tests}
    (folder / "config.json").write_text(json.dumps(config))
    line = [str(peers / "node_modules/.bin/promptfoo"), "eval", "-c", "config.json", "-j", "32"]
    line += ["--no-table", "--no-progress-bar"]
    variables = {
        "PATH": f"{peers}/node/bin:{os.environ['PATH']}",
        "PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
        "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
    }
    # It has no command to re-score: a second run takes the replies from its cache.
    return Session(line, line, variables)


def inspect(peers: Path, folder: Path, url: str, questions: Questions) -> Session:
    samples = [{"input": q["text"], "target": target(q)} for q in questions]
    (folder / "samples.json").write_text(json.dumps(samples))
    (folder / "task.py").write_text(INSPECT_TASK)
    program = str(peers / "venv/bin/inspect")
    run = "eval task.py --model openai-api/mock/mock --max-connections 32 --display none"
    rescore = 'exec "$0" score logs/*.eval --action overwrite --overwrite --display none'
    variables = {"MOCK_BASE_URL": url, "MOCK_API_KEY": "none", "XDG_DATA_HOME": str(folder)}
    return Session([program, *run.split()], ["sh", "-c", rescore, program], variables)


def evaluate(tool: Tool, flags: str, questions: Questions, rescore: bool = False) -> Cost:
    with mock(flags) as url, scratch() as folder:
        session = tool(folder, url, questions)
        cost = measure(session.run, folder, session.variables)
        if rescore:
            cost = measure(session.rescore, folder, session.variables)
        if (completed := stats(url)["completed"]) != len(questions):
            sys.exit(f"{session.run[0]} made {completed} requests, not {len(questions)}")
        return cost


def bare(folder: Path, url: str, questions: Questions) -> Session:
    (folder / "prompts.json").write_text(json.dumps([q["text"] for q in questions]))
    line = [sys.executable, str(HERE / "bare_client.py"), url, "prompts.json", "32"]
    return Session(line, [], {})


def main(peers: Path) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this in a network namespace that has only loopback, as benches/run does")
    listed = fresh("questions --split test --json").output
    questions = [json.loads(line) for line in listed.splitlines()]
    tools: list[tuple[str, Tool, int]] = [
        ("chemprompt", chemprompt, 5),
        ("promptfoo", partial(promptfoo, peers), 3),
        ("Inspect AI", partial(inspect, peers), 1),
    ]
    slow = "--latency-ms 200"
    print("bare client, 200 ms latency:", median(3, partial(evaluate, bare, slow, questions)))
    print("chemprompt, ask:", median(15, partial(evaluate, chemprompt_ask, "", questions[:1])))
    for name, tool, runs in tools:
        print(f"{name}, one answer:", median(3 * runs, partial(evaluate, tool, "", questions[:1])))
        print(f"{name}, no latency:", median(runs, partial(evaluate, tool, "", questions)))
        print(f"{name}, 200 ms latency:", median(runs, partial(evaluate, tool, slow, questions)))
        print(f"{name}, re-score:", median(runs, partial(evaluate, tool, "", questions, True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
