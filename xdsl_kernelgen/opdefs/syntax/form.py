"""A template that both reads and writes the custom syntax of an op."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import OpDef
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import PyRDLOpDefinitionError, VerifyException

from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array
from xdsl_kernelgen.ir.checks import require
from xdsl_kernelgen.ir.edits import OpT, build, operands_of
from xdsl_kernelgen.ir.tokens import note_newer_syntax
from xdsl_kernelgen.opdefs.syntax import directives
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.directives import Directive
from xdsl_kernelgen.opdefs.syntax.parts import Group, Parts, View
from xdsl_kernelgen.opdefs.syntax.properties import OF_PROPERTY

_FIRST_OPERAND = re.compile(r"(?:\$attrs|\[\?| )*\$(\w+)")
_PLACEHOLDER = re.compile(r"(\[\?|\?\]|\$\w+(?:\.\w+)?)")


class Form(Syntax):
    """The text that follows an op's name, written as it is printed, with placeholders.

        Form(" $memref[$indices]$attrs : $memref.type",
             "memref=memref *indices:index", "result:element(memref)", "nontemporal")

    In a row, `operands` and `results` declare groups (see `parts.Group`), and `successors` says
    how many the op has, with `None` for any number. On an IRDL class, the groups come from the
    class, and `implied_types` gives the types that follow from others, such as
    `"value:element(result)"`. `properties` names those that are spelt inside the attribute
    dictionary. The placeholders are:

    - `$group` is the operands of a group; see `directives.OF_GROUP` for `$group.type` and more.
    - `$name` is a property; see `properties.OF_PROPERTY` for `$name.flag` and more.
    - `$attrs` is the attribute dictionary, and `$attributes` is the same after that keyword.
    - `$signature` is the function type of the groups whose types are not declared.
    - `$body` is the only region.
    - `$name` is the directive that was passed under that keyword, if one was.
    - `[? ... ?]` is printed only if something in it is there, and read only if its head is.

    Several variadic operand groups are told apart by `operandSegmentSizes`.
    """

    def __init__(
        self,
        template: str,
        operands: str = "",
        results: str = "",
        properties: str = "",
        *,
        successors: int | None = 0,
        implied_types: str = "",
        defaults: Mapping[str, Attribute] = {},
        **custom: Directive,
    ) -> None:
        self._template, self._declared, self._custom = template, (operands, results), custom
        self._in_dictionary = frozenset(properties.split())
        self._successors = successors
        self._implied_types, self.defaults = implied_types, defaults
        self._slices: dict[tuple[int, ...], tuple[tuple[str, slice], ...]] = {}

    def bind(self, definition: OpDef) -> None:
        if any(self._declared):
            raise PyRDLOpDefinitionError(f"the template of '{definition.name}' repeats its class")
        implied = dict(entry.split(":") for entry in self._implied_types.split())
        self.operands = [Group.of_irdl(n, d, implied.get(n, "")) for n, d in definition.operands]
        self.results = [Group.of_irdl(n, d, implied.get(n, "")) for n, d in definition.results]

    @cached_property
    def operands(self) -> list[Group]:
        return [*map(Group.declared, self._declared[0].split())]

    @cached_property
    def results(self) -> list[Group]:
        return [*map(Group.declared, self._declared[1].split())]

    @cached_property
    def segmented(self) -> bool:
        return sum(bool(group.arity) for group in self.operands) > 1

    @cached_property
    def _regions(self) -> int | None:
        counts = [directive.regions for directive in self._directives]
        return None if None in counts else sum(filter(None, counts))

    @cached_property
    def _constrained(self) -> list[Group]:
        return [g for g in (*self.operands, *self.results) if g.fixed or g.source or g.kind]

    @cached_property
    def _directives(self) -> list[Directive]:
        try:
            self._require_groups()
            return self._compile()
        except (LookupError, ValueError) as error:
            message = f"the template '{self._template}' has a mistake: {error}"
            raise PyRDLOpDefinitionError(message) from error

    def _require_groups(self) -> None:
        groups = {group.name: group for group in (*self.operands, *self.results)}
        placeholders = set(_PLACEHOLDER.findall(self._template))
        for group in groups.values():
            if group.source and group.source not in groups:
                raise ValueError(f"there is no group '{group.source}'")
            typed = ("$signature", f"${group.name}.type", f"${group.name}.arrow")
            if not (self._custom or group.fixed or group.source) and placeholders.isdisjoint(typed):
                raise ValueError(f"it leaves out the type of '{group.name}'")
        for group in self.operands:
            if not self._custom and placeholders.isdisjoint(
                (f"${group.name}", f"${group.name}.mixed")
            ):
                raise ValueError(f"it leaves out the operand '{group.name}'")

    def _compile(self) -> list[Directive]:
        if self._template.count("[?") != self._template.count("?]"):
            raise ValueError("its '[?' and '?]' do not pair up")
        levels: list[list[Directive]] = [[]]
        for piece in filter(None, _PLACEHOLDER.split(self._template)):
            if piece == "[?":
                levels.append([])
            elif piece == "?]":
                if not (members := levels.pop()):
                    raise ValueError("its '[? ?]' is empty")
                levels[-1].append(directives.OptionalGroup(members))
            else:
                levels[-1].append(self._directive(piece))
        return levels[0]

    def _directive(self, piece: str) -> Directive:
        if not piece.startswith("$"):
            return directives.Text(piece)
        name, _, style = piece[1:].partition(".")
        if name in self._custom and not style:
            return self._custom[name]
        if name in ("attrs", "attributes"):
            return directives.Attributes(keyword=name == "attributes")
        if name == "body":
            return directives.Body()
        if name == "signature":
            inputs = [group for group in self.operands if not group.fixed]
            return directives.Signature(inputs, [g for g in self.results if not g.fixed])
        for group in (*self.operands, *self.results):
            if group.name == name:
                return directives.OF_GROUP[style](group)
        return OF_PROPERTY[style](name)

    @cached_property
    def _spelt(self) -> frozenset[str]:
        """The properties that the template writes outside the attribute dictionary."""
        names = [name for directive in self._directives for name in directive.properties]
        return frozenset([*names, SEGMENTS, "operand_segment_sizes"] if self.segmented else names)

    @cached_property
    def inherent(self) -> frozenset[str]:  # type: ignore[override]
        return self._spelt | self._in_dictionary

    @cached_property
    def in_dictionary(self) -> frozenset[str]:  # type: ignore[override]
        return self._in_dictionary - self._spelt

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start, parts = parser.pos, Parts()
        for directive in self._directives:
            directive.parse(parser, parts)
        properties, attributes = {**self.defaults, **parts.properties}, parts.attributes
        for name in [name for name in attributes if name in self.inherent]:
            properties[name] = attributes.pop(name)
        operands: list[SSAValue] = []
        for group in self.operands:
            names = parts.operands.get(group.name, ())
            types = self._types(group, parts, len(names))
            if len(types) != len(names):
                parser.raise_error(f"expected {len(names)} types, but got {len(types)}", start)
            operands += map(parser.resolve_operand, names, types)
        if self.segmented:
            sizes = tuple(len(parts.operands.get(group.name, ())) for group in self.operands)
            properties[SEGMENTS] = int_array(sizes, 32)
        results = [t for g in self.results for t in self._types(g, parts, 0 if g.arity else 1)]
        op = build(cls, operands, results, properties, attributes, parts.regions, parts.successors)
        if parts.is_newer:
            note_newer_syntax(parser, op)
        return op

    @staticmethod
    def _types(group: Group, parts: Parts, count: int) -> Sequence[Attribute]:
        """The types of `group` that were read, or else those that its declaration implies."""
        if (types := parts.types.get(group.name)) is not None:
            return types
        if group.fixed is not None:
            return [group.fixed] * count
        sources = [*map(group.derive, parts.types.get(group.source, ()))]
        if len(sources) == 1 or count == 0:
            return sources * count
        return sources

    def operand_sizes(self, op: Operation) -> Sequence[int]:
        """How many operands each group has."""
        if not self.segmented:
            return _spread(self.operands, len(op.operands))
        sizes = op.get_attr_or_prop(SEGMENTS) or op.get_attr_or_prop("operand_segment_sizes")
        if sizes is None or type(sizes) is not DenseArrayBase:
            raise VerifyException(f"requires attribute '{SEGMENTS}'")
        return array_ints(sizes)

    def view(self, op: Operation) -> View:
        """`op`, split into this form's groups."""
        operands = operands_of(op)
        sizes = self.operand_sizes(op) if self._sizes_vary else ()
        key = (len(operands), len(op.results), *sizes)
        if (slices := self._slices.get(key)) is None:
            slices = self._slices[key] = (
                *_split(self.operands, self.operand_sizes(op), 0, key[0], "operands"),
                *_split(self.results, _spread(self.results, key[1]), key[0], key[1], "results"),
            )
        values = (*operands, *op.results)
        return View(op, {name: values[where] for name, where in slices})

    def parts(self, op: Operation) -> Mapping[str, Sequence[SSAValue]]:
        return self.view(op).groups

    @cached_property
    def _sizes_vary(self) -> bool:
        """Whether the sizes of the groups depend on more than the number of operands."""
        return self.segmented or type(self).operand_sizes is not Form.operand_sizes

    def _checked_view(self, op: Operation) -> View:
        """`op` split into its groups, after a check of their sizes and types."""
        if self._regions is not None and len(op.regions) != self._regions:
            raise VerifyException(f"needs {self._regions} regions")
        if self._successors is not None and len(op.successor_uses) != self._successors:
            raise VerifyException(f"needs {self._successors} successors")
        view = self.view(op)
        for group in self._constrained:
            expected = group.fixed
            if group.source and (sources := view[group.source]):
                expected = group.derive(sources[0].type)
            for value in view[group.name]:
                typ = value.type
                if group.kind:
                    group.check_kind(typ)
                if expected is not None and typ is not expected and typ != expected:
                    raise VerifyException(f"needs '{group.name}' to be {expected}, not {typ}")
        return view

    def check(self, op: Operation) -> None:
        view = self._checked_view(op)
        for directive in self._checking:
            directive.check(view)

    @cached_property
    def _checking(self) -> list[Directive]:
        return [d for d in self._directives if type(d).check is not Directive.check]

    def print(self, printer: Printer, op: Operation) -> None:
        view = self._checked_view(op)
        if op.properties or op.attributes:
            require(self.inherent.issuperset(op.properties), "has an unknown property")
            require(op.properties.keys().isdisjoint(op.attributes), "has an attribute twice")
            everything = {**op.properties, **op.attributes}
            view.extra = {key: a for key, a in everything.items() if key not in self._spelt}
            require(not view.extra or self._has_dictionary, "has no place for its attributes")
        if self._may_swallow_result and not op.operands and not self._shows_more(view):
            following = op.next_op
            require(not (following and following.results), "would be read with the next result")
        for directive in self._directives:
            directive.print(printer, view)

    @cached_property
    def _may_swallow_result(self) -> bool:
        """Whether MLIR looks for an operand right after the name, where there need be none."""
        first = _FIRST_OPERAND.match(self._template)
        return first is not None and any(g.arity and g.name == first[1] for g in self.operands)

    def _shows_more(self, view: View) -> bool:
        """Whether anything follows the op's name."""
        for directive in self._directives:
            if isinstance(directive, directives.Text) and directive.words:
                return True
            if directive.present(view):
                return True
        return bool(view.extra)

    @cached_property
    def _has_dictionary(self) -> bool:
        """A form with a `Custom` directive is trusted to print `view.extra`."""
        return "$attr" in self._template or directives.Custom in map(type, self._directives)


class AttributeForm(Form):
    """The form of an op whose dialect predates properties, and so has attributes in their place."""

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        op = super().parse(parser, cls)
        op.attributes, op.properties = op.properties | op.attributes, {}
        return op


def _spread(groups: Sequence[Group], total: int) -> list[int]:
    """Sizes for `groups`, where the first variadic one takes what the others leave."""
    sizes = [0 if group.arity else 1 for group in groups]
    for i, group in enumerate(groups):
        if group.arity:
            sizes[i] = total - sum(sizes)
            break
    return sizes


def _split(
    groups: Sequence[Group], sizes: Sequence[int], start: int, total: int, what: str
) -> Iterator[tuple[str, slice]]:
    """The position of each group in a list that has the operands and then the results."""
    require(len(groups) == len(sizes) and sum(sizes) == total, f"has the wrong number of {what}")
    for group, size in zip(groups, sizes, strict=True):
        fits = size == 1 or (size >= 0 and group.arity == "*") or (size == 0 and group.arity == "?")
        require(fits, f"has the wrong number of {what}")
        yield group.name, slice(start, start + size)
        start += size


def yield_form(group: str) -> Form:
    """The form of a terminator, `%a, %b : i32, f32`, whose operands are called `group`."""
    return Form(f"$attrs[? ${group} : ${group}.type?]", f"*{group}")


YIELD_FORM = yield_form("arguments")
SLICE = "$offsets.mixed $sizes.mixed $strides.mixed"
SLICE_OPERANDS = "*offsets:index *sizes:index *strides:index"
