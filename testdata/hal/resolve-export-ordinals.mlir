// RUN: pyrepro-opt --iree-hal-resolve-export-ordinals %s | FileCheck %s

hal.executable private @e {
  hal.executable.variant public @v target(<"vmvx", "vmvx-bytecode-fb">) {
    hal.executable.export public @f ordinal(7) layout(#hal.pipeline.layout<bindings = []>)
  }
}

// It is the number that the export states, not its place in the variant.
// CHECK-LABEL: @ordinal_becomes_a_constant
// CHECK-NEXT: %[[SEVEN:.+]] = arith.constant 7 : index
// CHECK-NEXT: util.return %[[SEVEN]]
util.func @ordinal_becomes_a_constant() -> index {
  %0 = hal.executable.export.ordinal target(@e::@v::@f) : index
  util.return %0 : index
}

// Only the loaded executable knows this number.
// CHECK-LABEL: @lookup_of_a_function_stays
// CHECK-NEXT: hal.executable.lookup.function
util.func @lookup_of_a_function_stays(%exe: !hal.executable) -> i64 {
  %0 = hal.executable.lookup.function target(%exe : !hal.executable) function(@e::@v::@f) : i64
  util.return %0 : i64
}
