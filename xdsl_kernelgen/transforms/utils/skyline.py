"""One try at a tight packing: a backtracking search that stacks boxes from the bottom up.

Time is cut into *sections*, and a box covers some of them. The *skyline* is the lowest free offset
in each section. A *valley* is a flat stretch of it that has higher ground on both sides.

    offset
      ^ - - - - - - - - - - - - -   capacity
      |###                 #####
      |###                 #####    Sections 2 to 4 are a valley. In one of them, either some
      |#######             #####    box that fits the valley lies on the skyline, or the bytes
      |#########################    there are wasted. Each step makes one such choice.
      +---+---+---+---+---+---+---> section
        0   1   2   3   4   5

A section *needs* the bytes of all its boxes, placed or not, and those that were wasted in it. No
section may need more than the capacity, which rules out most bad choices early. When the search
is stuck it raises the capacity a little and goes on, so one hard spot does not undo all the rest.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

WORK_OF_A_STEP, _WORK_TO_RANK_A_BOX = 32, 8
"""Work is counted in units of looking at one box or one section."""
_PATIENCE = 100
"""The search is stuck after this many steps that place no more boxes than it had before."""
_RAISES = 16
"""The capacity goes from the lower bound to the height to beat in this many equal parts."""
_WIDE = 128
"""A valley of more sections than this is split near its middle, to keep the work near linear."""


class Rectangle(NamedTuple):
    """Bytes that are taken in the sections from `left` up to, but not including, `right`."""

    left: int
    right: int
    size: int
    alignment: int
    number: int


class Problem:
    """The boxes to place. Each section has at least one. Those numbered in `at_zero` lie at 0."""

    def __init__(self, boxes: Sequence[Rectangle], at_zero: Collection[int] = ()) -> None:
        self.boxes = sorted(boxes)
        self.at_zero = [box for box in boxes if box.number in at_zero]
        sections = max(box.right for box in boxes)
        changes = [0] * (sections + 1)
        for box in boxes:
            changes[box.left] += box.size
            changes[box.right] -= box.size
        self.loads = list(accumulate(changes[:-1]))
        """The bytes of all the boxes in each section."""
        self.lower_bound = max(self.loads)
        lefts = [box.left for box in self.boxes]
        self._first_from = [bisect_left(lefts, section) for section in range(sections + 1)]

    def starting_in(self, left: int, right: int) -> list[Rectangle]:
        return self.boxes[self._first_from[left] : self._first_from[right]]


class _Move(NamedTuple):
    """Wastes some bytes in the sections from `left` to `right`, and puts the box on top, if any."""

    left: int
    right: int
    waste: int
    box: Rectangle | None = None


class _Choice(NamedTuple):
    """The moves that are left to try on the skyline at `level`, the most promising one last."""

    level: int
    moves: list[_Move]
    left: int
    right: int
    """The moves that are gone failed because of the skyline from `left` to `right`."""


class Search:
    """Looks for a packing that is lower than `to_beat`, which must be above the lower bound.

    `priorities` go by the number of a box. Of boxes that fit equally well, the highest goes first.
    """

    def __init__(self, problem: Problem, to_beat: int, priorities: dict[int, float]) -> None:
        self._problem, self._to_beat, self._priorities = problem, to_beat, priorities
        self._capacity = problem.lower_bound
        self._needs = list(problem.loads)
        self._wall = to_beat
        """The skyline where no box is left to place. It is above any capacity."""
        self._skyline = [0] * len(problem.loads) + [self._wall]
        """Its last entry is the wall on both sides, since the index -1 finds it too."""
        self._offsets: dict[int, int] = {}
        self._made: list[tuple[_Move, _Choice]] = []
        self.work = 0
        for box in problem.at_zero:
            self._build_on(0, _Move(box.left, box.right, 0, box))

    def run(self, max_work: int) -> dict[int, int] | None:
        """The offset of each box by its number, or `None` if the search gives up."""
        section = most_placed = steps_in_vain = 0
        while len(self._offsets) < len(self._problem.boxes):
            if self.work > max_work:
                return None
            choice = self._backtracked(self._choice_in(*self._first_valley(section)))
            section = self._make_next_move(choice).left if choice.moves else 0
            steps_in_vain += 1
            if len(self._offsets) > most_placed:
                most_placed, steps_in_vain = len(self._offsets), 0
            elif steps_in_vain > _PATIENCE or not self._made:
                self._capacity += max(1, (self._to_beat - self._problem.lower_bound) // _RAISES)
                steps_in_vain = 0
                if self._capacity >= self._to_beat:
                    return None
        return self._offsets

    def _first_valley(self, changed: int) -> tuple[int, int]:
        """The leftmost valley. Left of the section that has `changed`, the skyline only falls."""
        skyline, left = self._skyline, changed
        if (before := skyline[changed - 1]) <= skyline[changed] and before != self._wall:
            while skyline[left - 1] == before:
                left -= 1
        start = right = left
        while skyline[right] <= skyline[left]:
            if skyline[right] < skyline[left]:
                left = right
            right += 1
        self.work += WORK_OF_A_STEP + right - start
        return left, right

    def _choice_in(self, left: int, right: int) -> _Choice:
        """All the ways to go on in the section of the valley that needs the most."""
        skyline, needs, level = self._skyline, self._needs, self._skyline[left]
        nearby = self._problem.starting_in(left, right)
        self.work += len(nearby)
        inside = [box for box in nearby if box.right <= right and box.number not in self._offsets]
        depth = min(skyline[left - 1], skyline[right]) - level
        if inside:
            margin = (right - left) // 4 if right - left > _WIDE else 0
            section = needs.index(max(needs[left + margin : right - margin]), left + margin)
            # If the section stays empty here, its next box rests on another or on a valley side.
            others = [box.size for box in inside if not box.left <= section < box.right]
            moves = [_Move(section, section + 1, min([depth, *others]))]
            covering = [box for box in inside if box.left <= section < box.right]
            moves += self._placements(covering, left, right)
        else:
            moves = [_Move(left, right, depth)]
        return _Choice(level, moves, left - 1, right + 1)

    def _placements(self, boxes: list[Rectangle], left: int, right: int) -> list[_Move]:
        """Best is a box that touches the sides of the valley and ends level with what it meets."""
        skyline, level = self._skyline, self._skyline[left]

        def promise(box: Rectangle) -> tuple[int, float]:
            top = level + box.size
            flush = box.left == left, box.right == right
            even = skyline[box.left - 1] == top, skyline[box.right] == top
            return sum(flush + even), self._priorities[box.number]

        self.work += _WORK_TO_RANK_A_BOX * len(boxes)
        # Of boxes that are alike, only the most promising is tried.
        moves: dict[tuple[int, int, int, int], _Move] = {}
        for box in sorted(boxes, key=promise, reverse=True):
            shape = box.left, box.right, box.size, box.alignment
            if shape not in moves:
                moves[shape] = _Move(box.left, box.right, -level % box.alignment, box)
        return list(reversed(moves.values()))

    def _backtracked(self, choice: _Choice) -> _Choice:
        """Undoes moves until there is another to try, or until none is left to undo.

        It jumps back over moves in other sections, whose alternatives would fail in the same way.
        """
        self._drop_moves_that_overflow(choice.moves)
        while not choice.moves and self._made:
            move, earlier = self._undo_last_move()
            if move.left < choice.right and choice.left < move.right:
                left, right = min(choice.left, earlier.left), max(choice.right, earlier.right)
                choice = _Choice(earlier.level, earlier.moves, left, right)
                self._drop_moves_that_overflow(choice.moves)
        return choice

    def _drop_moves_that_overflow(self, moves: list[_Move]) -> None:
        """Afterwards the last move, which is the next to be made, stays within the capacity."""
        while moves and moves[-1].waste:
            left, right, waste, _ = moves[-1]
            self.work += (right - left) // 4
            if max(self._needs[left:right]) + waste <= self._capacity:
                break
            moves.pop()

    def _make_next_move(self, choice: _Choice) -> _Move:
        move = choice.moves.pop()
        self._made.append((move, choice))
        self._build_on(choice.level, move)
        return move

    def _build_on(self, level: int, move: _Move) -> None:
        self._add_to_needs(move, move.waste)
        top = level + move.waste
        if move.box is not None:
            self._offsets[move.box.number] = top
            top += move.box.size
        needs = self._needs[move.left : move.right]
        self._skyline[move.left : move.right] = [top if top < n else self._wall for n in needs]

    def _undo_last_move(self) -> tuple[_Move, _Choice]:
        move, choice = self._made.pop()
        self._add_to_needs(move, -move.waste)
        if move.box is not None:
            del self._offsets[move.box.number]
        self._skyline[move.left : move.right] = [choice.level] * (move.right - move.left)
        return move, choice

    def _add_to_needs(self, move: _Move, waste: int) -> None:
        if waste:
            needs = self._needs[move.left : move.right]
            self._needs[move.left : move.right] = [need + waste for need in needs]
