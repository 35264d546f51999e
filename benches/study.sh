#!/bin/sh
# The runs behind docs/study.md, on the default embedded model, in half an hour on two cores.
# It leaves them in DATABASE, which should be new, and rewrites assets/sample.zip.
# Usage: benches/study.sh DATABASE
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
export CHEMPROMPT_DB="${1:?usage: benches/study.sh DATABASE}"
chemprompt() { "${CHEMPROMPT:-$root/target/release/chemprompt}" --yes "$@"; }
run() { chemprompt run --session sample --original --split test --max-tokens 200 "$@"; }

tasks=molecular_weight,hbond_donors,melting_point,category,ligand,angle_gamma,band_gap,stability
computable=molecular_formula,molecular_weight,hbond_donors,hbond_acceptors,category,crystal_density

run --task $tasks --limit 160 --strategy zero-shot,domain-knowledge
run --task $tasks --limit 48 --strategy zero-shot,few-shot,expert,zero-shot-cot,few-shot-cot,domain-knowledge
run --task $computable --strategy zero-shot,tool-assisted
for task in stability category; do
    chemprompt optimize --session searches --original --strategy zero-shot --max-tokens 200 \
        --task $task --max-requests 300
done

scratch=$(mktemp -d)
chemprompt sessions export sample "$scratch/sample"
python3 -m zipfile -c "$root/assets/sample.zip" "$scratch/sample"
rm -r "$scratch"
