// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s | FileCheck %s
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @power_of_two(
// CHECK: dense<2.500000e-01> : tensor<1x1xf32>
// CHECK: tosa.mul
// CHECK-NOT: arith.divf
// LOG: @power_of_two: divide-by-constant applied
// STRICT: @power_of_two: divide-by-constant applied
func.func @power_of_two(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = "tosa.const"() <{values = dense<4.0> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %0 = arith.divf %x, %c : tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @tiled_before_an_approximation(
// CHECK-NOT: tosa.tile
// CHECK: tosa.mul
// LOG: @tiled_before_an_approximation: divide-by-constant applied
// STRICT: @tiled_before_an_approximation: divide-by-constant refused: not bit-exact
func.func @tiled_before_an_approximation(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = "tosa.const"() <{values = dense<[[3.0, 41.0, -7.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %rows = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.tile %c, %rows : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %1 = arith.divf %x, %0 : tensor<2x3xf32>
  %2 = tosa.add %1, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tosa.tanh %2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @also_floored(
// CHECK: arith.divf
// LOG: @also_floored: divide-by-constant refused: a change in the quotient's last bit could show
func.func @also_floored(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %c = "tosa.const"() <{values = dense<41.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %0 = arith.divf %x, %c : tensor<3xf32>
  %1 = tosa.exp %0 : (tensor<3xf32>) -> tensor<3xf32>
  %2 = tosa.floor %0 : (tensor<3xf32>) -> tensor<3xf32>
  return %1, %2 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @reciprocal_overflows(
// CHECK: arith.divf
// LOG: @reciprocal_overflows: divide-by-constant refused: a reciprocal would leave the range
func.func @reciprocal_overflows(%x: tensor<3xf16>) -> tensor<3xf16> {
  %c = "tosa.const"() <{values = dense<1.0e-5> : tensor<3xf16>}> : () -> tensor<3xf16>
  %0 = arith.divf %x, %c : tensor<3xf16>
  %1 = tosa.tanh %0 : (tensor<3xf16>) -> tensor<3xf16>
  return %1 : tensor<3xf16>
}

// CHECK-LABEL: @broadcast_to_a_dynamic_size(
// CHECK-NOT: tosa.select
// CHECK: tosa.mul
func.func @broadcast_to_a_dynamic_size(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %c = "tosa.const"() <{values = dense<4.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %any = tosa.equal %x, %x : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xi1>
  %wide = tosa.select %any, %c, %c : (tensor<?x3xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<?x3xf32>
  %0 = arith.divf %x, %wide : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
