// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=finite report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=FINITE

// CHECK-LABEL: @movement(
// CHECK: return %arg0
// LOG: @movement: no-op applied
// STRICT: @movement: no-op applied
func.func @movement(%arg0: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %0 = tosa.identity %arg0 : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %1 = tosa.const_shape {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %0, %1 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<1x3xf32>
  %3 = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %4 = tosa.const_shape {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %5 = tosa.slice %2, %3, %4 : (tensor<1x3xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x3xf32>
  %6 = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.pad %5, %6, %7 : (tensor<1x3xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<1x3xf32>
  %9 = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %10 = tosa.tile %8, %9 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<1x3xf32>
  %11 = tosa.concat %10 {axis = 0 : i32} : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %12 = tosa.reverse %11 {axis = 0 : i32} : (tensor<1x3xf32>) -> tensor<1x3xf32>
  return %12 : tensor<1x3xf32>
}

// CHECK-LABEL: @cast_and_full_clamp(
// CHECK: return %arg0
// LOG: @cast_and_full_clamp: no-op applied
func.func @cast_and_full_clamp(%arg0: tensor<2x3xi8>) -> tensor<2x3xi8> {
  %0 = tosa.cast %arg0 : (tensor<2x3xi8>) -> tensor<2x3xi8>
  %1 = tosa.clamp %0 {max_val = 127 : i8, min_val = -128 : i8} : (tensor<2x3xi8>) -> tensor<2x3xi8>
  return %1 : tensor<2x3xi8>
}

// CHECK-LABEL: @infinite_clamp(
// CHECK: return %arg0
// LOG: @infinite_clamp: no-op applied
// STRICT: @infinite_clamp: no-op applied
func.func @infinite_clamp(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 0x7F800000 : f32, min_val = 0xFF800000 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @unit_reduction(
// CHECK: return %arg0
// LOG: @unit_reduction: no-op applied
// STRICT: @unit_reduction: no-op refused: not bit-exact
func.func @unit_reduction(%arg0: tensor<1x3xf32>) -> tensor<1x3xf32> {
  %0 = tosa.reduce_sum %arg0 {axis = 0 : i32} : (tensor<1x3xf32>) -> tensor<1x3xf32>
  return %0 : tensor<1x3xf32>
}

// CHECK-LABEL: @pool_of_one(
// CHECK: return %arg0
// LOG: @pool_of_one: no-op applied
func.func @pool_of_one(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.avg_pool2d %arg0, %0, %1 {acc_type = f32, kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %2 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @clamp_to_finite(
// CHECK: tosa.clamp
// LOG: @clamp_to_finite: no-op refused: wrong for NaN
// FINITE: @clamp_to_finite: no-op applied
func.func @clamp_to_finite(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 3.40282347E+38 : f32, min_val = -3.40282347E+38 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @clamp_ignores_nan(
// CHECK: tosa.clamp
// LOG: @clamp_ignores_nan: no-op refused: wrong for NaN
func.func @clamp_ignores_nan(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 0x7F800000 : f32, min_val = 0xFF800000 : f32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @looser_result(
// CHECK: tosa.identity
// LOG: @looser_result: no-op refused: the result's type
func.func @looser_result(%arg0: tensor<2x3xf32>) -> tensor<?x3xf32> {
  %0 = tosa.identity %arg0 : (tensor<2x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @strided_pool(
// CHECK: tosa.max_pool2d
func.func @strided_pool(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x2x4x2xf32> {
  %0 = tosa.max_pool2d %arg0 {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 1>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x4x2xf32>
  return %0 : tensor<1x2x4x2xf32>
}
