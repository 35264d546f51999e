"""Time and peak memory of opening a large table: python3 benches/big_table.py BINARY."""

import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

SIZES = (25_000, 100_000, 400_000)
REPEATS = 5
HEADER = ["Name", "SMILES", "Formula", "mp (K)", "Density", "Solubility", "MW"]
HEADER += ["HBA", "HBD", "logP", "Drugability"]
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

Row = list[str | float]


def rows(size: int) -> Iterator[Row]:
    """The header, then made-up molecules with a value for all nine tasks."""
    draw = random.Random(0)
    yield list(HEADER)
    for number in range(size):
        carbons = draw.randint(2, 30)
        yield [
            f"compound {number}",
            "C" * carbons + "O",
            f"C{carbons}H{2 * carbons + 2}O",
            round(draw.uniform(150, 600), 1),
            round(draw.uniform(0.6, 2.2), 3),
            f"{draw.uniform(0, 90):.2f} g/L",
            round(14.027 * carbons + 18.015, 2),
            1,
            1,
            round(draw.uniform(-3, 8), 2),
            draw.choice(["Yes", "No"]),
        ]


def write_csv(path: Path, table: Iterator[Row]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(table)


def write_jsonl(path: Path, table: Iterator[Row]) -> None:
    header = next(table)
    with path.open("w") as file:
        file.writelines(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in table)


def write_xlsx(path: Path, table: Iterator[Row]) -> None:
    def link(kind: str, target: str) -> str:
        one = f'<Relationship Id="r" Type="{LINKS}/{kind}" Target="{target}"/>'
        return f"<Relationships>{one}</Relationships>"

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r"/></sheets>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "s.xml"))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{LINKS}">{sheets}</workbook>')
        with book.open("xl/s.xml", "w") as sheet:
            sheet.write(b"<worksheet><sheetData>")
            for row in table:
                sheet.write(f"<row>{''.join(map(cell, row))}</row>".encode())
            sheet.write(b"</sheetData></worksheet>")


def measure(binary: str, path: Path, size: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB (on Linux) to list the last row's questions."""
    last = f"compound {size - 1}"
    command = [binary, "questions", "--json", "--data", str(path), "--material", last]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout is not None
    questions = process.stdout.readlines()
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status != 0 or len(questions) != 9:
        sys.exit(f"{' '.join(command)} did not give nine questions")
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    writers: dict[str, Callable[[Path, Iterator[Row]], None]]
    writers = {"csv": write_csv, "jsonl": write_jsonl, "xlsx": write_xlsx}
    print("| Format | Rows | Wall (s) | CPU (s) | Peak memory (MiB) |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for extension, write in writers.items():
            for size in SIZES if extension == "csv" else SIZES[1:2]:
                path = Path(folder, f"big.{extension}")
                write(path, rows(size))
                runs = [measure(sys.argv[1], path, size) for _ in range(REPEATS)]
                wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
                print(f"| {extension} | {size:,} | {wall:.2f} | {cpu:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
