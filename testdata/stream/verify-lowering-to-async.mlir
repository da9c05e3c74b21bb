// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-lowering-to-async %s

util.func @unscheduled(%u: i32, %n: index) -> !stream.resource<external> {
  // expected-error @+1 {{is outside of any execution region}}
  %a = stream.async.splat %u : i32 -> !stream.resource<external>{%n}
  util.return %a : !stream.resource<external>
}

// -----

// expected-error @+1 {{has a resource whose lifetime is `*`}}
util.func @unrefined(%x: !stream.resource<*>) {
  util.return
}
