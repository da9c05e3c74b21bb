"""Ops that compute indices, and what all ops that apply a map to values have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from pyrepro_opt.dialects.tensor.shapes import Folded
from pyrepro_opt.dialects.tensor.slicing import INDICES, expect_list, merged
from pyrepro_opt.ir.affine import AffineExpr, AffineMap, AffineSet, Literal
from pyrepro_opt.ir.attributes import UNIT, Attribute, Speller
from pyrepro_opt.ir.constants import FALSE, TRUE, IntegerAttr
from pyrepro_opt.ir.constraints import Like, Where
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.draft import Draft, Name
from pyrepro_opt.ir.effects import Index, known
from pyrepro_opt.ir.fields import Operand, Operands, Property, Result, Results
from pyrepro_opt.ir.formulas import N, Terms
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Attr, Kind
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import DYNAMIC, INDEX, VectorType
from pyrepro_opt.text import Directive, Printer

MAP = Attr(AffineMap, "an affine map")
INDEX_LIKE = Where(
    "an index or a vector of them",
    lambda type: type is INDEX or (isinstance(type, VectorType) and type.element is INDEX),
)


def expect_inputs(op: Op, map: AffineMap | AffineSet, operands: Sequence[Value]) -> None:
    if (wanted := map.dims + map.symbols) != len(operands):
        raise op.error(f"needs {counted(wanted, 'operand')} for {map}, but has {len(operands)}")


def with_constants(map: AffineMap, operands: Sequence[Value]) -> list[AffineExpr]:
    """The map's results, with a number in place of each operand that is a constant."""
    inputs = [
        variable if (number := value.constant_int) is None else Literal(number)
        for variable, value in zip(map.inputs, operands, strict=True)
    ]
    return [each.substitute(inputs[: map.dims], inputs[map.dims :]) for each in map.results]


def plain_results(map: AffineMap, operands: Sequence[Value]) -> list[Index | None]:
    """Each result that comes to a number or to one of the operands."""
    inputs: dict[AffineExpr, Value] = dict(zip(map.inputs, operands, strict=True))
    results = with_constants(map, operands)
    return [each.value if isinstance(each, Literal) else inputs.get(each) for each in results]


def _folded(*items: Index) -> Folded:
    return [IntegerAttr(item, INDEX) if isinstance(item, int) else item for item in items]


class Application(Directive, name="affine.application"):
    """`#map(%i)[%n]`, for the fields: map or set, operands."""

    grammar = "ATTRIBUTE `(` VALUE,* `)` (`[` VALUE,* `]`)?"

    def read(
        self, draft: Draft, map: Attribute, dims: list[Name], symbols: list[Name] | None
    ) -> None:
        field, operands = self.fields
        if not (isinstance(map, AffineMap | AffineSet) and field.kind.accepts(map)):
            raise ValueError(f"needs {field.kind.description}, not {map}")
        self.check_counts(map, len(dims), len(symbols or ()))
        draft.set(field, map)
        draft.add_values(operands.name, [*dims, *(symbols or ())])

    def check_counts(self, map: AffineMap | AffineSet, dims: int, symbols: int) -> None:
        if (dims, symbols) != (map.dims, map.symbols):
            wanted = f"{counted(map.dims, 'dimension')} and {counted(map.symbols, 'symbol')}"
            raise ValueError(f"needs {wanted}, but has {dims} and {symbols}")

    def show(self, op: Op, out: Printer) -> str:
        map, operands = self.fields[0].get(op), self.fields[1].get(op)
        symbols = f"[{out.values(operands[map.dims :])}]" if map.symbols else ""
        return f"{out.show(map)}({out.values(operands[: map.dims])}){symbols}"


class LooseApplication(Application, name="affine.loose-application"):
    """The same, where it does not matter in which brackets an operand stands."""

    def check_counts(self, map: AffineMap | AffineSet, dims: int, symbols: int) -> None:
        """The verifier counts them all together."""


class AppliesMap(Op):
    map = Property(MAP)
    inputs = Operands(INDEX)
    result = Result(INDEX)

    is_pure = True
    is_least: ClassVar[bool] = True
    """Which of several results it gives."""

    def verify(self) -> None:
        expect_inputs(self, self.map, self.inputs)
        if not self.map.results:
            raise self.error("needs a map that has a result")

    def fold(self) -> Folded:
        only, *others = plain_results(self.map, self.inputs)
        return None if others or only is None else _folded(only)

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        results = self.map.evaluate([terms.of(each) for each in self.inputs])
        extreme = terms.minimum if self.is_least else terms.maximum
        return extreme(*[terms.of(0) + each for each in results])


class Apply(AppliesMap, name="affine.apply"):
    """The one result of a map."""

    syntax = "affine.application($map, $inputs) attr-dict"

    def verify(self) -> None:
        super().verify()
        if len(self.map.results) > 1:
            raise self.error(f"needs a map with one result, not {len(self.map.results)}")


class Extreme(AppliesMap):
    syntax = "affine.loose-application($map, $inputs) attr-dict"

    def pick(self, results: Sequence[int]) -> int:
        return min(results) if self.is_least else max(results)

    def fold(self) -> Folded:
        results = plain_results(self.map, self.inputs)
        numbers = [each for each in results if isinstance(each, int)]
        return _folded(self.pick(numbers)) if numbers == results else super().fold()


class Min(Extreme, name="affine.min"):
    """The least result of a map."""


class Max(Extreme, name="affine.max"):
    """The greatest result of a map."""

    is_least = False


class MixedRadix(Op):
    """Converts between one index and its digits. The basis need not bound the first digit."""

    dynamic_basis: Operands
    multi_index: Operands | Results
    static_basis = Property(INDICES)

    is_pure = True

    @property
    def radices(self) -> tuple[Index, ...]:
        """The basis of each digit but the first."""
        basis = merged(self.static_basis, self.dynamic_basis)
        return basis[len(basis) - len(self.multi_index) + 1 :]

    def constant_radices(self) -> list[int] | None:
        numbers = [number for number in map(known, self.radices) if number and number > 0]
        return numbers if len(numbers) == len(self.radices) else None

    def verify(self) -> None:
        expect_list(self, "basis elements", self.static_basis, self.dynamic_basis)
        count = len(self.static_basis)
        if not self.multi_index or len(self.multi_index) - count not in (0, 1):
            raise self.error(f"needs {count} or {count + 1} indices for its basis, and at least 1")


def delinearized(index: Any, radices: Sequence[Any]) -> list[Any]:
    """The digits of an int, or of an array of them."""
    digits = []
    for radix in reversed(radices):
        index, digit = index // radix, index % radix
        digits.append(digit)
    return [index, *reversed(digits)]


def linearized(digits: Sequence[Any], radices: Sequence[Any]) -> Any:
    index = digits[0]
    for digit, radix in zip(digits[1:], radices, strict=True):
        index = index * radix + digit
    return index


class DelinearizeIndex(MixedRadix, name="affine.delinearize_index"):
    """Splits an index into its digits in a basis."""

    linear_index = Operand(INDEX_LIKE)
    dynamic_basis = Operands(INDEX)
    static_basis = Property(INDICES, only="newer")
    multi_index = Results(Like("linear_index"))

    syntax = (
        "$linear_index `into` tensor.mixed_in_parens($dynamic_basis, $static_basis)"
        " attr-dict `:` type($multi_index)"
    )

    @classmethod
    def complete(cls, draft: Draft) -> None:
        draft.add_types("linear_index", draft.types["multi_index"][:1] or [INDEX])

    def verify(self) -> None:
        if self.static_basis is None:  # The older version of MLIR has values only.
            self.static_basis = (DYNAMIC,) * len(self.dynamic_basis)
        super().verify()
        if any(DYNAMIC < number <= 0 for number in self.static_basis):
            raise self.error("needs a basis of positive numbers")

    def fold(self) -> Folded:
        if len(self.multi_index) == 1:
            return [self.linear_index]
        index, radices = self.linear_index.constant_int, self.constant_radices()
        return None if index is None or radices is None else _folded(*delinearized(index, radices))

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        digits: list[N] = delinearized(terms.of(self.linear_index), [*map(terms.of, self.radices)])
        return digits[value.index]


class _Flag(Kind[bool]):
    """A flag that the generic form shows as unit when it is set, and else as false."""

    description = "a unit attribute, true or false"
    grammar = "'disjoint'"

    def accepts(self, attribute: Attribute) -> bool:
        return attribute in (UNIT, TRUE, FALSE)

    def decode(self, attribute: Attribute) -> bool:
        return attribute is not FALSE

    def encode(self, value: bool) -> Attribute:
        return UNIT if value else FALSE

    def show(self, value: bool, out: Speller) -> str:
        return "disjoint"


class LinearizeIndex(MixedRadix, name="affine.linearize_index"):
    """Joins digits in a basis into one index. `disjoint` promises that each is in range."""

    multi_index = Operands(Like("linear_index"))
    dynamic_basis = Operands(INDEX)
    disjoint = Property(_Flag(), default=False)
    linear_index = Result(INDEX_LIKE)

    syntax = (
        "($disjoint^)? ` ` `[` $multi_index `]` `by`"
        " tensor.mixed_in_parens($dynamic_basis, $static_basis) attr-dict `:` type($linear_index)"
    )

    def fold(self) -> Folded:
        if len(self.multi_index) == 1:
            return self.multi_index
        digits, radices = [each.constant_int for each in self.multi_index], self.constant_radices()
        return None if None in digits or radices is None else _folded(linearized(digits, radices))

    def integer_formula(self, value: Value, terms: Terms[N]) -> N:
        index: N = linearized([*map(terms.of, self.multi_index)], [*map(terms.of, self.radices)])
        return index
