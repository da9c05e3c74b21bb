import re

import pytest

from pyrepro_opt import IRError, parse
from pyrepro_opt.ir import registry
from pyrepro_opt.text.misnomers import MISNOMERS

USES = {
    "op": ["NAME", '"NAME"() : () -> ()', "%0 = NAME %1 : i32"],
    "type": ["func.func private @f(NAME)", '%0 = "util.null"() : () -> NAME'],
    "memory type": ["hal.memory_type<NAME> : i32", 'hal.memory_type<"Optimal|NAME"> : i32'],
    "buffer usage": ["hal.buffer_usage<NAME> : i32", 'hal.buffer_usage<"NAME|Mapping"> : i32'],
    "execution stage": [
        "hal.command_buffer.execution_barrier<%c : !hal.command_buffer>"
        ' source(NAME) target(Host) flags("None")'
    ],
    "flag": [
        "hal.memory_type<NAME> : i32",
        'hal.fence.create device(%d : !hal.device) flags("NAME") : !hal.fence',
    ],
}
each_row = pytest.mark.parametrize("row", MISNOMERS, ids=lambda row: row.names)


@each_row
def test_the_error_says_what_to_write(row):
    for name in row.names.replace("*", "reduce").split():
        for use in USES[row.noun]:
            with pytest.raises(IRError, match=re.escape(f"'{name}'; {row.advice}")):
                parse(use.replace("NAME", name))


@each_row
def test_the_advice_names_what_exists(row):
    for name in re.findall(r"'([#!]?\w+\.[\w.]+)'", row.advice):
        assert registry.lookup(name), name


def test_a_word_is_wrong_only_in_its_own_set():
    with pytest.raises(IRError) as raised:
        parse("hal.memory_type<Storage> : i32")
    assert "DispatchStorage" not in str(raised.value)
