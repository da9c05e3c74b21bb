"""Small command-level programs around one kernel, for the tests of its arguments."""

from pyrepro_opt import (
    lint,
)

TENSOR = "!iree_tensor_ext.dispatch.tensor"
LIFETIMES = {"a": "external", "b": "external", "k": "constant", "t": "transient", "v": "variable"}
NUMBERS = (0, 2, 4, 16, 32, 60, 64, 96, 128, 256, 512)
ANNOTATE = "annotate-kernel-arguments"


def dispatch(bindings, uniforms="", workload=""):
    """`bindings` is as in "ro a 0 64, wo b n 64": access, resource, offset and length."""
    ranges = [
        f"{access} %in_{name}[%c{offset} for %c{length}] : !{name}{{%c512}}"
        for access, name, offset, length in map(str.split, bindings.split(","))
    ]
    return f"stream.cmd.dispatch @code::@kernel{workload}{uniforms} {{ {', '.join(ranges)} }}"


def program(*dispatches, kernel=None, body="", export="", host="", top="", **resources):
    """%a and %b are parameters, %k a constant, %v a variable, %t fresh, and %cn not known."""
    commands = [each if "@" in each else dispatch(each) for each in dispatches]
    if kernel is None:
        kernel = ", ".join(f"%p{n}: !stream.binding" for n in range(commands[0].count(" for ")))
    types = "\n".join(f"!{name} = !stream.resource<{kind}>" for name, kind in LIFETIMES.items())
    numbers = "\n".join(f"%c{n} = arith.constant {n} : index" for n in NUMBERS)
    captures = [f"{resources.get(n, f'%{n}')} as %in_{n}: !{n}{{%c512}}" for n in LIFETIMES]
    return f"""{types}
{top}
stream.executable private @code {{
  stream.executable.export public @kernel {export}
  builtin.module {{
    func.func @kernel({kernel}) {{
      {body}
      return
    }}
  }}
}}
util.func @f(%a: !a, %b: !b, %k: !k, %v: !v, %cn: index) {{
  {numbers}
  %cn16 = arith.muli %cn, %c16 : index
  %t = stream.resource.alloc : !t{{%c512}}
  {host}
  %done = stream.cmd.execute with({", ".join(captures)}) {{
    {chr(10).join(commands)}
  }} => !stream.timepoint
  %ready = stream.timepoint.await %done => %t : !t{{%c512}}
  util.return
}}"""


def subspan(name, binding, access, shape, offset="%zero", dims=""):
    type = f"{TENSOR}<{access}:tensor<{shape}xf32>>{dims}"
    return f"%{name} = stream.binding.subspan %{binding}[{offset}] : !stream.binding -> {type}\n"


def copying(read_at="%zero", write_at="%zero"):
    """Adds 1 to 16 floats of %p0, and stores them in %p1."""
    box = "offsets = [0], sizes = [16], strides = [1]"
    return f"""%zero = arith.constant 0 : index
    {subspan("x", "p0", "readonly", "16", read_at)}{subspan("y", "p1", "writeonly", "16", write_at)}
    %old = iree_tensor_ext.dispatch.tensor.load %x, {box}
        : {TENSOR}<readonly:tensor<16xf32>> -> tensor<16xf32>
    %one = arith.constant dense<1.0> : tensor<16xf32>
    %new = arith.addf %old, %one : tensor<16xf32>
    iree_tensor_ext.dispatch.tensor.store %new, %y, {box}
        : tensor<16xf32> -> {TENSOR}<writeonly:tensor<16xf32>>"""


def claiming(*claims):
    return ", ".join(f"%p{n}: !stream.binding {{{each}}}" for n, each in enumerate(claims))


def binding_findings(text):
    findings = lint(text, select=["misaligned-binding", "partial-overlap"]).findings
    return [(each.rule.name, each.diagnostic.message) for each in findings]


IN_A_GLOBAL = """util.global private @weights : !k
util.initializer {
  %at = arith.constant 4 : index
  %size = arith.constant 512 : index
  %all = arith.constant 1024 : index
  %pool = stream.resource.alloc : !k{%all}
  %part = stream.resource.subview %pool[%at] : !k{%all} -> !k{%size}
  util.global.store %part, @weights : !k
  util.return
}"""
LOADED = {"top": IN_A_GLOBAL, "host": "%w = util.global.load @weights : !k", "k": "%w"}


MIXED = "wo t 0 64, ro a 0 64, ro b 0 64, ro t 0 64, rw v 0 64"


DYNAMIC = {
    "kernel": "%p: !stream.binding, %scale: f32, %rows: index, %low: i32, %high: i32",
    "host": """%s = arith.constant 1.0 : f32
    %l = arith.constant 3 : i32
    %h = arith.constant 1 : i32""",
    "body": """%zero = arith.constant 0 : index
    %bits = arith.constant 32 : i64
    %0 = arith.extui %low : i32 to i64
    %1 = arith.extui %high : i32 to i64
    %2 = arith.shli %1, %bits : i64
    %3 = arith.ori %0, %2 : i64
    %joined = arith.index_castui %3 : i64 to index
    %id = stream.dispatch.workgroup.id[0] : index
    """
    + subspan("x", "p", "readonly", "?x2x?", dims="{%rows, %joined}")
    + subspan("y", "p", "readonly", "?", dims="{%id}"),
}
WITH_SIZES = dispatch("ro a 0 64", "(%s, %cn, %l, %h : f32, index, i32, i32)")


ALIGNED_OPERAND = "%p: !stream.binding, %at: index {stream.alignment = 64 : index}"
