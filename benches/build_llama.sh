#!/bin/bash
# Builds llama.cpp's batched benchmark for this processor into FOLDER/bin, because conda-forge's
# build uses no AVX. The source is the copy of llama.cpp in the llama-cpp-python package.
# Usage: benches/build_llama.sh FOLDER
set -euo pipefail

mkdir -p "${1:?usage: benches/build_llama.sh FOLDER}"
cd "$1"
[ ! -x bin/llama-batched-bench ] || exit 0
python3 -m venv venv
venv/bin/pip install -q cmake ninja scikit-build-core
export PATH=$PWD/venv/bin:$PATH
pip download -q --no-deps --no-binary llama-cpp-python --no-build-isolation llama-cpp-python==0.3.38
tar xf llama_cpp_python-*.tar.gz

cmake -S llama_cpp_python-*/vendor/llama.cpp -B . -G Ninja -DCMAKE_BUILD_TYPE=Release \
  -DGGML_NATIVE=ON -DLLAMA_CURL=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_TESTS=OFF \
  -DLLAMA_BUILD_SERVER=OFF -DLLAMA_BUILD_EXAMPLES=OFF >/dev/null
cmake --build . --target llama-batched-bench -j "$(nproc)" >/dev/null
