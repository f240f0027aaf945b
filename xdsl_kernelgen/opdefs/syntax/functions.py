"""The syntax and the checks that function-like and call-like ops share."""

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, SymbolRefAttr
from xdsl.ir import Attribute, Operation, Region
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from xdsl_kernelgen.ir.checks import SymbolLookup, require, require_types
from xdsl_kernelgen.ir.tokens import peek
from xdsl_kernelgen.opdefs.syntax import helpers
from xdsl_kernelgen.opdefs.syntax.directives import Custom
from xdsl_kernelgen.opdefs.syntax.parts import Parts, View, required_attr

Entry = tuple[Attribute, dict[str, Attribute]]
"""An argument's or a result's type, with its attributes."""


def parse_arguments(parser: Parser) -> tuple[list[Entry], list[Parser.Argument]]:
    """`(%a: i32 {attributes}, ...)`, or the same without the names."""
    arguments: list[Parser.Argument] = []

    def parse_one() -> Entry:
        argument = parser.parse_optional_argument()
        typ = argument.type if argument else parser.parse_type()
        attributes = parser.parse_optional_attr_dict()
        location = parser.parse_optional_location()
        if argument:
            argument.location = location
            arguments.append(argument)
        return typ, attributes

    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_one), arguments


def _parse_results(parser: Parser) -> list[Entry]:
    if not helpers.accept(parser, "->"):
        return []
    if peek(parser) != "(":
        return [(parser.parse_type(), {})]
    return helpers.parse_list(
        parser, "()", lambda p: (p.parse_type(), p.parse_optional_attr_dict())
    )


def finish_function(
    parser: Parser,
    parts: Parts,
    inputs: Sequence[Entry],
    outputs: Sequence[Entry],
    arguments: Sequence[Parser.Argument],
) -> None:
    """Record the signature, then read the attributes and the body, if there is one."""
    types = [typ for typ, _ in inputs], [typ for typ, _ in outputs]
    parts.properties["function_type"] = FunctionType.from_lists(*types)
    for name, side in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if any(attributes for _, attributes in side):
            parts.properties[name] = ArrayAttr(DictionaryAttr(a) for _, a in side)
    parts.attributes.update(helpers.parse_attributes_with_keyword(parser))
    has_body = peek(parser) == "{"
    parts.regions.append(helpers.parse_body(parser, arguments) if has_body else Region())


def _parse(parser: Parser, parts: Parts) -> None:
    inputs, arguments = parse_arguments(parser)
    finish_function(parser, parts, inputs, _parse_results(parser), arguments)


def entries(op: Operation, name: str, types: Sequence[Attribute]) -> list[Entry]:
    """`types`, each with its dictionary from `arg_attrs` or `res_attrs`."""
    array = op.get_attr_or_prop(name)
    if array is None:
        return [(typ, {}) for typ in types]
    found = array.data if isinstance(array, ArrayAttr) else ()
    dictionaries = [dict(a.data) for a in found if isinstance(a, DictionaryAttr)]
    require(len(dictionaries) == len(found) == len(types), f"has the wrong number of '{name}'")
    return list(zip(types, dictionaries, strict=True))


def print_arguments(printer: Printer, op: Operation, always_named: bool = False) -> None:
    """With `always_named`, the arguments have names even if the function has no body."""
    block = op.regions[0].first_block
    printer.print_string("(")
    inputs = entries(op, "arg_attrs", function_type(op).inputs.data)
    require(block is None or len(block.args) == len(inputs), "has the wrong entry block")
    for i, (typ, attributes) in enumerate(inputs):
        printer.print_string(", " if i else "")
        if block is not None:
            helpers.emit(printer, block.args[i], ": ")
        elif always_named:
            printer.print_string(f"%arg{i}: ")
        printer.print_attribute(typ)
        printer.print_op_attributes(attributes)
        if block is not None:
            helpers.print_location(printer, block.args[i])
    printer.print_string(")")


def print_function_rest(printer: Printer, view: View) -> None:
    """Print the attributes, and the body if there is one."""
    printer.print_op_attributes(view.extra, print_keyword=True)
    if view.op.regions[0].first_block is not None:
        helpers.print_body(printer, view.op.regions[0])


def _print(printer: Printer, view: View) -> None:
    print_arguments(printer, view.op)
    outputs = entries(view.op, "res_attrs", function_type(view.op).outputs.data)
    if any(attributes for _, attributes in outputs):
        for i, (typ, attributes) in enumerate(outputs):
            helpers.emit(printer, ", " if i else " -> (", typ)
            printer.print_op_attributes(attributes)
        printer.print_string(")")
    else:
        helpers.print_arrow_types(printer, [typ for typ, _ in outputs])
    print_function_rest(printer, view)


FUNCTION = Custom(_parse, _print, "function_type arg_attrs res_attrs", regions=1)
"""All that follows a function's name."""


def function_type(op: Operation) -> FunctionType:
    return required_attr(op, "function_type", FunctionType)


def verify_function(op: Operation) -> None:
    typ = function_type(op)
    require(len(op.regions) == 1, "needs one region")
    entries(op, "arg_attrs", typ.inputs.data)
    entries(op, "res_attrs", typ.outputs.data)
    if (block := op.regions[0].first_block) is not None:
        require_types(block.arg_types, typ.inputs, "has arguments {}, but its type says {}")


def verify_return(op: Operation) -> None:
    function = op.parent_op()
    if function is None or function.get_attr_or_prop("function_type") is None:
        raise VerifyException("must be in a function")
    outputs = function_type(function).outputs
    require_types(op.operand_types, outputs, "returns {}, but its function returns {}")


def callee_type(reference: Attribute | None, lookup: SymbolLookup) -> FunctionType:
    """The type of the function that `reference` names."""
    if not isinstance(reference, SymbolRefAttr):
        raise VerifyException("requires the name of a function")
    callee = lookup(reference)
    typ = callee.get_attr_or_prop("function_type") if callee else None
    if not isinstance(typ, FunctionType):
        raise VerifyException(f"'{reference.string_value()}' does not reference a valid function")
    return typ


def verify_calls(*attributes: str, skipped: int = 0) -> Callable[[Operation, SymbolLookup], None]:
    """Each attribute names one function or several, which take all but `skipped` operands."""

    def verify(op: Operation, lookup: SymbolLookup) -> None:
        passed, results = op.operand_types[skipped:], op.result_types
        for name in attributes:
            named = op.get_attr_or_prop(name)
            require(named, f"requires attribute '{name}'")
            references = named.data if isinstance(named, ArrayAttr) else (named,)
            for reference in references:
                callee = callee_type(reference, lookup)
                require_types(passed, callee.inputs, "passes {}, but its callee takes {}")
                require_types(results, callee.outputs, "has results {}, but its callee returns {}")

    return verify
