// RUN: %pass(tensormorph-fold-constants) %s | FileCheck %s --check-prefix=KEPT
// RUN: %pass(tensormorph-fold-constants{max-constant-growth=1000}) %s | FileCheck %s

// KEPT: tosa.tile

// A large result goes to a blob, and only the last version of it is kept.
// CHECK: dense_resource<tensormorph_tiled_1> : tensor<60x40xf32>
// CHECK-NEXT: return
// CHECK: dialect_resources
// CHECK-NOT: tensormorph_tiled_0
// CHECK: tensormorph_tiled_1: "0x1000000000000000000040400000000000004040
func.func @tiled() -> tensor<60x40xf32> {
  %0 = "tosa.const"() <{values = dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.const_shape {values = dense<20> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.tile %0, %1 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<40x60xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<40x60xf32>) -> tensor<60x40xf32>
  return %3 : tensor<60x40xf32>
}
