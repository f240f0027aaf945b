"""The dominator tree of a region's blocks."""

from xdsl.ir import Block, Region

from xdsl_kernelgen.analysis.traversal import postorder


def successors(block: Block) -> list[Block]:
    last = block.last_op
    return [s for s in last.successors if s.parent is block.parent] if last else []


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each before those that it dominates.

    Where there is a choice, the order is that of the text, which keeps the blocks of a loop
    together.
    """
    if region.first_block is None:
        return []
    position = {block: i for i, block in enumerate(region.blocks)}

    def latest_first(block: Block) -> list[Block]:
        return sorted(successors(block), key=lambda each: -position[each])

    return postorder([region.first_block], latest_first)[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, the blocks that it immediately dominates.

    This is the iteration of Cooper, Harvey and Kennedy, over numbers in reverse postorder.
    """
    order = reverse_postorder(region)
    number = {block: i for i, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for i in reversed(range(len(order))):
        for target in successors(order[i]):
            predecessors[number[target]].append(i)
    parent = {0: 0}  # The immediate dominator, as far as it is known.
    changed = True
    while changed:
        changed = False
        for i in range(1, len(order)):
            common, *others = [each for each in predecessors[i] if each in parent]
            for other in others:
                while common != other:  # The later block climbs the tree until the two meet.
                    common, other = min(common, other), parent[max(common, other)]
            if parent.get(i) != common:
                parent[i], changed = common, True
    children: dict[Block, list[Block]] = {block: [] for block in order}
    for i in range(1, len(order)):
        children[order[parent[i]]].append(order[i])
    return children
