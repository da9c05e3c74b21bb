// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-async-access-ranges %s

!r = !stream.resource<transient>
util.func @slice_past_the_end(%r: !r) -> !r {
  %c8 = arith.constant 8 : index
  %c12 = arith.constant 12 : index
  %c16 = arith.constant 16 : index
  // expected-error @+1 {{Read access range [8 to 16 for 8] of resource %arg0 with size 12; end > resource size}}
  %0 = stream.async.slice %r[%c8 to %c16] : !r{%c12} -> !r{%c8}
  util.return %0 : !r
}

// -----

!r = !stream.resource<transient>
util.func @second_binding_contradicts_itself(%r: !r, %n: index) -> !r {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  // expected-error @+1 {{[0 to 8 for 4] of resource %arg0 with size %arg1; start + length != end}}
  %0 = stream.async.dispatch @e::@f(%r[%c0 to %c8 for %c8], %r[%c0 to %c8 for %c4]) : (!r{%n}, !r{%n}) -> !r{%n}
  util.return %0 : !r
}

// -----

!r = !stream.resource<transient>
util.func @unknown_size_passes(%r: !r, %n: index) -> !r {
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %0 = stream.async.slice %r[%c8 to %c16] : !r{%n} -> !r{%c8}
  util.return %0 : !r
}
