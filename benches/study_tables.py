"""The tables of docs/study.md, from the runs that study.sh left: study_tables.py DATABASE..."""

import json
import math
import random
import sqlite3
import statistics
import subprocess
import sys
from contextlib import closing
from typing import Any

from harness import BINARY

STRATEGIES = ["zero-shot", "domain-knowledge", "analogues", "analogues-knowledge"]
BASELINES = ["constant", "neighbours"]
RESAMPLES = 10_000

# The absolute error on each question, in one order, by strategy or baseline.
Errors = dict[str, list[float]]


def records(database: str, arguments: str) -> list[Any]:
    output = subprocess.check_output([BINARY, *arguments.split(), "--db", database], text=True)
    return [json.loads(line) for line in output.splitlines()]


def errors_of(database: str, run: int) -> tuple[str, Errors]:
    """The run's task, and its errors. They are checked against the program's own figures."""
    results = records(database, f"report {run} --json")[0]["results"]
    answers = sorted(records(database, f"export {run} --format jsonl"), key=lambda row: row["id"])
    with closing(sqlite3.connect(database)) as db:
        query = "SELECT question_id, neighbours ->> 'answer' FROM answers WHERE run = ?"
        neighbours = dict(db.execute(query, [run]))

    scale = math.log10 if answers[0]["task"] == "solubility" else float
    truths = {row["id"]: scale(float(row["truth"])) for row in answers}
    constant = statistics.median(truths.values())
    errors = {
        "constant": [abs(constant - truth) for truth in truths.values()],
        "neighbours": [abs(scale(float(neighbours[key])) - truths[key]) for key in truths],
    }
    reported = {name: results[0]["baselines"][name]["mae"] for name in BASELINES}

    for result in results:
        signed = [row["off_by"] for row in answers if row["strategy"] == result["strategy"]]
        known = [abs(error) for error in signed if error is not None]
        charge = max(max(truths.values()) - min(truths.values()), *known)
        errors[result["strategy"]] = [charge if error is None else abs(error) for error in signed]
        reported[result["strategy"]] = result["mae"]

    for name, mae in reported.items():
        if not math.isclose(statistics.mean(errors[name]), mae, rel_tol=1e-3):
            sys.exit(f"run {run}, {name}: {statistics.mean(errors[name])}, but reported {mae}")
    return answers[0]["task"], errors


def differences(errors: Errors, strategy: str, baseline: str) -> list[float]:
    return [one - other for one, other in zip(errors[strategy], errors[baseline], strict=True)]


def with_interval(values: list[float], weights: list[float], decimals: int) -> str:
    """The mean with its 95% interval, in bold if that leaves out 0.

    The means of random halves give the interval of a sign-flip test (Hartigan, 1969). Unlike a
    bootstrap's, it is not too narrow for a few values.
    """
    draw = random.Random(0)
    halves = ([weight * draw.getrandbits(1) for weight in weights] for _ in range(RESAMPLES))
    means = [statistics.fmean(values, half) for half in halves if any(half)]
    low, *_, high = statistics.quantiles(means, n=40)

    figures = (statistics.fmean(values, weights), low, high)
    mean, start, end = (f"{value:+.{decimals}f}" for value in figures)
    mark = "**" if low > 0 or high < 0 else ""
    return f"{mark}{mean}{mark} ({start}, {end})".replace("-", "−")


def over_all_tasks(tasks: list[Errors], strategy: str, baseline: str) -> str:
    """Each task weighs the same, and its errors count in units of the constant's mean error."""
    values: list[float] = []
    weights: list[float] = []
    for errors in tasks:
        unit = statistics.mean(errors["constant"])
        own = differences(errors, strategy, baseline)
        values += [difference / unit for difference in own]
        weights += [1 / len(own)] * len(own)
    return with_interval(values, weights, 2)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def main(databases: list[str]) -> None:
    tasks = dict(
        errors_of(database, run["run"])
        for database in databases
        for run in reversed(records(database, "runs --json"))
    )
    decimals = {task: 0 if max(errors["constant"]) > 100 else 2 for task, errors in tasks.items()}

    print_row("task", "n", *STRATEGIES, *BASELINES)
    for task, errors in tasks.items():
        means = [statistics.mean(errors[name]) for name in STRATEGIES + BASELINES]
        print_row(task, len(errors["constant"]), *(f"{mean:.{decimals[task]}f}" for mean in means))

    for baseline in BASELINES:
        print_row(f"minus the {baseline}", *STRATEGIES)
        for task, errors in tasks.items():
            columns = [differences(errors, strategy, baseline) for strategy in STRATEGIES]
            cells = [with_interval(one, [1] * len(one), decimals[task]) for one in columns]
            print_row(task, *cells)

        pooled = [over_all_tasks(list(tasks.values()), one, baseline) for one in STRATEGIES]
        print_row("all tasks", *pooled)


if __name__ == "__main__":
    main(sys.argv[1:])
