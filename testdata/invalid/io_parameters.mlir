// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

util.func @f(%d: !hal.device, %q: i64, %f: !hal.fence, %k: !util.buffer, %n: index, %a: !hal.buffer, %b: !hal.buffer) {
  // expected-error @+1 {{needs the same 'buffer' in each row}}
  io_parameters.gather<%d : !hal.device> affinity(%q) wait(%f) signal(%f) { %k[%q] -> %a[%n for %n] : !hal.buffer, %k[%q] -> %b[%n for %n] : !hal.buffer }
  util.return
}
