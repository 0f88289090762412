// RUN: %pass(tensormorph-fold-quantization{report=%t.json}) %s | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @fine_terms(
// CHECK: tosa.cast %arg0
// CHECK: tosa.mul
// CHECK: tosa.cast %arg0
// CHECK: tosa.mul
// CHECK-COUNT-2: tosa.add
// CHECK: tosa.arithmetic_right_shift
// CHECK: tosa.rescale
// LOG: @fine_terms: byte-sum applied
func.func @fine_terms(%x: tensor<64xi8>) -> tensor<64xi8> {
  %am = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %as = "tosa.const"() <{values = dense<11> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ai = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ao = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %a = tosa.rescale %x, %am, %as, %ai, %ao {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<64xi32>
  %bm = "tosa.const"() <{values = dense<1512345678> : tensor<1xi32>}> : () -> tensor<1xi32>
  %bs = "tosa.const"() <{values = dense<12> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bi = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bo = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %b = tosa.rescale %x, %bm, %bs, %bi, %bo {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<64xi32>
  %sum = tosa.add %a, %b : (tensor<64xi32>, tensor<64xi32>) -> tensor<64xi32>
  %ym = "tosa.const"() <{values = dense<1312345678> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ys = "tosa.const"() <{values = dense<50> : tensor<1xi8>}> : () -> tensor<1xi8>
  %yi = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %yo = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %sum, %ym, %ys, %yi, %yo {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}

// CHECK-LABEL: @terms_rounded_to_whole_steps(
// CHECK-COUNT-4: = tosa.
// LOG: @terms_rounded_to_whole_steps: byte-sum refused: no shorter formula
func.func @terms_rounded_to_whole_steps(%x: tensor<64xi8>) -> tensor<64xi8> {
  %am = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %as = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ai = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %ao = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %a = tosa.rescale %x, %am, %as, %ai, %ao {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<64xi32>
  %bm = "tosa.const"() <{values = dense<1512345678> : tensor<1xi32>}> : () -> tensor<1xi32>
  %bs = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bi = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bo = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %b = tosa.rescale %x, %bm, %bs, %bi, %bo {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<64xi32>
  %sum = tosa.add %a, %b : (tensor<64xi32>, tensor<64xi32>) -> tensor<64xi32>
  %ym = "tosa.const"() <{values = dense<1312345678> : tensor<1xi32>}> : () -> tensor<1xi32>
  %ys = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %yi = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %yo = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %sum, %ym, %ys, %yi, %yo {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<64xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}
