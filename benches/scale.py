"""Batches under growth and faults: more questions, more streams, more replies, a bad server."""

import json
import sys
from functools import partial

from harness import BATCH, command, fresh, measure, median, mock, scratch, stats

from tui import first_frame

FAULTS = ("429", "500", "cut", "stall", "split", "error")


def more_questions() -> None:
    with scratch() as folder, mock() as url:
        for size in 1_280, 12_800:
            rows = (f"molecule {n},{'C' * (2 + n % 30)}O,{n % 70 / 10}\n" for n in range(size))
            (folder / "table.csv").write_text("name,smiles,logp\n" + "".join(rows))
            run = f"run --data {folder}/table.csv --task logp --strategy zero-shot --concurrency 32"
            print(f"{size} questions:", median(3, partial(fresh, run, url)))


def predictions() -> None:
    with scratch() as folder, mock("--tokens 2") as url:
        for size in 10_000, 100_000:
            rows = (f"{n:07},{'C' * (2 + n % 30)}O\n" for n in range(size))
            (folder / "new.csv").write_text("name,smiles\n" + "".join(rows))
            run = f"predict {folder}/new.csv --task logp --strategy zero-shot --concurrency 32"
            print(f"{size} predictions:", fresh(f"{run} -o {folder}/predicted.csv", url))


def many_streams() -> None:
    with mock("--tokens 100 --token-ms 20") as url:
        cost = fresh(BATCH.replace("32", "512") + " --repeats 2", url)
        result = json.loads(cost.output)["results"][0]
        print(f"{stats(url)['peak_in_flight']} streams at once: {cost},", end=" ")
        print(f"{result['n']} answers, {result['errors']} errors")


def faults() -> None:
    with mock() as url:
        clean = json.loads(fresh(BATCH, url).output)
    with mock("--stall-s 3 " + " ".join(f"--rate-{fault} 0.05" for fault in FAULTS)) as url:
        cost = fresh(BATCH, url)
        if json.loads(cost.output) != clean:
            sys.exit(f"faults changed the totals: {cost.output}")
        print(f"30% faults {stats(url)['faults']}: the totals of a clean run, {cost}")


def many_replies() -> None:
    with scratch() as folder, mock("--tokens 2") as url:
        print("200,960 replies:", measure(command(f"{BATCH} --repeats 157", url), folder))
        print(f"  the database: {(folder / 'bench.db').stat().st_size / 1e6:.0f} MB")
        print(f"  first frame: {first_frame(folder):.1f} ms")
        for line, runs in ("sessions", 5), ("runs", 5), ("report", 1):
            print(f"  {line}:", median(runs, partial(measure, command(line), folder)))


if __name__ == "__main__":
    more_questions()
    predictions()
    many_streams()
    faults()
    many_replies()
