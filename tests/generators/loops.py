"""Programs for `reduce-while`: each other kind of loop, among calls, branches and effects."""

from functools import partial

from hypothesis import strategies as st

from tests.generators.reduce_while import BOOL, INT, MAX_STEPS, MAX_TRIPS, Block, Program
from xdsl_kernelgen.transforms.reduce_while import ReduceAnyWhilePass

PASS = ReduceAnyWhilePass()


class Loops(Block):
    """On integers alone. A subclass spells the ops of its dialect."""

    branch = ""
    branch_attributes = ""

    def some_types(self, least, most):
        return [INT] * self.random.randint(least, most)

    def fill(self, count):
        choices = {self.arithmetic: 10, self.effect: self.program.effects}
        if self.depth < 3:
            choices |= {self.loop: 5 if self.depth == 0 else 1.5, self.call: 2, self.choose: 1}
        for _ in range(count):
            if self.steps < self.budget:
                self.random.choices([*choices], [*choices.values()])[0]()

    def arithmetic(self):
        self.compute(self.random.randrange(2), self.pick(INT), self.pick(INT))

    def condition(self):
        return self.less(self.pick(INT), self.pick(INT))

    def choose(self):
        condition, outputs = self.condition(), self.some_types(0, 3)
        regions = [self.region([], self.computing(outputs)) for _ in range(2)]
        self.emit(self.branch, [condition], outputs, self.branch_attributes, regions)

    def following(self, arguments):
        self.fill(self.random.randint(0, 5))
        return [a if self.random.random() < 0.25 else self.pick(INT) for a in arguments]

    def verdict(self, count):
        goes_on = self.less(count, self.constant(self.random.randint(1, MAX_TRIPS)))
        self.fill(self.random.choice([0, 0, 1, 2]))
        return goes_on

    def counted(self, values, place, count):
        """`values`, with the next `count` at `place`."""
        values.insert(place, self.compute(False, count, self.constant(1)))
        return values

    def start(self):
        """The first values of a loop, and the place of its counter among them."""
        values = [self.pick(INT) for _ in self.some_types(0, 5)]
        counter = self.random.randint(0, len(values))
        values.insert(counter, self.constant(self.random.choice([0, 0, 0, 1, MAX_TRIPS])))
        return values, counter

    def part(self, count, finish, terminator=None):
        arguments = self.program.arguments([INT] * count)
        return self.region(arguments, finish, MAX_TRIPS + 1, terminator)

    def while_loop(self, name, attributes="", forwards=False):
        values, counter = self.start()

        def cond(block, arguments):
            return [block.verdict(arguments[counter]), *arguments * forwards]

        def body(block, arguments):
            others = block.following(arguments[:counter] + arguments[counter + 1 :])
            return block.counted(others, counter, arguments[counter])

        regions = [self.part(len(values), each) for each in (cond, body)]
        self.emit(name, values, [INT] * len(values), attributes, regions)


class StableHlo(Loops):
    dialect = "stablehlo"
    terminator = property(lambda self: f"{self.dialect}.return")
    branch = property(lambda self: f"{self.dialect}.if")

    def constant(self, value, value_type=INT):
        attributes = f"{{value = dense<{value}> : {value_type}}}"
        return self.emit(f"{self.dialect}.constant", [], [value_type], attributes)[0]

    def compute(self, subtracts, left, right):
        name = "subtract" if subtracts else "add"
        return self.emit(f"{self.dialect}.{name}", [left, right], [INT])[0]

    def less(self, left, right):
        direction = f"{{comparison_direction = #{self.dialect}<comparison_direction LT>}}"
        return self.emit(f"{self.dialect}.compare", [left, right], [BOOL], direction)[0]

    def effect(self):
        attributes = '{call_target_name = "probe", has_side_effect = true}'
        self.emit(
            f"{self.dialect}.custom_call", [self.pick(INT)], self.some_types(0, 1), attributes
        )

    def loop(self):
        self.while_loop(f"{self.dialect}.while")


class Mhlo(StableHlo):
    dialect = "mhlo"


class TensorFlow(Loops):
    terminator, branch, branch_attributes = "tf.Yield", "tf.IfRegion", "{is_stateless = false}"

    def constant(self, value, value_type=INT):
        return self.emit(
            "tf.Const", [], [value_type], f"{{value = dense<{value}> : {value_type}}}"
        )[0]

    def compute(self, subtracts, left, right):
        return self.emit("tf.Sub" if subtracts else "tf.AddV2", [left, right], [INT])[0]

    def less(self, left, right):
        return self.emit("tf.Less", [left, right], [BOOL])[0]

    def effect(self):
        self.emit("tf.Probe", [self.pick(INT)], [])

    def loop(self):
        self.while_loop("tf.WhileRegion", "{is_stateless = false}", self.random.random() < 0.3)


class Scf(Loops):
    """`program` takes the tensors off its types."""

    terminator, branch = "scf.yield", "scf.if"

    def constant(self, value, value_type=INT):
        return self.emit("arith.constant", [], [value_type], f"{{value = {value} : {value_type}}}")[
            0
        ]

    def compute(self, subtracts, left, right):
        return self.emit("arith.subi" if subtracts else "arith.addi", [left, right], [INT])[0]

    def less(self, left, right):
        return self.emit("arith.cmpi", [left, right], [BOOL], "{predicate = 2}")[0]

    def effect(self):
        self.emit("vector.print", [self.pick(INT)], [])


class ScfWhile(Scf):
    def loop(self):
        """The second region gets other values than the first, and the loop's results are those."""
        values, counter = self.start()
        passed = self.random.randint(0, 4)
        place = self.random.randint(0, passed)

        def before(block, arguments):
            goes_on = block.verdict(arguments[counter])
            forwarded = [block.pick(INT) for _ in range(passed)]
            forwarded.insert(place, arguments[counter])
            return [goes_on, *forwarded]

        def after(block, arguments):
            others = block.following([block.pick(INT) for _ in values[1:]])
            return block.counted(others, counter, arguments[place])

        regions = [self.part(len(values), before, "scf.condition"), self.part(passed + 1, after)]
        self.emit("scf.while", values, [INT] * (passed + 1), regions=regions)


class ScfFor(Scf):
    def loop(self):
        """The bound may come from any value, and so from one of an outer loop."""
        values, bound = [self.pick(INT) for _ in self.some_types(0, 5)], self.constant(MAX_TRIPS)
        if self.random.random() < 0.3:
            (bound,) = self.emit("arith.andi", [self.pick(INT), bound], [INT])
        bounds = [self.constant(0), bound, self.constant(1)]
        body = self.part(len(values) + 1, lambda block, given: block.following(given[1:]))
        self.emit("scf.for", [*bounds, *values], [INT] * len(values), regions=[body])


KINDS = {
    "stablehlo.while": StableHlo,
    "mhlo.while": Mhlo,
    "tf.WhileRegion": TensorFlow,
    "scf.while": ScfWhile,
    "scf.for": ScfFor,
}


def program(random, kind, effects=True):
    """`@main` takes two integers, and returns one to three."""
    whole = Program(random, exportable=False)
    whole.effects *= effects
    arguments = whole.arguments([INT, INT])
    block = KINDS[kind](whole, arguments, 0, MAX_STEPS)
    block.fill(random.randint(0, 2))
    block.loop()
    block.fill(random.randint(0, 4))
    whole.add(block, "@main", arguments, [block.pick(INT) for _ in range(random.randint(1, 3))])
    text = "\n".join(whole.functions) + "\n"
    return text.replace(INT, "i32").replace(BOOL, "i1") if kind.startswith("scf") else text


def programs():
    randoms = st.randoms(use_true_random=True)
    return st.one_of(randoms.map(partial(program, kind=kind)) for kind in KINDS)
