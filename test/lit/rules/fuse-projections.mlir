// RUN: %pass(tensormorph-fuse-attention{report=%t.json}) %s | FileCheck %s
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @self(
// CHECK: tosa.matmul {{.*}} -> tensor<1x4x6xf32>
// CHECK: tosa.add {{.*}} -> tensor<1x4x6xf32>
// CHECK-COUNT-3: tosa.slice
// CHECK-NOT: tosa.add
// LOG: @self: fuse-projections applied
func.func @self(%x: tensor<1x4x2xf32>) -> tensor<1x4x2xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wq = "tosa.const"() <{values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wk = "tosa.const"() <{values = dense<[[[0.5, -1.0], [-2.0, 0.25]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wv = "tosa.const"() <{values = dense<[[[5.0, 6.0], [7.0, 8.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %bv = "tosa.const"() <{values = dense<[[[9.0, 10.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %q = tosa.matmul %x, %wq, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %k = tosa.matmul %x, %wk, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %xv = tosa.matmul %x, %wv, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %v = tosa.add %xv, %bv : (tensor<1x4x2xf32>, tensor<1x1x2xf32>) -> tensor<1x4x2xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<1x4x2xf32>) -> tensor<1x2x4xf32>
  %s = tosa.matmul %q, %kt, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %max = tosa.reduce_max %s {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %d = tosa.sub %s, %max : (tensor<1x4x4xf32>, tensor<1x4x1xf32>) -> tensor<1x4x4xf32>
  %e = tosa.exp %d : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %r = tosa.reciprocal %sum : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %p = tosa.mul %e, %r, %shift : (tensor<1x4x4xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x4xf32>
  %y = tosa.matmul %p, %v, %zp, %zp : (tensor<1x4x4xf32>, tensor<1x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}

// CHECK-LABEL: @any_length(
// CHECK: tosa.matmul {{.*}} -> tensor<1x?x6xf32>
func.func @any_length(%x: tensor<1x?x2xf32>) -> tensor<1x?x2xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wq = "tosa.const"() <{values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wk = "tosa.const"() <{values = dense<[[[0.5, -1.0], [-2.0, 0.25]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wv = "tosa.const"() <{values = dense<[[[5.0, 6.0], [7.0, 8.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %bv = "tosa.const"() <{values = dense<[[[9.0, 10.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %q = tosa.matmul %x, %wq, %zp, %zp : (tensor<1x?x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  %k = tosa.matmul %x, %wk, %zp, %zp : (tensor<1x?x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  %xv = tosa.matmul %x, %wv, %zp, %zp : (tensor<1x?x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  %v = tosa.add %xv, %bv : (tensor<1x?x2xf32>, tensor<1x1x2xf32>) -> tensor<1x?x2xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<1x?x2xf32>) -> tensor<1x2x?xf32>
  %s = tosa.matmul %q, %kt, %zp, %zp : (tensor<1x?x2xf32>, tensor<1x2x?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x?xf32>
  %max = tosa.reduce_max %s {axis = 2 : i32} : (tensor<1x?x?xf32>) -> tensor<1x?x1xf32>
  %d = tosa.sub %s, %max : (tensor<1x?x?xf32>, tensor<1x?x1xf32>) -> tensor<1x?x?xf32>
  %e = tosa.exp %d : (tensor<1x?x?xf32>) -> tensor<1x?x?xf32>
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (tensor<1x?x?xf32>) -> tensor<1x?x1xf32>
  %r = tosa.reciprocal %sum : (tensor<1x?x1xf32>) -> tensor<1x?x1xf32>
  %p = tosa.mul %e, %r, %shift : (tensor<1x?x?xf32>, tensor<1x?x1xf32>, tensor<1xi8>) -> tensor<1x?x?xf32>
  %y = tosa.matmul %p, %v, %zp, %zp : (tensor<1x?x?xf32>, tensor<1x?x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  return %y : tensor<1x?x2xf32>
}

// CHECK-LABEL: @cross(
// CHECK: tosa.matmul %arg1, {{.*}} -> tensor<1x4x4xf32>
// CHECK-COUNT-2: tosa.slice
func.func @cross(%x: tensor<1x4x2xf32>, %memory: tensor<1x4x2xf32>) -> tensor<1x4x2xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wq = "tosa.const"() <{values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wk = "tosa.const"() <{values = dense<[[[0.5, -1.0], [-2.0, 0.25]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wv = "tosa.const"() <{values = dense<[[[5.0, 6.0], [7.0, 8.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %bv = "tosa.const"() <{values = dense<[[[9.0, 10.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %q = tosa.matmul %x, %wq, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %k = tosa.matmul %memory, %wk, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %xv = tosa.matmul %memory, %wv, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %v = tosa.add %xv, %bv : (tensor<1x4x2xf32>, tensor<1x1x2xf32>) -> tensor<1x4x2xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<1x4x2xf32>) -> tensor<1x2x4xf32>
  %s = tosa.matmul %q, %kt, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %max = tosa.reduce_max %s {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %d = tosa.sub %s, %max : (tensor<1x4x4xf32>, tensor<1x4x1xf32>) -> tensor<1x4x4xf32>
  %e = tosa.exp %d : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %r = tosa.reciprocal %sum : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %p = tosa.mul %e, %r, %shift : (tensor<1x4x4xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x4xf32>
  %y = tosa.matmul %p, %v, %zp, %zp : (tensor<1x4x4xf32>, tensor<1x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}

// CHECK-LABEL: @shared_weights(
// CHECK-NOT: tosa.slice
// LOG: @shared_weights: fuse-projections refused: joining the weights would store one of them again
func.func @shared_weights(%x: tensor<1x4x2xf32>) -> tensor<1x4x2xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wq = "tosa.const"() <{values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %wv = "tosa.const"() <{values = dense<[[[5.0, 6.0], [7.0, 8.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %bv = "tosa.const"() <{values = dense<[[[9.0, 10.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %q = tosa.matmul %x, %wq, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %k = tosa.matmul %x, %wq, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %xv = tosa.matmul %x, %wv, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  %v = tosa.add %xv, %bv : (tensor<1x4x2xf32>, tensor<1x1x2xf32>) -> tensor<1x4x2xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (tensor<1x4x2xf32>) -> tensor<1x2x4xf32>
  %s = tosa.matmul %q, %kt, %zp, %zp : (tensor<1x4x2xf32>, tensor<1x2x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %max = tosa.reduce_max %s {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %d = tosa.sub %s, %max : (tensor<1x4x4xf32>, tensor<1x4x1xf32>) -> tensor<1x4x4xf32>
  %e = tosa.exp %d : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (tensor<1x4x4xf32>) -> tensor<1x4x1xf32>
  %r = tosa.reciprocal %sum : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %p = tosa.mul %e, %r, %shift : (tensor<1x4x4xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x4xf32>
  %y = tosa.matmul %p, %v, %zp, %zp : (tensor<1x4x4xf32>, tensor<1x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}
