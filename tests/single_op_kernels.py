"""A kernel for each form of each HIVM op: it loads all operands, does the op, and stores them."""

import os
import random
import re
from functools import cache
from itertools import product
from typing import NamedTuple

import ml_dtypes
import numpy as np

from pyrepro_opt import IRError, parse

IS_THOROUGH = "ALL_OP_FORMS" in os.environ
"""Without that variable, the tests take a sample."""
FLOATS, SIGNED = ["f16", "bf16", "f32"], ["i8", "i16", "i32", "i64"]
ELEMENTS = ["i1", *SIGNED, *[f"u{each}" for each in SIGNED], *FLOATS]
DTYPES = {"i1": bool, "bf16": ml_dtypes.bfloat16, "f16": "f2", "f32": "f4", "index": "i8"}
DTYPES |= {each: f"{each[0]}{int(each.lstrip('ui')) // 8}" for each in ELEMENTS[1:9]}
ENTRY = "attributes {hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>}"


class Case(NamedTuple):
    """In `text`, `ins[a, b]` gets its types. Operands named `g...` stay in global memory."""

    text: str
    operands: tuple[tuple[str, str], ...]

    def __str__(self):
        return f"{self.text} | {' '.join(f'{name}:{type}' for name, type in self.operands)}"

    def kernel(self):
        types, head, before, after = {}, [], [], []
        for name, type in self.operands:
            outside, inside = (f"memref<{type}, #hivm.address_space<{s}>>" for s in ("gm", "ub"))
            if "x" not in type.removeprefix("index") or name[0] == "g":
                types[name] = outside if name[0] == "g" else type
                head.append(f"%{name}: {types[name]}")
                continue
            types[name] = inside
            head.append(f"%{name}_: {outside}")
            far, near = f"(%{name}_ : {outside})", f"(%{name} : {inside})"
            before += [f"%{name} = memref.alloc() : {inside}", f"hivm.hir.load ins{far} outs{near}"]
            after.append(f"hivm.hir.store ins{near} outs{far}")

        def typed(match):
            names = match[2].split(", ")
            return f"{match[1]}(%{', %'.join(names)} : {', '.join(types[n] for n in names)})"

        text = re.sub(r"\b(ins|outs|indices|mask|temp_buffer)\[(.*?)\]", typed, self.text)
        ops = [
            each if each.startswith(("%", "memref")) else f"hivm.hir.{each}"
            for each in text.split("; ")
        ]
        body = "\n".join([*before, *ops, *after, "return"])
        return f"func.func @k({', '.join(head)}) {ENTRY} {{\n{body}\n}}\n"

    def ops(self):
        return _parsed(self.kernel()).root.walk()

    def inputs(self, seed):
        """Small numbers with ties, or for an odd seed the awkward ones of each type."""
        rng = np.random.default_rng(seed)
        return [_input(name, type, rng, seed % 2) for name, type in self.operands]


_parsed = cache(parse)


def _input(name, type, rng, is_awkward):
    *shape, element = type.split("x") if type != "index" else [type]
    shape, dtype = tuple(map(int, shape)), np.dtype(DTYPES[element])
    if name == "small":  # A shift, a divisor or an index.
        choices = [1, 2, 3]
    elif element == "i1":
        choices = [False, True]
    elif not is_awkward:
        choices = [0, 1, 2, 3] if dtype.kind == "u" else [-3, -1, 0, 1, 2, 3]
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype)
        choices = [limits.min, limits.max, limits.max // 3, limits.max - 1, 0, 1, 127]
    else:
        choices = [2.5001, 0.50001, -1.4999, 2048, 1, -0.0, 0, 3e4, np.inf, -np.inf, np.nan]
    array = np.array(choices, dtype)[rng.integers(len(choices), size=shape)]
    return array if shape else array[()]


def case(text, **operands):
    return Case(text, tuple(operands.items()))


def _elementwise(t):
    v, one, two = f"8x{t}", "ins[a] outs[o]", "ins[a, b] outs[o]"
    for op in [
        "vexp",
        "vln",
        "vsqrt",
        "vrsqrt",
        "vrec",
        "vabs",
        "vrelu",
        "vnot",
        "vsin",
        "vcos",
        "vtanh",
        "verf",
        "copy",
    ]:
        yield case(f"{op} {one}", a=v, o=v)
        yield case(f"{op} ins[a] outs[a]", a=v)
    for op in ["vabs", "vrec"]:
        yield case(f"{op} {one} broadcast = [1]", a=f"2x1x{t}", o=f"2x4x{t}")
        yield case(f"{op} {one} transpose = [1, 0, 2]", a=f"2x2x2x{t}", o=f"2x2x2x{t}")
    for op in [
        "vadd",
        "vsub",
        "vmul",
        "vmax",
        "vmin",
        "vand",
        "vor",
        "vxor",
        "vdiv",
        "vmod",
        "vpow",
        "vshl",
        "vshr",
    ]:
        b = "small" if op in ("vshl", "vshr", "vpow") or (op in "vdiv vmod" and "i" in t) else "b"
        text = f"{op} ins[a, {b}] outs[o]"
        yield case(text, a=v, o=v, **{b: v})
        yield case(text, a=v, o=v, **{b: t})
        yield case(text, a=t, o=v, **{b: v})
        yield case(f"{text} broadcast = [1]", a=f"2x4x{t}", o=f"2x4x{t}", **{b: f"2x1x{t}"})
        yield case(f"{text} broadcast = [0]", a=f"1x4x{t}", o=f"2x4x{t}", **{b: f"2x4x{t}"})
        cube = f"2x2x2x{t}"
        yield case(f"{text} transpose = [1, 0, 2]", a=cube, o=cube, **{b: cube})
    yield case("vshr ins[a, small] outs[o] round : true", a=v, small=t, o=v)
    yield case(f"vadd {two} temp_buffer[t]", a=v, b=v, o=v, t=v)
    for op in ("vmulext", "vmulextui", "vmulextended"):
        yield case(f"{op} ins[a, b] outs[o, p]", a=v, b=v, o=v, p=v)
    for mode, b, out in product(["eq", "ne", "lt", "gt", "le", "ge"], (v, t), ("8xi1", "8xi8")):
        yield case(f"vcmp {two} compare_mode = <{mode}>", a=v, b=b, o=out)
    for mask, b in product(("8xi1", "8xi8"), (v, t)):
        yield case("vsel ins[m, a, b] outs[o]", m=mask, a=v, b=b, o=v)
    for target, mode, sign in product(
        ELEMENTS,
        ["rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow"],
        ("signed", "unsigned"),
    ):
        text = f"vcast {one} round_mode = <{mode}> cast = <cast_{sign}>"
        if sign == "signed" or "i" in t + target:
            yield case(text, a=f"16x{t}", o=f"16x{target}")


_AXES = [
    ((8,), 0), ((2, 8), 0), ((2, 8), 1), ((4, 1), 0), ((1, 8), 0), ((4, 1), 1), ((1, 8), 1),
    ((2, 3, 4), 0), ((2, 3, 4), 1), ((2, 3, 4), 2), ((1, 3, 4), 1), ((2, 3, 1), 1), ((2, 1, 4), 1),
]  # fmt: skip


def _along_axes(t):
    for shape, axis in _AXES:
        full = "".join(f"{size}x" for size in shape)
        unit = "".join(f"{1 if at == axis else size}x" for at, size in enumerate(shape))
        for op, reverse in product(("vcumsum", "vcumprod"), ("false", "true")):
            text = f"{op} ins[a] outs[o] cum_dims = [{axis}] reverse = {reverse}"
            yield case(text, a=full + t, o=full + t)
        tail = f"reduce_dims = [{axis}]"
        for kind in ["sum", "prod", "max", "min", "any", "all", "xori", "ori", "andi"]:
            yield case(f"vreduce <{kind}> ins[a] outs[o] {tail}", a=full + t, o=unit + t)
        for best, side in product(("max", "min"), ("left", "right")):
            head = f"vreduce <{best}_with_index_{side}> ins[a]"
            operands = {"a": full + t, "o": unit + t, "p": f"{unit}i32"}
            yield case(f"{head} outs[o, p] {tail}", **operands)
            yield case(f"{head} indices[i] outs[o, p] {tail}", **operands, i=f"{full}i32")
        yield case(f"vbrc ins[a] outs[o] broadcast_dims = [{axis}]", a=unit + t, o=full + t)
    yield case("vreduce <sum> ins[a] outs[o] reduce_dims = [0, 2]", a=f"2x3x4x{t}", o=f"1x3x1x{t}")
    yield case("vbrc ins[a] outs[o] broadcast_dims = [0, 2]", a=f"1x3x1x{t}", o=f"2x3x4x{t}")


def _rearranging(t):
    v, w, m = f"8x{t}", f"16x{t}", f"2x4x{t}"
    yield case("vbrc ins[a] outs[o]", a=t, o=v)
    yield case("vtranspose ins[a] outs[o] permutation = [1, 0]", a=m, o=f"4x2x{t}")
    yield case("vflip ins[a] outs[o] flip_axis = 1", a=m, o=m)
    for low, high in ((3, 5), (-2, 10)):
        yield case(f"vpad ins[a] outs[o] low[{low}] high[{high}] pad_value %b : {t}", a=v, b=t, o=w)
    yield case("varange offset[%small] strides[%small] outs[o]", small="index", o=v)
    yield case("vconcat dim(0) ins[a, b] outs[o]", a=v, b=v, o=w)
    yield case("vinterleave ins[a, b] outs[o] interleave_channel_nums = 2", a=v, b=v, o=w)
    yield case("vdeinterleave ins[a] outs[o, p] index_mode = <ALL_CHANNELS>", a=w, o=v, p=v)
    for channel in (0, 1):
        yield case(f"vdeinterleave ins[a] outs[o] index_mode = <CHANNEL_{channel}>", a=w, o=v)
    yield case("vsort ins[a] outs[o, p] descending = true sort_axis = 0", a=v, o=v, p="8xi32")
    yield case("vgather ins[a] indices[small] outs[o]", a=v, small="8xi32", o=v)
    yield case("vgathermask ins[a] mask[m] outs[o, p]", a=v, m="8xi1", o=v, p="1xi32")


def _transfers(t):
    v = f"8x{t}"
    for kind in ["none", "add", "max", "min", "and", "or", "xor", "umax", "umin"]:
        yield case(f"store ins[a] outs[g] atomic = <{kind}>", a=v, g=v)
        yield case(f"atomic_rmw ins[a] outs[g] atomic_kind = <{kind}>", a=v, g=v)
    for kind in ("add", "max", "min"):
        on, off = (f"set_atomic kind = <{each}>[type = {t}]" for each in (kind, "none"))
        yield case(f"{on}; store ins[a] outs[g]; {off}", a=v, g=v)
    yield case("atomic_cas ins[a, b] outs[g]", a=v, b=v, g=v)
    yield case("atomic_xchg ins[a] outs[g]", a=v, g=v)
    yield case("atomic_xchg ins[a] outs[g] mask[m]", a=v, g=v, m="8xi1")
    padded = f"load ins[g] outs[o] pad_mode = <PadValue> pad_value = %b : {t}"
    yield case(padded, g=v, b=t, o=f"16x{t}")
    yield case(f"{padded} init_out_buffer = true", g=v, b=t, o=f"16x{t}")


def _scalars():
    """The scalar unit lacks some of these, and the vector unit does them in its place."""
    ub = "memref<1x{}, #hivm.address_space<ub>>".format
    forms = [("math.log %a : f32", "f32", "f32"), ("math.log %a : f16", "f16", "f16")]
    for op, source, target in product(
        ["extf", "truncf", "sitofp", "uitofp", "fptosi", "fptoui"], *[[*SIGNED, *FLOATS]] * 2
    ):
        forms.append((f"arith.{op} %a : {source} to {target}", source, target))
    for text, source, target in forms:
        zero = "%z = arith.constant 0 : index"
        store = f"memref.store %r, %o[%z] : {ub(target)}"
        yield case(f"{zero}; %r = {text}; {store}", a=source, o=f"1x{target}")


_NOT_LOWERED = "|".join(
    [
        r"(vxor|vmod|vpow|vabs|vrec) .*broadcast",
        r"(vmod|vreduce|atomic|set_atomic).*xui",
        r"<(any|all)>.* a:\S*x(i8|i32|i64|f16|f32)",
        r"<(umax|umin)>.* a:8x(?!i8|i64)",
        r"<xor>.* a:8xb?f",
        r"set_atomic.* a:8x(i1|i64) ",
        r"xchg.*mask.* a:8xi8",
        r"i(8|16) to bf16|bf16 to i(8|16|64)",
        # These it lowers to something else, and our passes refuse or mend them.
        r"transpose = ",
        r"<sum>.*\[0, 2\].*i64",
        r"fpto.i %a : bf16",
    ]
)
"""The forms at which the vendor's passes fail, although its verifier accepts them."""


def _is_valid(each):
    try:
        each.ops()
    except IRError:
        return False
    return True


@cache
def cases():
    """Valid ones that the vendor can lower."""
    kinds = _elementwise, _along_axes, _rearranging, _transfers
    made = [each for kind in kinds for element in ELEMENTS for each in kind(element)]
    made = [each for each in [*made, *_scalars()] if not re.search(_NOT_LOWERED, str(each))]
    share = 1 if IS_THOROUGH else 0.25
    return list(filter(_is_valid, random.Random(0).sample(made, int(share * len(made)))))
