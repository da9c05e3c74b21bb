// RUN: pyrepro-opt --split-input-file --iree-stream-pack-constants %s | FileCheck %s

// The third does not fit in the device's largest allocation.
// CHECK: #util.composite<32xi8, [
// CHECK-NEXT: dense<7> : tensor<3xi8>,
// CHECK-NEXT: dense<0> : vector<13xi8>,
// CHECK-NEXT: dense_resource<__elided__> : tensor<4xf32>,
// CHECK-NEXT: ]>
// CHECK-LABEL: @aligned_and_split
// CHECK: stream.resource.try_map {{.+}}{%c32}
// CHECK: stream.resource.subview %{{.+}}[%c16]
// CHECK: stream.resource.try_map {{.+}}{%c16}
util.func @aligned_and_split() attributes {stream.resources = #stream.resource_config<{max_allocation_size = 32, min_buffer_offset_alignment = 16, min_buffer_range_alignment = 16}>} {
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %r:4 = stream.resource.constants :
    !stream.resource<constant>{%c3} = dense<7> : tensor<3xi8>,
    !stream.resource<constant>{%c16} = dense_resource<__elided__> : tensor<4xf32>,
    !stream.resource<constant>{%c3} = dense<8> : tensor<3xi8>
    => !stream.timepoint
  util.return
}

// -----

// What can be written gets memory of its own, never a mapping.
// CHECK-LABEL: @variables_and_parameters
// CHECK-NOT: try_map
// CHECK: stream.file.read
// CHECK: stream.cmd.parameter.gather
// CHECK: stream.cmd.parameter.load
// CHECK-NEXT: [%c8_i64] : !stream.resource<constant>
util.func @variables_and_parameters() {
  %c4 = arith.constant 4 : index
  %r:4 = stream.resource.constants :
    !stream.resource<variable>{%c4} = dense<1> : tensor<i32>,
    !stream.resource<variable>{%c4} = #stream.parameter.named<"model"::"state"> : tensor<i32>,
    !stream.resource<constant>{%c4} = #stream.parameter.named<"bias", {offset = 8}> : tensor<i32>
    => !stream.timepoint
  util.return
}
