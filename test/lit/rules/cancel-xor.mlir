// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @same_bits(
// CHECK: return %arg0
// LOG: @same_bits: cancel-xor applied
func.func @same_bits(%x: tensor<8xi8>) -> tensor<8xi8> {
  %a = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %b = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.bitwise_xor %x, %a : (tensor<8xi8>, tensor<1xi8>) -> tensor<8xi8>
  %y = tosa.bitwise_xor %0, %b : (tensor<8xi8>, tensor<1xi8>) -> tensor<8xi8>
  return %y : tensor<8xi8>
}

// CHECK-LABEL: @other_bits(
// CHECK-COUNT-2: tosa.bitwise_xor
func.func @other_bits(%x: tensor<8xi8>) -> tensor<8xi8> {
  %a = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %b = "tosa.const"() <{values = dense<64> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.bitwise_xor %x, %a : (tensor<8xi8>, tensor<1xi8>) -> tensor<8xi8>
  %y = tosa.bitwise_xor %0, %b : (tensor<8xi8>, tensor<1xi8>) -> tensor<8xi8>
  return %y : tensor<8xi8>
}
