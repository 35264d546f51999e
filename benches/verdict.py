"""From an edit to the verdict: a prompt on all `dev` materials, on the embedded model.

Each is a new process with empty caches, since an edit near the top leaves little to use again.
"""

import argparse
import os

from harness import fresh


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["logp", "formation_energy"])
    options = parser.parse_args()
    # Threads that wait for each other would count as CPU time.
    os.environ["CHEMPROMPT_THREADS"] = "1"

    # The first reply also downloads and prepares the weights.
    fresh("ask aspirin logp --strategy zero-shot --direct --yes")
    for task in options.tasks:
        run = f"run --task {task} --split dev --yes --json"
        direct = fresh(f"{run} --direct")
        default = fresh(run)
        print(f"{task}, default: {default}")
        print(f"{task}, direct: {direct}; {default.cpu / direct.cpu:.1f} times less CPU")


if __name__ == "__main__":
    main()
