// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{to be a staging resource}}
  %0 = stream.async.load %a[%n] : !stream.resource<*>{%n} -> f32
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{to be a device affinity}}
  %0 = stream.async.alloca on(1) : !stream.resource<*>{%n}
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{needs 1 size for its result encoding, but has 0}}
  %0 = stream.tensor.empty : tensor<?xf32> in !stream.resource<*>{%n}
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{indexes tensor<4x4xf32> with 1 values}}
  %0 = stream.tensor.slice %a[%n for %n] : tensor<4x4xf32> in !stream.resource<*>{%n} -> tensor<2xf32> in !stream.resource<*>{%n}
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{ties result #0, a tensor<2xi32>, to a tensor<2xf32>}}
  %0 = stream.tensor.dispatch @x::@y(%a) : (tensor<2xf32> in !stream.resource<*>{%n}) -> tensor<2xi32> in %a{%n}
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{has 1 resource, but 0 of 'resource_operand_offsets'}}
  %0 = stream.async.dispatch @x::@y(%a) : (!stream.resource<*>{%n}) -> !stream.resource<*>{%n}
  util.return
}

// -----

stream.executable private @code {
  stream.executable.export public @run workgroups(%n: index) -> (index, index, index) {
    stream.return %n, %n, %n : index, index, index
  }
  builtin.module {
    func.func @run(%in: !stream.binding, %n: i32) {
      return
    }
  }
}
util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{needs 1 workload value, but has 2}}
  %0 = stream.async.dispatch @code::@run[%n, %m]() : () -> !stream.resource<*>{%n}
  util.return
}

// -----

stream.async.func private @outside(%a: !stream.resource<transient>)
util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{argument #0 must be}}
  stream.async.call @outside(%a[%n to %n for %n]) : (!stream.resource<*>{%n}) -> ()
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{needs a 'source' for broadcast}}
  %0 = stream.async.collective<broadcast : f32>[%n] channel(%c) %a[%n to %n for %n], %a[%n to %n for %n] : !stream.resource<*>{%n} -> %a as !stream.resource<*>{%n}
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  %0:2 = stream.async.execute with() -> !stream.resource<*>{%n} {
    %1 = stream.async.alloca : !stream.resource<*>{%m}
    // expected-error @+1 {{another size than its result has}}
    stream.yield %1 : !stream.resource<*>{%m}
  } => !stream.timepoint
  util.return
}

// -----

// expected-note @+1 {{it is defined here}}
util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  %0 = stream.cmd.execute with(%t as %b: !stream.resource<transient>{%n}) {
    // expected-error @+1 {{does not capture}}
    stream.cmd.discard %t[%n for %n] : !stream.resource<transient>{%n}
  } => !stream.timepoint
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  %0 = stream.cmd.execute with(%t as %b: !stream.resource<transient>{%n}) {
    // expected-error @+1 {{is not a command}}
    %1 = stream.resource.size %b : !stream.resource<transient>
  } => !stream.timepoint
  util.return
}

// -----

stream.executable private @code {
  stream.executable.export public @run workgroups(%n: index) -> (index, index, index) {
    stream.return %n, %n, %n : index, index, index
  }
  builtin.module {
    func.func @run(%in: !stream.binding, %n: i32) {
      return
    }
  }
}
util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  %0 = stream.cmd.execute with(%t as %b: !stream.resource<transient>{%n}) {
    // expected-error @+1 {{uniform operand #0 must be i32, but is index}}
    stream.cmd.dispatch @code::@run[%n](%n : index) { ro %b[%n for %n] : !stream.resource<transient>{%n} }
  } => !stream.timepoint
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  %0 = stream.cmd.execute with(%t as %b: !stream.resource<transient>{%n}) {
    // expected-error @+1 {{needs resource #0 to be wo or rw, not ro}}
    stream.cmd.collective<recv : f32>[%n] channel(%c) { ro %b[%n for %n] : !stream.resource<transient>{%n} }
  } => !stream.timepoint
  util.return
}

// -----

util.func @f(%a: !stream.resource<*>, %t: !stream.resource<transient>, %n: index, %m: index, %c: !stream.channel) {
  // expected-error @+1 {{needs a dimension of 0, 1 or 2, not 3}}
  %0 = stream.dispatch.workgroup.id[3] : index
  util.return
}

// -----

stream.executable @code {
  // expected-error @+1 {{in 'stream.executable.export'}}
  stream.executable.export @run workgroups(%n: index) -> (index, index) {
    stream.return %n, %n : index, index
  }
}
