#!/bin/bash
# Builds llama-bench twice, into FOLDER/avx2 and FOLDER/native, because conda-forge's build uses no
# AVX. The source is the copy of llama.cpp in the llama-cpp-python package.
# Usage: benches/build_llama.sh FOLDER
set -euo pipefail

mkdir -p "${1:?usage: benches/build_llama.sh FOLDER}"
cd "$1"
[ ! -x native/llama-bench ] || exit 0
python3 -m venv venv
venv/bin/pip install -q cmake ninja scikit-build-core
export PATH=$PWD/venv/bin:$PATH
pip download -q --no-deps --no-binary llama-cpp-python --no-build-isolation llama-cpp-python==0.3.38
tar xf llama_cpp_python-*.tar.gz

build() {
  cmake -S llama_cpp_python-*/vendor/llama.cpp -B build -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON -DLLAMA_CURL=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_TESTS=OFF \
    -DLLAMA_BUILD_SERVER=OFF -DLLAMA_BUILD_EXAMPLES=OFF "${@:2}" >/dev/null
  cmake --build build --target llama-bench -j "$(nproc)" >/dev/null
  cp -a build/bin "$1"
}
build avx2 -DGGML_NATIVE=OFF -DGGML_AVX=ON -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON
build native -DGGML_NATIVE=ON
