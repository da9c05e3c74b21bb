"""What an op may use to say which integer it computes, in its `integer_formula`.

A formula is worked out on integers without a width, which may be unknown. The analysis that asks
for it then keeps what fits the result's type.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, Self, TypeVar

if TYPE_CHECKING:
    from pyrepro_opt.ir.graph import Value
    from pyrepro_opt.ir.op import Op


class Term(Protocol):
    """An integer without a width. `//` and `%` round down."""

    constant: int | None

    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...
    @property
    def divisor(self) -> int: ...
    def __add__(self, other: Self | int) -> Self: ...
    def __sub__(self, other: Self | int) -> Self: ...
    def __rsub__(self, other: int) -> Self: ...
    def __mul__(self, other: Self | int) -> Self: ...
    def __floordiv__(self, other: Self | int) -> Self: ...
    def __mod__(self, other: Self | int) -> Self: ...
    def __neg__(self) -> Self: ...
    def ceildiv(self, other: Self | int) -> Self: ...


N = TypeVar("N", bound=Term)


class Terms(Protocol[N]):
    def of(self, value: Value | int, /) -> N:
        """What it holds, read as signed. An `i1` is 0 or 1."""

    def signed(self, value: Value, /) -> N:
        """As `of`, but a true `i1` is -1."""

    def unsigned(self, value: Value, /) -> N: ...

    def truncated(self, term: N, result: Value, /) -> N:
        """The bits that fit the result, for an op that drops the others on purpose."""

    def minimum(self, *terms: N) -> N: ...
    def maximum(self, *terms: N) -> N: ...

    def at_least(self, a: N | int, b: N | int, /) -> N:
        """1 where `a >= b`, and else 0."""

    def equal(self, a: N | int, b: N | int, /) -> N: ...
    def choose(self, condition: N, yes: N, no: N, /) -> N: ...

    def dimension(self, result: Value, /) -> N:
        """An unknown size of a buffer that exists."""

    def assuming(
        self, value: Value, result: Value, low: int, high: int | None, divisor: int, /
    ) -> N:
        """The value, of which this is promised when it is read as unsigned."""

    def iteration(self, loop: Op, /) -> N:
        """The number of the loop's running iteration, from 0."""
