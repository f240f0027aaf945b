#!/usr/bin/env bash
# Usage: build.sh NAME. Compiles NAME.mlir and main.c into the program NAME.
set -euo pipefail
here=$(dirname "$0")
lib=/usr/lib/llvm-22/lib

mlir-opt-22 "$1.mlir" -convert-linalg-to-loops -expand-strided-metadata -lower-affine \
    -convert-scf-to-cf -convert-func-to-llvm=use-bare-ptr-memref-call-conv \
    -convert-to-llvm -reconcile-unrealized-casts |
  mlir-translate-22 -mlir-to-llvmir -o "$1.ll"
# A copy between strided buffers becomes a call into MLIR's runtime library.
clang-22 -O2 -Wno-override-module "$1.ll" "$here/main.c" -o "$1" \
  "$lib/libmlir_c_runner_utils.so.22.1" -Wl,-rpath,"$lib"
