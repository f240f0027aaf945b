"""A mistake in a template is the op's, not the input's, and our own templates have none."""

import gc
import pkgutil
from importlib import import_module
from typing import ClassVar

import pytest
from xdsl.irdl import IRDLOperation, operand_def
from xdsl.utils.exceptions import PyRDLOpDefinitionError

import xdsl_kernelgen as kg
from tests.habits.user import parse_with
from tests.support import custom_text
from xdsl_kernelgen import dialects, standard
from xdsl_kernelgen.opdefs import facts, syntax
from xdsl_kernelgen.opdefs.base import op_definition
from xdsl_kernelgen.opdefs.row import Row
from xdsl_kernelgen.opdefs.syntax.form import Form

CUSTOM = "%0 = my.op %x : f32"
GENERIC = '%0 = "my.op"(%x) : (f32) -> f32'


class MyForm(Form):
    """Tells the mistakes below from the package's own templates."""


def parse(line, *form):
    cls = Row(syntax=MyForm(*form)).op_class("my.op")
    return parse_with(f"func.func @f(%x: f32) {{ {line}\nreturn }}", cls)


@pytest.mark.parametrize("line", [CUSTOM, GENERIC], ids=["custom", "generic"])
@pytest.mark.parametrize(
    "form",
    [
        (" $input : $input.typo", "input", "result:input"),
        (" $inptu : $input.type", "input", "result:input"),
        (" $input : $inptu.type", "input", "result:input"),
        (" $input[? : $input.type", "input", "result:input"),
        (" $input?] : $input.type[?", "input", "result:input"),
        (" $input[??] : $input.type", "input", "result:input"),
        (" $input : $input.type", "input", "result:inptu"),
        (" $input : $input.type", "input=flaot", "result:input"),
        (" $input : $input.type", "input", "result:elemnt(input)"),
        (" $input : $input.type", "input", "result"),
        (" $input : $result.type", "input", "result"),
    ],
    ids=" | ".join,
)
def test_a_mistake_in_a_template_is_reported_as_that(form, line):
    with pytest.raises(PyRDLOpDefinitionError, match="template"):
        parse(line, *form)


def test_a_mistake_in_the_input_is_reported_as_that():
    form = " $input : $input.type", "input", "result:input"
    assert "%0 = my.op %arg0 : f32" in custom_text(parse(GENERIC, *form))
    with pytest.raises(kg.KernelgenError, match="<string>:1:"):
        parse(CUSTOM.replace(":", "->"), *form)


def test_every_template_compiles():
    for package in dialects, standard, syntax:
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    forms = [each for each in gc.get_objects() if issubclass(type(each), Form)]
    ours = [form for form in forms if not isinstance(form, MyForm)]
    assert len(ours) > 200
    for form in ours:
        assert form._directives or not form._template


def test_a_template_on_a_class_may_not_declare_the_operands_again():
    class TwiceOp(IRDLOperation):
        name = "my.twice"
        source = operand_def()
        SYNTAX: ClassVar = MyForm(" $input : $input.type", "input")

    with pytest.raises(PyRDLOpDefinitionError, match="repeats its class"):
        op_definition(TwiceOp)


@pytest.mark.parametrize("dialect", sorted(facts.STANDARD_DIALECTS))
def test_a_row_has_the_operand_names_of_the_class_that_it_corrects(dialect):
    """All structured ops have `inputs` and `outputs`, though xDSL has other names for two."""
    in_rows, in_classes = {}, {}
    for name, cls in facts._xdsl_classes(dialect).items():
        if (form := facts.syntax_of(cls)) and name not in ("linalg.broadcast", "linalg.reduce"):
            in_rows[name] = [group.name for group in form.operands]
            in_classes[name] = [operand for operand, _ in cls.get_irdl_definition().operands]
    assert in_rows == in_classes
