"""The partition of a value graph, against a slow and plain way to find the same."""

import random

import pytest

from xdsl_kernelgen.transforms.reduce_while.numbering.congruence import Node, number_nodes


def random_graph(choose):
    """Operands may come later, and so close cycles. The first source of a phi comes earlier."""
    nodes = [
        Node(choose.choice([None, "x", "x", "f", "f", "g"])) for _ in range(choose.randint(2, 14))
    ]
    for index, node in enumerate(nodes):
        if index and choose.random() < 0.5:
            node.label = choose.choice(["phi", "phi", "other phi"])
            node.operands = node.sources = [choose.choice(nodes[:index]), choose.choice(nodes)]
        elif node.label in ("f", "g"):
            node.operands = choose.choices(nodes, k=1 if node.label == "g" else 2)
    return nodes


def plain_numbers(nodes):
    """Each sweep gives every node a new number, until no class splits any more."""
    copies = {node for node in nodes if node.sources}
    keys, count = {node: node.label or node for node in nodes}, 0
    while True:
        numbers, known = {}, {}
        for node in nodes:
            own = numbers[node.sources[0]] if node in copies else None
            numbers[node] = known.setdefault(keys[node], len(known)) if own is None else own
        if len(known) == count:
            return [numbers[node] for node in nodes]
        count = len(known)
        failed = {n for n in copies if any(numbers[each] != numbers[n] for each in n.sources)}
        copies -= failed
        keys = {n: (numbers[n], n.label, *(numbers[each] for each in n.operands)) for n in nodes}


@pytest.mark.parametrize("first_seed", range(0, 2000, 500))
def test_the_classes_are_those_of_plain_iteration(first_seed):
    for seed in range(first_seed, first_seed + 500):
        nodes = random_graph(random.Random(seed))
        expected = plain_numbers(nodes)
        number_nodes(nodes)
        found = {}
        assert [found.setdefault(node.number, len(found)) for node in nodes] == expected, seed
