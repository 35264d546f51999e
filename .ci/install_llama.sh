#!/bin/bash
# Installs llama.cpp into FOLDER/tools, and converts a SmolLM2 model to FOLDER/SIZE/model.gguf.
#
#   .ci/install_llama.sh FOLDER 135M|360M|1.7B
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
folder=${1:?usage: install_llama.sh FOLDER SIZE}
size=${2:?usage: install_llama.sh FOLDER SIZE}
source=${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/SmolLM2-$size-Instruct/resolve/main
mkdir -p "$folder/$size"
cd "$folder"

if [ ! -x tools/bin/llama-server ]; then
  micromamba create -qy -p "$PWD/tools" -c conda-forge 'llama.cpp=*=cpu*' python pip
fi

if [ ! -f "$size/model.gguf" ]; then
  tools/bin/python -m pip install -q gguf
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    curl -fsSL --retry 3 -o "$size/$file" "$source/$file"
  done
  tools/bin/python "$here/to_gguf.py" "$size" "$size/model.partial"
  mv "$size/model.partial" "$size/model.gguf"
fi
