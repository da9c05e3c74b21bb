// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{waits for the fence that it signals}}
  hal.device.queue.barrier<%d : !hal.device> affinity(%q) wait(%f) signal(%f) flags("None")
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{needs 'fence' to be !hal.fence}}
  hal.fence.signal<%d : !hal.device>
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{the runtime has no number}}
  %0 = hal.element_type<index> : i32
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{the runtime has no number}}
  %0 = hal.encoding_type<"tiled"> : i32
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{did you mean 'DeviceLocal'}}
  %0 = hal.memory_type<DeviceLocl> : i32
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{needs 'type' to be a set of}}
  %0 = "hal.memory_type"() <{type = 1024 : i32}> : () -> i32
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{needs a default of type i32}}
  %0:2 = hal.device.query<%d : !hal.device> key("a" :: "b") : i1, i32 = 1 : i64
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{needs 1 size}}
  %0 = hal.tensor.import %v : !hal.buffer_view -> tensor<?xf32>
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{its layout has 0 constants}}
  %0 = hal.interface.constant.load layout(<bindings = []>) ordinal(0) : i32
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{its layout has 0 bindings}}
  %0 = hal.interface.binding.subspan layout(<bindings = []>) binding(0) : memref<4xf32>
  return
}

// -----

func.func @f(%d: !hal.device, %q: i64, %n: index, %f: !hal.fence, %v: !hal.buffer_view) {
  // expected-error @+1 {{needs 2 sizes}}
  %0 = hal.interface.binding.subspan layout(<bindings = [#hal.pipeline.binding<storage_buffer>]>) binding(0) : memref<?x?xf32>{%n}
  return
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{to take a !hal.device first}}
    hal.executable.export @x layout(#hal.pipeline.layout<bindings = []>) count(%n: index) -> (index, index, index) {
      hal.return %n, %n, %n : index, index, index
    }
  }
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{to return index, index, index}}
    hal.executable.export @x layout(#hal.pipeline.layout<bindings = []>) count(%d: !hal.device, %n: index) -> index {
      // expected-note @+1 {{it returns here}}
      hal.return %n : index
    }
  }
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{which is not an export}}
    hal.executable.export @x layout(#hal.pipeline.layout<bindings = []>) condition(%d: !hal.device) -> i1 {
      %t = arith.constant true
      hal.return %t : i1
    } fallback(@gone)
  }
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{has 1 key for 2 results}}
    hal.executable.constant.block() -> (i32, i32) as ("a") {
      %c = arith.constant 1 : i32
      hal.return %c, %c : i32, i32
    }
  }
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{can return only i32}}
    hal.executable.constant.block() -> i1 as "a" {
      %t = arith.constant true
      hal.return %t : i1
    }
  }
}

// -----

hal.executable @e {
  hal.executable.variant @v target(<"a", "b">) {
    // expected-error @+1 {{must take a !hal.device and return i1}}
    hal.executable.condition() -> i1 {
      %t = arith.constant true
      hal.return %t : i1
    }
  }
}

// -----

func.func @f(%v: !hal.buffer_view) {
  // expected-error @+1 {{needs as many dynamic dims}}
  %0 = hal.tensor.import %v : !hal.buffer_view -> tensor<?xf32> as tensor<4xf32>
  return
}
