#!/bin/sh
# Installs promptfoo and Inspect AI into FOLDER, from npm and PyPI.
# Usage: benches/install_peers.sh FOLDER
set -eu

folder=${1:?usage: benches/install_peers.sh FOLDER}
mkdir -p "$folder"
cd "$folder"
[ -x venv/bin/inspect ] || { python3 -m venv venv && venv/bin/pip install -q inspect-ai==0.3.298 openai; }
# promptfoo needs a newer Node.js than many systems have.
[ -x node/bin/node ] || micromamba create -qy -p "$PWD/node" -c conda-forge nodejs=24
[ -x node_modules/.bin/promptfoo ] || PATH=$PWD/node/bin:$PATH npm install --prefix . --silent promptfoo@0.126
