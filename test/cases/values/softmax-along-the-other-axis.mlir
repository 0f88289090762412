// Only the first result is attention. The second normalizes each key's column of the same scores.
func.func @main(%q: tensor<2x4x3xf32>, %k: tensor<2x3x4xf32>, %v: tensor<2x4x3xf32>) -> (tensor<2x4x3xf32>, tensor<2x4x3xf32>) {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %s = tosa.matmul %q, %k, %zp, %zp : (tensor<2x4x3xf32>, tensor<2x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x4xf32>
  %max2 = tosa.reduce_max %s {axis = 2 : i32} : (tensor<2x4x4xf32>) -> tensor<2x4x1xf32>
  %d2 = tosa.sub %s, %max2 : (tensor<2x4x4xf32>, tensor<2x4x1xf32>) -> tensor<2x4x4xf32>
  %e2 = tosa.exp %d2 : (tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %sum2 = tosa.reduce_sum %e2 {axis = 2 : i32} : (tensor<2x4x4xf32>) -> tensor<2x4x1xf32>
  %r2 = tosa.reciprocal %sum2 : (tensor<2x4x1xf32>) -> tensor<2x4x1xf32>
  %p2 = tosa.mul %e2, %r2, %shift : (tensor<2x4x4xf32>, tensor<2x4x1xf32>, tensor<1xi8>) -> tensor<2x4x4xf32>
  %y2 = tosa.matmul %p2, %v, %zp, %zp : (tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3xf32>
  %max1 = tosa.reduce_max %s {axis = 1 : i32} : (tensor<2x4x4xf32>) -> tensor<2x1x4xf32>
  %d1 = tosa.sub %s, %max1 : (tensor<2x4x4xf32>, tensor<2x1x4xf32>) -> tensor<2x4x4xf32>
  %e1 = tosa.exp %d1 : (tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %sum1 = tosa.reduce_sum %e1 {axis = 1 : i32} : (tensor<2x4x4xf32>) -> tensor<2x1x4xf32>
  %r1 = tosa.reciprocal %sum1 : (tensor<2x1x4xf32>) -> tensor<2x1x4xf32>
  %p1 = tosa.mul %e1, %r1, %shift : (tensor<2x4x4xf32>, tensor<2x1x4xf32>, tensor<1xi8>) -> tensor<2x4x4xf32>
  %y1 = tosa.matmul %p1, %v, %zp, %zp : (tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3xf32>
  return %y2, %y1 : tensor<2x4x3xf32>, tensor<2x4x3xf32>
}
