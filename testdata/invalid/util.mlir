// RUN: pyrepro-opt --split-input-file --verify-diagnostics %s

// expected-note @+1 {{it is defined here}}
util.func private @g(%a: i32) -> %a
util.func @f(%a: i32) {
  // expected-error @+1 {{must tie its results as @g does}}
  %0 = util.call @g(%a) : (i32) -> i32
  util.return
}

// -----

util.func private @g(%a: i32) -> %a
util.func @f(%a: i32, %b: i32) {
  // expected-error @+1 {{ties a result to %b, which is not one of its operands}}
  %0 = util.call @g(%a) : (i32) -> %b
  util.return
}

// -----

// expected-note @+1 {{it is this op}}
func.func private @g()
util.func @f() {
  // expected-error @+1 {{names @g, which is not a util.func}}
  util.call @g() : () -> ()
  util.return
}

// -----

// expected-error @+1 {{ties result #0 to operand #0, but has 0 operands to tie to}}
"util.func"() <{function_type = () -> i32, sym_name = "f", sym_visibility = "private", tied_operands = [0 : index]}> ({}) : () -> ()

// -----

func.func @f() {
  // expected-error @+1 {{must stand directly in 'util.func' or 'util.initializer' or 'util.hoistable_conversion'}}
  util.return
}

// -----

util.func @f(%a: i32) -> f32 {
  // expected-error @+1 {{operand #0 must be f32, but is i32}}
  util.return %a : i32
}

// -----

// expected-error @+1 {{holds i32, but its initial value is i64}}
util.global @g : i32 = 1 : i64

// -----

// expected-note @+1 {{it is defined here}}
util.global @g : i32
util.func @f() {
  // expected-error @+1 {{takes @g as f32, but it holds i32}}
  %0 = util.global.load @g : f32
  util.return
}

// -----

// expected-note @+1 {{it is defined here}}
util.global mutable @g : i32
util.func @f() {
  // expected-error @+1 {{is marked immutable, but @g is mutable}}
  %0 = util.global.load immutable @g : i32
  util.return
}

// -----

util.func @f(%a: i32) {
  // expected-error @+2 {{names @missing, which is not defined}}
  // expected-note @+1 {{if this is a part of a program, --allow-missing-symbols takes such names as external}}
  util.global.store %a, @missing : i32
  util.return
}

// -----

util.func @f(%p: !util.ptr<i32>) {
  // expected-error @+1 {{takes as f32 what !util.ptr<i32> points to}}
  %0 = util.global.load.indirect %p : !util.ptr<i32> -> f32
  util.return
}

// -----

util.func @f(%a: index) {
  // expected-error @+1 {{needs 2 assumptions for operand #1, but has 3}}
  %0:2 = util.assume.int %a[<umin = 0>, <umin = 1>], %a[<>, <>, <>] : index, index
  util.return
}

// -----

util.func @f(%a: i32) {
  // expected-error @+1 {{casts only references, unlike i32}}
  %0 = util.cast %a : i32 to !util.object
  util.return
}

// -----

util.func @f(%n: index) {
  // expected-error @+1 {{needs an alignment that is a power of two, not 3}}
  %0 = util.buffer.alloc uninitialized <alignment = 3> : !util.buffer{%n}
  util.return
}

// -----

util.func @f(%n: index) {
  // expected-error @+1 {{needs 1 size in braces after !util.buffer, but has 2}}
  %0 = util.buffer.alloc uninitialized : !util.buffer{%n, %n}
  util.return
}

// -----

util.func @f(%i: index) {
  // expected-error @+1 {{needs 2 arguments for its format, but has 1}}
  %0 = util.string.format "{}{}"(%i) : (index) -> !util.buffer
  util.return
}

// -----

util.func @f(%i: index) {
  // expected-error @+1 {{has a stray '{' in its format}}
  %0 = util.string.format "{"(%i) : (index) -> !util.buffer
  util.return
}

// -----

util.func @f(%i: index) {
  // expected-error @+1 {{must number all places in its format, or none}}
  %0 = util.string.format "{}{1}"(%i, %i) : (index, index) -> !util.buffer
  util.return
}
