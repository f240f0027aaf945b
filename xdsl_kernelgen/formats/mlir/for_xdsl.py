"""Reading for `xdsl-opt`, whose files and passes may follow xDSL where it differs from MLIR."""

from functools import cache, partial

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from xdsl_kernelgen.diagnostics import XDSL_COMPLAINTS, KernelgenError, Source
from xdsl_kernelgen.formats.mlir.attribute_reader import KEPT_AS_TEXT
from xdsl_kernelgen.formats.mlir.text import MlirModuleOp, read_source
from xdsl_kernelgen.ir.opaque import OpaqueAttr
from xdsl_kernelgen.ir.walk import walk
from xdsl_kernelgen.opdefs import facts


def read(ctx: Context, source: Source, *, implicit_module: bool) -> MlirModuleOp:
    """A module with the names of its values, which is valid if MLIR or xDSL would accept it.

    MLIR's syntax is tried first, since xDSL misreads some of it. It drops the `cast` of a
    `linalg.matmul`, and takes the indices of an `affine.load` for symbols.
    """
    attempt = partial(read_source, ctx, source, implicit_module=implicit_module, keeps_names=True)
    try:
        module = attempt()
    except KernelgenError as error:
        try:
            module = attempt(as_xdsl=True)
        except KernelgenError as other:
            # The syntax that got further is probably the one that was meant.
            raise max(error, other, key=lambda e: e.position.line if e.position else 0) from None
    module.is_lenient = True
    return module


def adapt_to_xdsl(ctx: Context, module: Operation) -> None:
    """Give xDSL's ops the attributes and regions that its passes expect. The meaning stays."""

    @cache
    def parsed(text: str) -> Attribute | None:
        try:
            attr = Parser(ctx, text).parse_attribute()
        except (ParseError, *XDSL_COMPLAINTS):
            return None
        return attr if facts.is_xdsls(type(attr)) and str(attr) == text else None

    def adapted(attr: Attribute) -> Attribute:
        if isinstance(attr, ArrayAttr) and attr.data and isinstance(attr.data[0], OpaqueAttr):
            return ArrayAttr(map(adapted, attr.data))
        if isinstance(attr, OpaqueAttr) and attr.data.startswith(KEPT_AS_TEXT, 1):
            return parsed(attr.data) or attr
        return attr

    for op in walk(module):
        if facts.is_xdsls(type(op)):
            op.properties = {name: adapted(attr) for name, attr in op.properties.items()}
            op.attributes = {name: adapted(attr) for name, attr in op.attributes.items()}
            if op.name.startswith("linalg."):
                from xdsl_kernelgen.standard.linalg import accumulate_as_xdsl

                accumulate_as_xdsl(op)
