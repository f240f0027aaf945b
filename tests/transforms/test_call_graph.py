"""The call graph that the passes share."""

from xdsl.dialects import func

import xdsl_kernelgen as kg
from xdsl_kernelgen.analysis.call_graph import CallGraph
from xdsl_kernelgen.analysis.symbols import symbol_name

IF = '"tf.If"(%c) {then_branch = @a, else_branch = @b} : (tensor<i1>) -> ()'


def function(name, *callees, first=""):
    calls = "".join(f"func.call @{callee}() : () -> ()\n" for callee in callees)
    return f"func.func private @{name}() {{\n{first}\n{calls}return }}\n"


def graph_of(*parts, **options):
    return CallGraph(kg.parse("".join(parts), allow_unregistered=True), **options)


def names(functions):
    return [symbol_name(each) for each in functions]


def test_callees_come_first_in_the_order_of_the_calls():
    graph = graph_of(function("f", "h", "g"), function("g", "h"), function("h"), function("idle"))
    f, g, *_ = graph.calls
    assert names(graph.callees_first) == ["h", "g", "f", "idle"]
    assert names(graph.called_by(f)) == ["h", "g"]
    assert names(graph.called_from([g])) == ["h"]
    assert not any(map(graph.closes_cycle, graph.callees))
    assert not graph.named_elsewhere()


def test_one_call_of_each_cycle_closes_it():
    graph = graph_of(function("f", "g"), function("g", "f", "g", "h"), function("h"))
    assert [graph.closes_cycle(call) for call in graph.callees] == [False, True, True, False]


def test_a_call_of_a_declaration_is_not_resolved():
    graph = graph_of(function("f", "outside"), "func.func private @outside()")
    assert [len(calls) for calls in graph.calls.values()] == [1]
    assert not graph.callees


def test_a_call_that_is_filtered_out_names_its_functions_from_elsewhere():
    first = f"%c = arith.constant dense<true> : tensor<i1>\n{IF}"
    parts = function("f", "c", first=first), function("a"), function("b"), function("c")
    assert [names(each) for each in graph_of(*parts).callees.values()] == [["a", "b"], ["c"]]
    graph = graph_of(*parts, only=func.CallOp)
    assert [names(each) for each in graph.callees.values()] == [["c"]]
    assert sorted(names(graph.named_elsewhere())) == ["a", "b"]


def test_a_call_outside_any_function_is_resolved_and_has_no_caller():
    graph = graph_of(function("f"), "func.call @f() : () -> ()")
    assert (len(graph.callees), graph.caller) == (1, {})
    assert names(graph.named_elsewhere()) == ["f"]


def test_an_unknown_op_that_holds_functions_may_be_a_symbol_table():
    inner = function("f", "g") + function("g")
    assert not graph_of(function("g"), f'"my.library"() ({{ {inner} }}) : () -> ()').callees
    in_module = f'"my.library"() ({{ {function("h")} module {{ {inner} }} }}) : () -> ()'
    assert len(graph_of(in_module).callees) == 1


def test_a_chain_may_be_deeper_than_pythons_stack():
    graph = graph_of(*(function(f"f{i}", f"f{i + 1}") for i in range(1200)), function("f1200"))
    assert names(graph.callees_first) == [f"f{i}" for i in reversed(range(1201))]
