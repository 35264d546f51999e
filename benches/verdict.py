"""From an edit to the verdict: a prompt on all `dev` materials, on the embedded model.

Each is a new process with empty caches, since an edit near the top leaves little to use again.
"""

import argparse

from harness import fresh

MODES = {
    "default": "",
    "direct": "--direct",
    "analogues": "--direct --strategy analogues",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", action="append", choices=MODES)
    parser.add_argument("--limit", type=int, help="ask about only so many materials")
    options = parser.parse_args()
    sample = f"--limit {options.limit}" if options.limit else ""

    # The first reply also downloads and prepares the weights.
    fresh("ask aspirin logp --strategy zero-shot --direct --yes")
    for mode in options.mode or MODES:
        cost = fresh(f"run --task logp --split dev --yes --json {sample} {MODES[mode]}")
        print(f"{mode}: {cost}")


if __name__ == "__main__":
    main()
