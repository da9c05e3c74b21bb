"""What an op does besides computing results: the one model of hazards.

An op yields its effects in the order in which they happen. The passes, the linter and the runner
all read these, and none keeps a table of its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from pyrepro_opt.ir.attributes import Attribute, SymbolRef
from pyrepro_opt.ir.tuples import NamedTuple

if TYPE_CHECKING:
    from pyrepro_opt.ir.graph import Value

Index: TypeAlias = "Value | int"

HOST = "host"
Queue: TypeAlias = str | Attribute | None
"""Where an effect happens: `HOST`, a pipe's name or a device's affinity.

None is wherever the enclosing region runs, or the default device.
"""


class Bytes(NamedTuple):
    """A range of a resource or buffer. Without a length it runs to the end."""

    offset: Index = 0
    length: Index | None = None


class Elements(NamedTuple):
    """A strided box of a memref or a bound tensor, in its own indices."""

    offsets: tuple[Index, ...]
    sizes: tuple[Index, ...]
    strides: tuple[Index, ...]


class StridedElements(NamedTuple):
    """Elements counted from the start of a memref's allocation, whatever the memref covers."""

    offset: Index
    sizes: tuple[Index, ...]
    strides: tuple[Index, ...]


class Somewhere(NamedTuple):
    """Elements of a memref's allocation, whatever the memref covers, that only a run knows."""

    def __bool__(self) -> bool:
        """An empty tuple is false, and would pass for no part at all."""
        return True


Part: TypeAlias = Bytes | Elements | StridedElements | Somewhere | None
"""Some of a buffer. None is all that the value covers."""


class Flag(NamedTuple):
    """An event from one pipe to another. A negative id stands for no event at all."""

    source: str
    target: str
    id: Index


class Read(NamedTuple):
    """Reads at most `part` of a buffer, or a global."""

    buffer: Value | SymbolRef
    part: Part = None
    on: Queue = None


class Write(NamedTuple):
    """Writes at most `part` of a buffer, or a global."""

    buffer: Value | SymbolRef
    part: Part = None
    on: Queue = None


class AtomicWrite(Write):
    """A write that combines with what is there, so that two of them need no order."""

    __slots__ = ()


class Allocate(NamedTuple):
    """`buffer` is fresh memory: of `size` bytes, or as large as its type says."""

    buffer: Value
    size: Index | None = None
    on: Queue = None


class Place(NamedTuple):
    """`buffer` names the bytes at an address of its memory space. In a loop it takes turns
    among several addresses."""

    buffer: Value
    addresses: tuple[Index, ...]


class Free(NamedTuple):
    buffer: Value
    on: Queue = None


class View(NamedTuple):
    """`result` names memory of `source`: a subview, a cast, a tied result. Nothing is touched."""

    result: Value
    source: Value
    part: Part = None


class Wait(NamedTuple):
    """What follows on the queue comes after a timepoint, a fence or a flag."""

    event: Value | Flag
    on: Queue = None


class Signal(NamedTuple):
    """The event is reached once all that the op waited for, and all that it did, is complete.

    A flag also stands for all earlier work of its source pipe.
    """

    event: Value | Flag
    on: Queue = None


class Barrier(NamedTuple):
    """Later work of the queue comes after all of its earlier work."""

    on: Queue = None


class SignalPeers(NamedTuple):
    """Raises a flag on other cores, once all earlier work of the pipe is complete.

    `peers` is `HALVES`, `SUB_BLOCKS`, `SAME_KIND` or `ALL_CORES` of dialects/hivm/machine.py.
    """

    id: Index
    peers: str
    on: Queue = None


class WaitPeers(NamedTuple):
    """What follows on the pipe comes after the signals that raised this core's flag."""

    id: Index
    on: Queue = None


class Observable(NamedTuple):
    """It touches no buffer, but must stay and keep its order: an assertion, a trace."""


class Unknown(NamedTuple):
    """It may do anything to all that it names. Unknown is never safe."""


Effect: TypeAlias = (
    Read
    | Write
    | Allocate
    | Place
    | Free
    | View
    | Wait
    | Signal
    | Barrier
    | SignalPeers
    | WaitPeers
    | Observable
    | Unknown
)


def view_of(value: Value) -> View | None:
    """What its op says that it is a view of."""
    effects = value.op.effects() if value.op else ()
    return next((e for e in effects if isinstance(e, View) and e.result is value), None)


def known(index: Index | None) -> int | None:
    """Its value, if that is a constant."""
    return index if index is None or isinstance(index, int) else index.constant_int
