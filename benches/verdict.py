"""From an edit to the verdict: a prompt on all `dev` materials, on the embedded model.

Each is a new process with empty caches, since an edit near the top leaves little to use again.
Usage: verdict.py [default|direct|analogues]...
"""

import sys

from harness import fresh

MODES = {
    "default": "",
    "direct": "--direct",
    "analogues": "--direct --form value --strategy analogues",
}

if __name__ == "__main__":
    # The first reply also downloads and prepares the weights.
    fresh("ask aspirin logp --direct --yes")
    for mode in sys.argv[1:] or MODES:
        print(f"{mode}:", fresh(f"run --task logp --split dev --yes --json {MODES[mode]}"))
