// The ops that the graph generator does not make.
func.func @rare_ops(%re: tensor<2x4x8xf32>, %im: tensor<2x4x8xf32>, %new: tensor<2x2x8xf32>, %flag: tensor<i1>)
    -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x5xf32>, tensor<2x4x5xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>,
        tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>) {
  %rows = "tosa.const"() <{values = dense<[[3, 0], [1, 2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %three = "tosa.const"() <{values = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %f:2 = tosa.fft2d %re, %im {inverse = false} : (tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>)
  %b:2 = tosa.fft2d %re, %im {inverse = true} : (tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>)
  %r:2 = tosa.rfft2d %re : (tensor<2x4x8xf32>) -> (tensor<2x4x5xf32>, tensor<2x4x5xf32>)
  %s = tosa.scatter %re, %rows, %new : (tensor<2x4x8xf32>, tensor<2x2xi32>, tensor<2x2x8xf32>) -> tensor<2x4x8xf32>
  %c = tosa.cond_if %flag : tensor<i1> -> tensor<2x4x8xf32> {
    %same = tosa.identity %re : (tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
    tosa.yield %same : tensor<2x4x8xf32>
  } else {
    %size = tosa.abs %im : (tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
    tosa.yield %size : tensor<2x4x8xf32>
  }
  %w:2 = tosa.while_loop (%i = %zero, %sum = %c) : (tensor<i32>, tensor<2x4x8xf32>) -> (tensor<i32>, tensor<2x4x8xf32>) {
    %more = tosa.greater %three, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %sum: tensor<2x4x8xf32>):
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %larger = tosa.add %sum, %im : (tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
    tosa.yield %next, %larger : tensor<i32>, tensor<2x4x8xf32>
  }
  %magnitude = tosa.abs %re : (tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
  %root = math.sqrt %magnitude : tensor<2x4x8xf32>
  %log = math.log1p %root : tensor<2x4x8xf32>
  %quotient = arith.divf %log, %im : tensor<2x4x8xf32>
  %nearest = math.roundeven %re : tensor<2x4x8xf32>
  %whole = math.trunc %im : tensor<2x4x8xf32>
  return %f#0, %b#1, %r#0, %r#1, %s, %w#1, %quotient, %nearest, %whole
      : tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x5xf32>, tensor<2x4x5xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>,
        tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<2x4x8xf32>
}
