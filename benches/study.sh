#!/bin/sh
# The runs behind docs/study.md, on the default embedded model. It leaves them in DATABASE, which
# should be new, and rewrites assets/sample.zip. ESOL_CSV is Delaney's table, as in MoleculeNet.
# MATERIALS sets how many materials each task gets; a built-in task has 40.
# Usage: benches/study.sh DATABASE ESOL_CSV
set -eu

usage='usage: benches/study.sh DATABASE ESOL_CSV'
root=$(cd "$(dirname "$0")/.." && pwd)
export CHEMPROMPT_DB="${1:?$usage}"
esol=${2:?$usage}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

chemprompt() { "${CHEMPROMPT:-$root/target/release/chemprompt}" "$@"; }
run() {
    chemprompt run --yes --original --split test --form value --direct --limit "${MATERIALS:-40}" \
        --strategy zero-shot,domain-knowledge,analogues,analogues-knowledge "$@"
}

for task in logp melting_point solubility formation_energy band_gap crystal_density; do
    run --session sample --task $task
done

cp "$esol" "$scratch/esol.csv"
chemprompt data init "$scratch/esol.csv" --hold-out scaffold \
    --target "measured log solubility in mols per litre"
cp "$root"/benches/esol/*.prompt "$scratch/prompts/"
run --session esol --data "$scratch/esol.csv"

chemprompt sessions export sample "$scratch/sample"
python3 -m zipfile -c "$root/assets/sample.zip" "$scratch/sample"
python3 "$root/benches/study_tables.py" "$CHEMPROMPT_DB"
