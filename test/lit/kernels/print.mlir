// RUN: %pass(tensormorph-lower-kernels{target=avx2 print-kernels}) %s -o /dev/null 2>&1 | FileCheck %s --match-full-lines
// RUN: not %pass(tensormorph-to-llvm{max-constant-growth=-1}) %s 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: max-constant-growth: -1 is not a factor of 0 or more

// CHECK: matmul 1, 12, 1, 8 -> 32
// CHECK-NEXT: input: x0:f32[12*1, 8*12]
// CHECK-NEXT: weights: x1:f32[256*1]
// CHECK-NEXT: result: %0 = nest; %1 = tanh %0
// CHECK-NEXT: output: t2:f32[384*1]
// CHECK-NEXT: schedule: fma, 2x2 tiles of 6x16, blocks of 2, groups of 2, input in place, weights packed on each call
func.func @product(%x: tensor<1x8x12xf32>, %w: tensor<1x8x32xf32>) -> tensor<1x12x32xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (tensor<1x8x12xf32>) -> tensor<1x12x8xf32>
  %1 = tosa.matmul %0, %w, %zero, %zero : (tensor<1x12x8xf32>, tensor<1x8x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x12x32xf32>
  %2 = tosa.tanh %1 : (tensor<1x12x32xf32>) -> tensor<1x12x32xf32>
  return %2 : tensor<1x12x32xf32>
}
