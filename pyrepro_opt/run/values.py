"""Arrays as text, in iree-run-module's spelling."""

from __future__ import annotations

from pyrepro_opt.run.calling import Array, describe

_MOST_SHOWN = 1024


def show_array(array: Array) -> str:
    """`2x2xi32=[1 2][3 4]`, cut short after 1024 elements."""
    array = array.view("u1") if array.dtype == "V1" else array
    numbers = array.flat[:_MOST_SHOWN].tolist()
    items = [str(int(n)) if isinstance(n, int) else f"{n:G}" for n in numbers]
    separator = " "
    for size in reversed(array.shape[1:]) if items else ():
        items = [f"[{separator.join(items[i : i + size])}]" for i in range(0, len(items), size)]
        separator = ""
    return f"{describe(array)}={separator.join(items)}{'...' * (array.size > _MOST_SHOWN)}"
