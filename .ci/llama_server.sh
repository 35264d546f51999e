#!/bin/bash
# Starts llama.cpp's server with SmolLM2-135M on loopback, for the ignored tests in
# tests/it/providers.rs and tools.rs, and prints its address. Installs what it needs into FOLDER,
# and adds the pid to FOLDER/pids. Further arguments go to the server.
#
#   .ci/llama_server.sh FOLDER PORT [ARGUMENT...]
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
folder=${1:?usage: llama_server.sh FOLDER PORT}
port=${2:?usage: llama_server.sh FOLDER PORT}
"$here/install_llama.sh" "$folder" 135M
cd "$folder"

tools/bin/llama-server --model 135M/model.gguf --alias smollm2 --host 127.0.0.1 --port "$port" \
  --ctx-size 2048 --parallel 1 --threads 1 "${@:3}" >"$port.log" 2>&1 &
pid=$!
echo "$pid" >>pids

for _ in $(seq 240); do
  kill -0 "$pid" || break
  if curl -fs --noproxy '*' -o /dev/null "http://127.0.0.1:$port/health"; then
    echo "http://127.0.0.1:$port/v1"
    exit 0
  fi
  sleep 0.5
done
kill "$pid" 2>/dev/null || true
cat "$port.log" >&2
echo "llama-server did not become ready" >&2
exit 1
