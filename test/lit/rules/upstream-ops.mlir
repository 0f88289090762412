// The ops of arith and math that the importers use are folded and moved, but never broadcast.
// RUN: %pass(tosa-opt) %s | FileCheck %s

// CHECK-LABEL: @constants(
// CHECK-NEXT: dense<[1.000000e+00, 3.000000e+00]>
// CHECK-NEXT: return
func.func @constants() -> tensor<2xf32> {
  %a = "tosa.const"() <{values = dense<[41.0, 410.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %b = "tosa.const"() <{values = dense<41.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %0 = arith.divf %a, %b : tensor<2xf32>
  %1 = math.sqrt %0 : tensor<2xf32>
  %2 = math.trunc %1 : tensor<2xf32>
  return %2 : tensor<2xf32>
}

// CHECK-LABEL: @between_transposes(
// CHECK-NOT: tosa.transpose
// CHECK: arith.divf {{.*}} : tensor<2x3xf32>
// CHECK-NOT: tosa.transpose
func.func @between_transposes(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = math.roundeven %0 : tensor<3x2xf32>
  %2 = arith.divf %0, %1 : tensor<3x2xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @tile_stays(
// CHECK: tosa.tile
// CHECK: arith.divf
func.func @tile_stays(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %rows = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.tile %y, %rows : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %1 = arith.divf %x, %0 : tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
