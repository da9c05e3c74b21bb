import re

import pytest

from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.text import read_document


def expand(text):
    """Spells out `ub<8xf32>` and `h.load`, and gives `ins[%a, %b]` the types of its values."""
    text = re.sub(
        r"\b(gm|ub|cbuf|cc)<(\w+|[?\w]+x\w+)>", r"memref<\2, #hivm.address_space<\1>>", text
    )
    text = re.sub(r"\bh\.", "hivm.hir.", text)
    type = r"(memref<.*?>>|tensor<.*?>|\w+)"
    types = dict(re.findall(rf"(%\w+): {type}", text))
    types |= re.findall(rf"(?m)(%\w+) = .*(?::|to|->) {type}$", text)

    def typed(match):
        return f"{match[1]}({match[2]} : {', '.join(types[v] for v in match[2].split(', '))})"

    return re.sub(r"\b(ins|outs|tmps|temp_buffer|indices|mask|\w+_args)\[(.*?)\]", typed, text)


@pytest.fixture
def module():
    def read(text):
        root = read_document(Source("kernel.mlir", expand(text))).root
        verify(root)
        return root

    return read
