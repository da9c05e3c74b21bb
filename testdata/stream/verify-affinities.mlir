// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-affinities %s

util.func @nothing_names_a_device() -> index {
  // expected-error @+1 {{does not have an affinity assigned}}
  %n = stream.tensor.sizeof tensor<3xf32> : index
  util.return %n : index
}

// -----

// expected-error @+1 {{does not have an affinity assigned}}
util.global private @tensor_needs_one_too : tensor<3xf32>

// -----

module attributes {stream.affinity.default = #hal.device.promise<@cpu>} {
  util.func @the_default_is_enough() -> index {
    %n = stream.tensor.sizeof tensor<3xf32> : index
    util.return %n : index
  }
}
