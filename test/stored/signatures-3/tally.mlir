tosa.variable @total = dense<[[1.0, 2.0]]> : tensor<1x2xf32>
func.func @add(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>) -> tensor<?x2xf32> attributes {
    tensormorph.sizes = {names = ["rows"], low = array<i64: 1>, high = array<i64: 300>,
                         typical = array<i64: 1>, axes = affine_map<()[s0] -> (s0, s0)>}} {
  %old = tosa.variable_read @total : tensor<1x2xf32>
  %sum = tosa.add %x, %y : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %rows = tosa.reduce_sum %sum {axis = 0 : i32} : (tensor<?x2xf32>) -> tensor<1x2xf32>
  %new = tosa.add %old, %rows : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  tosa.variable_write @total, %new : tensor<1x2xf32>
  return %sum : tensor<?x2xf32>
}
func.func @peek(%place: tensor<1x1xi32>) -> tensor<1x1x1xf32> {
  %total = tosa.variable_read @total : tensor<1x2xf32>
  %shape = tosa.const_shape {values = dense<[1, 2, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %table = tosa.reshape %total, %shape : (tensor<1x2xf32>, !tosa.shape<3>) -> tensor<1x2x1xf32>
  %y = tosa.gather %table, %place : (tensor<1x2x1xf32>, tensor<1x1xi32>) -> tensor<1x1x1xf32>
  return %y : tensor<1x1x1xf32>
}
