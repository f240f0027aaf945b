"""An op as one *step*: an unknown but fixed function of its inputs, whatever its regions do.

Two steps give the same terms if they have the same code, their inputs hold the same terms, and
the buffers that they write overlap their other buffers in the same way.
"""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import MemoryEffectKind

from xdsl_kernelgen.check.executor.attributes import argument_attributes, attribute_text
from xdsl_kernelgen.check.executor.elements import element_of, holds_vectors
from xdsl_kernelgen.check.executor.errors import locate
from xdsl_kernelgen.check.executor.memory import Buffer, DeclaredLayout
from xdsl_kernelgen.check.executor.program import FUNCTIONS, Program, has_body
from xdsl_kernelgen.check.executor.progress import check_deadline
from xdsl_kernelgen.check.executor.shapes import (
    DYNAMIC,
    MEMREF_TYPES,
    is_scalar_or_vector,
    ranked_shape,
)
from xdsl_kernelgen.check.executor.values import index
from xdsl_kernelgen.check.kernels import unknown
from xdsl_kernelgen.check.kernels.linalg import first_output
from xdsl_kernelgen.check.kernels.linalg_maps import STRUCTURED
from xdsl_kernelgen.check.kernels.memref import slicer
from xdsl_kernelgen.check.kernels.registry import ELEMENTWISE
from xdsl_kernelgen.check.proof.terms import NotProved
from xdsl_kernelgen.ir.walk import child_blocks, walk
from xdsl_kernelgen.opdefs.facts import dialect_of, has_trusted_effects


class Hazard(IntEnum):
    """What a step may do, besides giving results and writing its buffers."""

    NONE = 0
    FAULT = 1
    """It may fault, so AFTER may take it only if BEFORE does, and not before an earlier effect."""
    EFFECT = 2
    """It may print, fail an assertion, leak or never end, so both must take it in one order."""
    ANYTHING = 3
    """It is an effect during which all memory that unknown code can reach may be used."""


_READERS = ("affine.load", "memref.load", "memref.prefetch", "vector.transfer_read")
_WRITERS = ("affine.store", "linalg.softmax", "memref.store", "vector.transfer_write")
_ATOMICS = ("memref.atomic_rmw", "memref.generic_atomic_rmw")
_SIZES = ("memref.dim", "memref.rank")
_VIEWS = tuple(
    f"memref.{name}" for name in "cast collapse_shape expand_shape subview transpose".split()
)
_ALLOCATIONS = ("memref.alloc", "memref.alloca", "memref.get_global")
_KNOWN = {*_READERS, *_WRITERS, *_ATOMICS, *_SIZES, *_VIEWS, *STRUCTURED, "memref.copy"}
"""The ops that use their buffers only through the indices that are valid for them."""
_CONTROL = """affine.for affine.if affine.parallel memref.alloca_scope scf.execute_region scf.for
    scf.forall scf.forall.in_parallel scf.if scf.index_switch scf.parallel scf.reduce
    vector.mask""".split()
_PURE_DIALECTS = ("affine", "linalg", "ub", "vector")
"""Their ops have no effect, unless they have buffers or are listed here."""
_EFFECTS = ("cf.assert", "memref.alloc", "memref.dealloc", "scf.while", "vector.print")


@dataclass(frozen=True)
class Step:
    op: Operation
    code: bytes
    """A hash of the op, of its regions, and of the symbols that these name."""
    inputs: tuple[SSAValue, ...]
    """The operands, and then each use of an outside value in the regions."""
    users: tuple[tuple[Operation, int], ...]
    """For each input, the op and the operand that use it, perhaps through views in the regions."""
    reads: frozenset[int]
    """The positions of the buffers whose contents may matter."""
    writes: frozenset[int]
    """Those that it may write. They are among `reads`, since a part of each may stay as it was."""
    keeps: frozenset[int]
    """Those that it gives to unknown code, which may go on using them."""
    hazard: Hazard
    depends_on_layout: bool
    """Whether the strides and offsets of its buffers matter, and not only their contents."""


class _NamedCode(NamedTuple):
    """A symbol, with all that it names in turn."""

    code: bytes
    hazard: Hazard
    depends_on_layout: bool
    has_buffers: bool


def is_buffer(value: SSAValue) -> bool:
    return isinstance(value.type, MEMREF_TYPES)


def _has_buffers(op: Operation) -> bool:
    return any(map(is_buffer, (*op.operands, *op.results)))


class Steps:
    """Describes the ops of one program as steps."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._steps: dict[Operation, Step | NotProved] = {}
        self._symbols: dict[Operation, _NamedCode] = {}
        self._texts: dict[int, tuple[Attribute, str]] = {}

    def of(self, op: Operation) -> Step:
        """Raises `NotProved` if `op` does something to a buffer that a step cannot describe."""
        if op not in self._steps:
            check_deadline()
            try:
                self._steps[op] = self._describe(op)
            except NotProved as refusal:
                self._steps[op] = refusal
        step = self._steps[op]
        if isinstance(step, NotProved):
            raise NotProved(step.reason)
        return step

    def _describe(self, op: Operation) -> Step:
        ops = list(walk(op))
        for each in ops:
            _require_describable(each, is_outermost=each is op)
        symbols = [self._symbol(named) for each in ops for named in self._program.named_by(each)]
        depends_on_layout = any(map(_depends_on_layout, ops))
        depends_on_layout |= any(each.depends_on_layout for each in symbols)
        hazards = [self._hazard(each, is_outermost=each is op) for each in ops]
        has_unknown_region = any(
            each.regions and hazard is Hazard.ANYTHING and each.name not in _ATOMICS
            for each, hazard in zip(ops, hazards, strict=True)
        )
        has_buffers = any(map(_has_buffers, ops)) or any(each.has_buffers for each in symbols)
        if has_unknown_region and has_buffers:
            raise NotProved("an unknown op may run a region that uses buffers at any time")

        inside: set[SSAValue] = {result for each in ops for result in each.results}
        inside.update(arg for each in ops for block in child_blocks(each) for arg in block.args)
        # Each use counts as having its own views, so it does not matter which uses share one.
        views = {each for each in ops[1:] if each.name in _VIEWS and each.results[0].first_use}
        ops = [each for each in ops if each not in views]
        uses = [
            (value, (each, i))
            for each in ops
            for i, operand in enumerate(each.operands)
            for value in _through_views(operand, views)
            if value not in inside
        ]
        usages = [self._usage(*user) if is_buffer(value) else set() for value, user in uses]
        return Step(
            op,
            _hash([*self._code(ops, inside, depends_on_layout, views), *symbols]),
            tuple(value for value, _ in uses),
            tuple(user for _, user in uses),
            frozenset(at for at, usage in enumerate(usages) if usage),
            frozenset(at for at, usage in enumerate(usages) if "write" in usage),
            frozenset(at for at, usage in enumerate(usages) if "keep" in usage),
            max(hazards + [each.hazard for each in symbols]),
            depends_on_layout,
        )

    def _symbol(self, symbol: Operation) -> _NamedCode:
        if symbol not in self._symbols:
            ops = self._program.reachable_from([symbol])
            for op in ops:
                _require_describable(op, is_outermost=False)
            code = _hash(list(self._code(ops, None, with_layouts=True)))
            self._symbols[symbol] = _NamedCode(
                code,
                Hazard.NONE if symbol.name == "memref.global" else Hazard.EFFECT,
                any(map(_depends_on_layout, ops)),
                any(map(_has_buffers, ops)),
            )
        return self._symbols[symbol]

    def _code(
        self,
        ops: list[Operation],
        inside: set[SSAValue] | None,
        with_layouts: bool,
        views: Collection[Operation] = (),
    ) -> Iterator[object]:
        """All that the ops say, with numbers for the blocks and values that are `inside`.

        Each of `views` is spelt out where it is used, with the place where it is made.
        """
        numbers: dict[SSAValue | Block, int] = {}
        places = {op: place for place, op in enumerate(ops)}

        def name(part: SSAValue | Block) -> object:
            if isinstance(part, Block):
                return numbers.setdefault(part, len(numbers))
            type_ = part.type
            is_input = inside is not None and part not in inside
            number: object = None
            if isinstance(part.owner, Operation) and part.owner in views:
                number = [*spelt_out(part.owner)], places[_next_among(places, part.owner)]
            elif not is_input:
                number = numbers.setdefault(part, len(numbers))
            if with_layouts or not isinstance(type_, MemRefType):
                return number, self._text(type_)
            shape = None if is_input else type_.get_shape()
            return number, shape, self._text(type_.element_type), self._text(type_.memory_space)

        def spelt_out(op: Operation) -> Iterator[object]:
            attrs = sorted((op.attributes | op.properties).items())
            yield op.name, [(key, self._text(attr)) for key, attr in attrs]
            yield [name(each) for each in (*op.operands, *op.successors)]

        for op in ops:
            yield [*spelt_out(op)], [*map(name, op.results)]
            for region in op.regions:
                for block in region.blocks:
                    count = sum(each not in views for each in block.ops)
                    yield name(block), count, [*map(name, block.args)]
                yield "the end of a region"

    def _text(self, attr: Attribute) -> str:
        if id(attr) not in self._texts:
            self._texts[id(attr)] = attr, attribute_text(attr)
        return self._texts[id(attr)][1]

    def _external_callee(self, op: Operation) -> Operation | None:
        callees = self._program.named_by(op) if op.name == "func.call" else ()
        return next((each for each in callees if not has_body(each)), None)

    def _is_print(self, op: Operation) -> bool:
        callee = self._external_callee(op)
        return callee is not None and unknown.is_printing_function(callee)

    def _hazard(self, op: Operation, is_outermost: bool) -> Hazard:
        if op.name in _EFFECTS or op.successors or self._is_print(op):
            return Hazard.EFFECT
        if op.name in _ATOMICS:  # It may hand memory to another thread, or take it back.
            return Hazard.ANYTHING
        if op.name == "memref.get_global":
            (symbol,) = self._program.named_by(op)
            return Hazard.NONE if symbol.get_attr_or_prop("constant") else Hazard.ANYTHING
        if op.name in ELEMENTWISE:
            is_division = "div" in op.name or "rem" in op.name or op.name == "math.ipowi"
            has_no_shape = all(map(is_scalar_or_vector, (*op.operand_types, *op.result_types)))
            may_fault = is_division and not op.name.endswith("f")
            return Hazard.NONE if has_no_shape and not may_fault else Hazard.FAULT
        if op.name == "linalg.index" or (unknown.ends_block(op) and not is_outermost):
            return Hazard.NONE
        if op.name in STRUCTURED and is_outermost and not op.results:
            return Hazard.NONE  # Its own kernel checks the shapes and the bounds.
        if op.name in (*_KNOWN, *_CONTROL, "memref.alloca", "scf.condition"):
            return Hazard.FAULT
        if any(map(is_buffer, op.operands)):
            return Hazard.ANYTHING if _declared_effects(op) is None else Hazard.FAULT
        is_pure = has_trusted_effects(op.__class__) and unknown.is_pure(op)
        return Hazard.FAULT if is_pure or dialect_of(op) in _PURE_DIALECTS else Hazard.ANYTHING

    def _usage(self, user: Operation, position: int) -> set[str]:
        """Whether `user` may "read", "write" or "keep" this operand, itself or through a view."""
        if not is_buffer(user.operands[position]) or user.name in _SIZES:
            return set()
        if user.name in _VIEWS:
            uses = user.results[0].uses
            return {each for use in uses for each in self._usage(use.operation, use.index)}
        if user.name in STRUCTURED:
            is_written = position >= first_output(user)
        elif user.name in _KNOWN:
            is_source = user.name == "memref.copy" and position == 0
            is_written = not (is_source or user.name in _READERS)
        elif (declared := _declared_effects(user)) is not None:
            is_written = MemoryEffectKind.WRITE in declared[position]
        elif self._is_read_only(user, position):
            is_written = False
        else:
            return {"read", "write", "keep"}
        return {"read", "write"} if is_written else {"read"}

    def _is_read_only(self, call: Operation, position: int) -> bool:
        if (callee := self._external_callee(call)) is None:
            return False
        access = argument_attributes(callee, "bufferization.access").get(position)
        return self._is_print(call) or str(access) == '"read"'


def _through_views(value: SSAValue, views: Collection[Operation]) -> list[SSAValue]:
    """`value`, or all that it is made from if it is one of `views`."""
    if not isinstance(value.owner, Operation) or value.owner not in views:
        return [value]
    return [each for operand in value.owner.operands for each in _through_views(operand, views)]


def _next_among(ops: Collection[Operation], op: Operation) -> Operation:
    while op not in ops and op.next_op is not None:
        op = op.next_op
    return op


def _hash(code: list[object]) -> bytes:
    return hashlib.sha256(ascii(code).encode()).digest()


def _declared_effects(op: Operation) -> list[set[MemoryEffectKind]] | None:
    """What `op` does to each operand, if it says that it only reads and writes its buffers."""
    declared = unknown.effects_on_operands(op) if has_trusted_effects(op.__class__) else None
    if declared is None or op.regions:
        return None
    pairs = zip(op.operands, declared, strict=True)
    return None if any(kinds and not is_buffer(v) for v, kinds in pairs) else declared


def _require_describable(op: Operation, is_outermost: bool) -> None:
    """A step cannot free, store or return a buffer, depend on its address, or reach beyond it."""
    values = [value for value in (*op.operands, *op.results) if is_buffer(value)]
    arguments = [arg for block in child_blocks(op) for arg in block.args]
    if op.name in FUNCTIONS:
        is_describable = not argument_attributes(op, "llvm.align")
    elif not (values or any(map(is_buffer, arguments))):
        is_describable = True
    elif not all(element_of(value.type).is_number for value in values):
        is_describable = False
    elif op.name in _ALLOCATIONS:
        is_describable = not is_outermost
    elif op.name == "memref.dealloc":
        is_describable = getattr(op.operands[0].owner, "name", "") == "memref.alloc"
        is_describable &= not is_outermost and op.operands[0].owner.parent is op.parent
    elif op.name in _KNOWN:
        states_alignment = op.get_attr_or_prop("alignment") is not None
        is_describable = not (states_alignment or any(holds_vectors(v.type) for v in values))
    else:
        is_foreign = dialect_of(op) not in (*unknown.CORE_DIALECTS, "builtin", "gpu")
        passes_buffers_on = unknown.ends_block(op) or any(map(is_buffer, (*op.results, *arguments)))
        may_free = any(MemoryEffectKind.FREE in kinds for kinds in _declared_effects(op) or ())
        is_describable = is_foreign or op.name == "func.call"
        is_describable &= not (passes_buffers_on or may_free)
    if not is_describable:
        raise NotProved(f"the proof has no rule for {'it' if is_outermost else locate(op)}")


def _depends_on_layout(op: Operation) -> bool:
    """Whether `op` has a layout of its own, or is valid for only some layouts of its source."""
    if op.name in ("memref.alloc", "memref.alloca"):
        return DeclaredLayout.of(op.results[0].type).strides is not None
    if op.name != "memref.subview":
        return op.name in _VIEWS
    # Give each `?` a value that no type states, and see if the result still has its type.
    source, result = (DeclaredLayout.of(each[0].type) for each in (op.operands, op.results))
    shape = ranked_shape(op.operands[0].type)
    sizes = tuple(1_000_003 if size == DYNAMIC else size for size in shape)
    strides = source.strides_for(sizes, dict.fromkeys(source.dynamic_axes, 1_000_033))
    offset = 1_000_037 if source.offset is None else source.offset
    buffer = Buffer.scratch(element_of(op.operands[0].type), ())
    buffer = replace(buffer, sizes=sizes, strides=strides, offset=offset)
    view = slicer(op, op.results[0].type)(buffer, [index(1_000_039)] * len(op.operands))
    return bool(replace(view, problem="").checked_against(result).problem)
