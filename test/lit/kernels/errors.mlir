// RUN: not %pass(tensormorph-lower-kernels{target=sparc}) %s 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: unknown target 'sparc': choose host, avx512bf16, avx512vnni, avx512, avxvnni, avx2, sse2, neoni8mm, neondot, neon or scalar

// RUN: not %pass(tensormorph-to-llvm{threads=0}) %s 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: threads must be between 1 and 1024, not 0

// RUN: not %pass(func.func(tensormorph-to-llvm)) %s 2>&1 | FileCheck %s --check-prefix=NESTED
// NESTED: tensormorph-to-llvm runs on a module, not nested under func.func

// RUN: not %pass(tensormorph-to-llvm) %s 2>&1 | FileCheck %s --check-prefix=EIGHT
// EIGHT: stock MLIR cannot lower this 'arith.extf' to LLVM
func.func @widen(%x: tensor<4xf8E4M3FN>) -> tensor<4xf32> {
  %y = tosa.cast %x : (tensor<4xf8E4M3FN>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
