"""TensorFlow's regions of ops that are placed on a device together."""

from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    attr_def,
    opt_attr_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from xdsl_kernelgen.ir.attributes import SEGMENTS, array_ints, int_array, int_attr
from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types, yielded
from xdsl_kernelgen.ir.edits import OpT, build
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.ir.walk import final_types
from xdsl_kernelgen.opdefs.base import Terminator, op_definition
from xdsl_kernelgen.opdefs.row import Row, TableDialect
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.base import Syntax
from xdsl_kernelgen.opdefs.syntax.form import Form
from xdsl_kernelgen.opdefs.syntax.functions import callee_type
from xdsl_kernelgen.opdefs.traits.checks import UsesSymbols, VerifiedByTypes
from xdsl_kernelgen.opdefs.traits.effects import STATEFUL, calls

_SEGMENT_NAMES = (SEGMENTS, "operand_segment_sizes")
_MAX_REPLICAS = 1 << 20


@op_definition
class ReturnOp(Terminator):
    """Ends a region of this dialect: `tf_device.return %x : tensor<i32>`."""

    name = "tf_device.return"

    traits = traits_def(VerifiedByTypes())

    assembly_format = "attr-dict ($values^ `:` type($values))?"


class _ReturnsFromRegions(IRDLOperation):
    """The base of the ops whose results are what their regions return."""

    outputs = var_result_def()

    traits = traits_def(*STATEFUL)

    def verify_(self) -> None:
        """Types are not compared, since shape inference may refine one side only."""
        require(self.regions, "needs at least one region")
        count = sum(len(yielded(region, ReturnOp.name, 0)) for region in self.regions)
        require(count == len(self.results), f"has {len(self.results)} results but returns {count}")


@op_definition
class ClusterOp(_ReturnsFromRegions):
    """Ops that are compiled as one unit, and may use outer values: `"tf_device.cluster"() ({})`."""

    name = "tf_device.cluster"

    body = region_def("single_block")

    def __init__(self, body: Region) -> None:
        super().__init__(result_types=[final_types(body)], regions=[body])


@op_definition
class LaunchOp(_ReturnsFromRegions):
    """Ops that run on one named device: `"tf_device.launch"() ({...}) {device = "CPU:0"}`."""

    name = "tf_device.launch"

    device = attr_def(StringAttr)
    body = region_def("single_block")

    def __init__(self, device: str, body: Region) -> None:
        attributes = {"device": StringAttr(device)}
        super().__init__(result_types=[final_types(body)], attributes=attributes, regions=[body])


@op_definition
class ParallelExecuteOp(_ReturnsFromRegions):
    """Regions that run at the same time: `"tf_device.parallel_execute"() ({...}, {...})`."""

    name = "tf_device.parallel_execute"

    bodies = var_region_def("single_block")

    def __init__(self, *regions: Region) -> None:
        types = [typ for region in regions for typ in final_types(region)]
        super().__init__(result_types=[types], regions=[regions])


def _replication(op: Operation) -> tuple[int, int]:
    """The number of replicas, and how many of the region's arguments differ between them."""
    count = int_attr(op, "n") or 0
    require(count >= 2, "requires attribute 'n', of at least 2")
    require(len(op.regions) == 1, "has one region")
    arguments = len(helpers.entry_block(op.regions[0]).args)
    replicated, rest = divmod(len(op.operands) - arguments, count - 1)
    require(
        not rest and 0 <= replicated <= arguments,
        f"needs {count} operands for each replicated argument, and one for each packed one",
    )
    return count, replicated


class _ReplicateSyntax(Syntax):
    """`([%a, %b] as %replicated: type, %c as %packed: type) {n = 2 : i32} { ... }`."""

    inherent = frozenset(("n", "devices", *_SEGMENT_NAMES))

    def parse(self, parser: Parser, cls: type[OpT]) -> OpT:
        start = parser.pos
        replicated: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []
        packed: list[tuple[list[UnresolvedOperand], Parser.Argument]] = []

        def parse_input() -> None:
            if peek(parser) == "[":
                inputs, names = replicated, helpers.parse_operands_in(parser, "[]")
            else:
                inputs, names = packed, [parser.parse_unresolved_operand()]
            parser.parse_keyword("as")
            inputs.append((names, helpers.parse_argument(parser)))

        parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_input)
        attributes = parser.parse_optional_attr_dict()
        n = attributes.get("n")
        count = n.value.data if isinstance(n, IntegerAttr) else 0
        if not 2 <= count <= _MAX_REPLICAS:
            parser.raise_error(f"expected attribute 'n', from 2 to {_MAX_REPLICAS}", start)
        if any(len(names) != count for names, _ in replicated):
            parser.raise_error(f"expected {count} operands in each replicated input", start)
        inputs = replicated + packed
        operands = [parser.resolve_operand(x, arg.type) for names, arg in inputs for x in names]
        body = helpers.parse_body(parser, [arg for _, arg in inputs], ReturnOp.name)
        properties = {name: attributes.pop(name) for name in self.inherent & attributes.keys()}
        properties[SEGMENTS] = int_array((count * len(replicated), len(packed)), 32)
        types = [typ for typ in final_types(body) for _ in range(count)]
        return build(cls, operands, types, properties, attributes, (body,))

    def check(self, op: Operation) -> None:
        count, replicated = _replication(op)
        arguments = len(op.regions[0].blocks[0].args)
        results = count * len(yielded(op.regions[0], ReturnOp.name, arguments))
        require(len(op.results) == results, f"needs {results} results, {count} for each value")
        for sizes in map(op.get_attr_or_prop, _SEGMENT_NAMES):
            if isinstance(sizes, DenseArrayBase):
                expected = (count * replicated, arguments - replicated)
                require(array_ints(sizes) == expected, f"needs segment sizes of {expected}")
        devices = op.get_attr_or_prop("devices")
        if isinstance(devices, DictionaryAttr):
            for names in devices.data.values():
                fits = isinstance(names, ArrayAttr) and len(names) == count
                require(fits, f"needs {count} devices for each alias")

    def print(self, printer: Printer, op: Operation) -> None:
        self.check(op)
        count, replicated = _replication(op)
        require(self.inherent.issuperset(op.properties), "has an unknown property")
        types = [typ for typ in final_types(op.regions[0]) for _ in range(count)]
        require_types(op.result_types, types, "has results {}, but its replicas return {}")
        operands = iter(op.operands)
        for argument in op.regions[0].block.args:
            is_packed = argument.index >= replicated
            values = [next(operands) for _ in range(1 if is_packed else count)]
            require(all(v.type == argument.type for v in values), "has an input of another type")
            printer.print_string(", " if argument.index else "(")
            if is_packed:
                helpers.emit(printer, values, " as ")
            else:
                helpers.emit(printer, "[", values, "] as ")
            printer.print_block_argument(argument)
        printer.print_string(")" if op.operands else "")
        everything = op.properties | op.attributes
        printer.print_op_attributes(everything, reserved_attr_names=_SEGMENT_NAMES)
        helpers.print_body(printer, op.regions[0])


@op_definition
class ReplicateOp(IRDLOperation):
    """Runs its region `n` times. Each replica gets one value of each replicated input.

    %0:2 = tf_device.replicate([%a, %b] as %x: tensor<i32>) {n = 2 : i32} { ... }
    """

    name = "tf_device.replicate"

    inputs = var_operand_def()
    """`n` values for each replicated argument of the body, and then one for each packed one."""
    outputs = var_result_def()
    n = prop_def(IntegerAttr)
    devices = opt_prop_def(DictionaryAttr)
    body = region_def("single_block")

    traits = traits_def(*STATEFUL)

    SYNTAX: ClassVar = _ReplicateSyntax()

    def __init__(
        self,
        n: int,
        replicated: Sequence[Sequence[SSAValue]],
        packed: Sequence[SSAValue],
        body: Region,
    ) -> None:
        sizes = int_array((n * len(replicated), len(packed)), 32)
        super().__init__(
            operands=[[*chain.from_iterable(replicated), *packed]],
            result_types=[[typ for typ in final_types(body) for _ in range(n)]],
            properties={"n": IntegerAttr(n, 32), SEGMENTS: sizes},
            regions=[body],
        )


def _verify_cluster_func(op: Operation, lookup: SymbolLookup) -> None:
    """Types are not compared, since the partitioner gives the function those of one shard."""
    callee_type(op.get_attr_or_prop("func"), lookup)


@op_definition
class ClusterFuncOp(IRDLOperation):
    """A cluster that has been outlined: `"tf_device.cluster_func"(%x) {func = @f}`."""

    name = "tf_device.cluster_func"

    arguments = var_operand_def()
    outputs = var_result_def()
    func = attr_def(SymbolRefAttr)

    traits = traits_def(*STATEFUL, *calls("func"), UsesSymbols(_verify_cluster_func))

    def __init__(
        self, func: str, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        attributes = {"func": SymbolRefAttr(func)}
        super().__init__(operands=[arguments], result_types=[result_types], attributes=attributes)


@op_definition
class LaunchFuncOp(IRDLOperation):
    """An outlined launch: `"tf_device.launch_func"(%x) {device = "CPU:0", func = @f}`."""

    name = "tf_device.launch_func"

    arguments = var_operand_def()
    outputs = var_result_def()
    func = attr_def(SymbolRefAttr)
    device = opt_attr_def(StringAttr)

    traits = traits_def(*STATEFUL, *calls("func"))

    def __init__(
        self,
        device: str,
        func: str,
        arguments: Sequence[SSAValue],
        result_types: Sequence[Attribute],
    ) -> None:
        attributes = {"device": StringAttr(device), "func": SymbolRefAttr(func)}
        super().__init__(operands=[arguments], result_types=[result_types], attributes=attributes)


TFDevice = TableDialect(
    "tf_device",
    [ClusterFuncOp, ClusterOp, LaunchFuncOp, LaunchOp, ParallelExecuteOp, ReplicateOp, ReturnOp],
    {
        "remote_run": Row(
            STATEFUL,
            Form(
                " $host.string $callee.ref($arguments)$attrs : $signature", "*arguments", "*results"
            ),
        ),
        "send": Row(
            STATEFUL, Form(" $value $key.string $dst_host.string$attrs : $value.type", "value")
        ),
        "receive": Row(
            STATEFUL, Form(" $key.string $src_host.string$attrs : $value.type", "", "value")
        ),
    },
)
