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

    def following(self, arguments, twins, counter=None):
        """The next values of a loop. The counter goes up by one, and so does a twin of it."""
        self.fill(self.random.randint(0, 5))
        values = [a if self.random.random() < 0.25 else self.pick(INT) for a in arguments]
        self.mirror(twins, arguments, values)
        if counter is not None:
            for position in next((pair for pair in twins if counter in pair), [counter]):
                values[position] = self.compute(False, arguments[position], self.constant(1))
        return values

    def verdict(self, count):
        goes_on = self.less(count, self.bound())
        self.fill(self.random.choice([0, 0, 1, 2]))
        return goes_on

    def start(self):
        """The first values of a loop, its twins, and the place of its counter."""
        values = [self.pick(INT) for _ in self.some_types(0, 5)]
        counter = self.random.randint(0, len(values))
        values.insert(counter, self.constant(self.random.choice([0, 0, 0, 1, MAX_TRIPS])))
        twins = self.twins([INT] * len(values))
        self.start_alike(twins, values, counter)
        return values, twins, counter

    def part(self, count, finish, terminator=None):
        arguments = self.program.arguments([INT] * count)
        return self.region(arguments, finish, MAX_TRIPS + 1, terminator)

    def while_parts(self, forwards=False):
        values, twins, counter = self.start()

        def cond(block, arguments):
            return [block.verdict(arguments[counter]), *arguments * forwards]

        def body(block, arguments):
            return block.following(arguments, twins, counter)

        return values, counter, cond, body

    def while_loop(self, name, attributes="", forwards=False):
        values, _, *parts = self.while_parts(forwards)
        regions = [self.part(len(values), each) for each in parts]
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


class TensorFlowFunctions(TensorFlow):
    def arithmetic(self):
        super().arithmetic()
        if self.random.random() < 0.3:
            self.emit("tf.Identity", [self.pick(INT)], [INT])

    def loop(self):
        """Now and then, another loop's functions run on other values."""
        if pair := self.known([*self.program.loops], MAX_TRIPS + 1):
            values = [self.pick(INT) for _ in pair[0].inputs]
            values[self.program.loops[pair]] = self.constant(0)
        else:
            values, counter, *parts = self.while_parts()
            pair = tuple(self.function([INT] * len(values), each, MAX_TRIPS + 1) for each in parts)
            self.program.loops[pair] = counter
        self.steps += sum(callee.steps for callee in pair) * (MAX_TRIPS + 1)
        attributes = f"{{cond = @{pair[0].name}, body = @{pair[1].name}, is_stateless = false}}"
        self.emit("tf.While", values, [INT] * len(values), attributes)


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
        values, twins, counter = self.start()
        wanted = {counter, *(position for pair in twins for position in pair)}
        passed = [*wanted, *[None] * self.random.randint(0, 3)]
        self.random.shuffle(passed)

        def before(block, arguments):
            goes_on = block.verdict(arguments[counter])
            return [goes_on, *(block.pick(INT) if at is None else arguments[at] for at in passed)]

        def after(block, arguments):
            positions = range(len(values))
            old = [
                arguments[passed.index(at)] if at in wanted else block.pick(INT) for at in positions
            ]
            return block.following(old, twins, counter)

        regions = [self.part(len(values), before, "scf.condition"), self.part(len(passed), after)]
        self.emit("scf.while", values, [INT] * len(passed), regions=regions)


class ScfFor(Scf):
    def values_and_body(self):
        values = [self.pick(INT) for _ in self.some_types(0, 5)]
        twins = self.twins([INT] * len(values))
        self.start_alike(twins, values, None)
        return values, lambda block, given: block.following(given[1:], twins)

    def loop(self):
        """The bound may come from any value, and so from one of an outer loop."""
        (values, body), bound = self.values_and_body(), self.bound()
        if self.random.random() < 0.3:
            (bound,) = self.emit("arith.andi", [self.pick(INT), bound], [INT])
        operands = [self.constant(0), bound, self.constant(1), *values]
        self.emit(
            "scf.for", operands, [INT] * len(values), regions=[self.part(len(values) + 1, body)]
        )


class AffineFor(ScfFor):
    def loop(self):
        values, body = self.values_and_body()
        arguments = self.program.arguments(["index", *[INT] * len(values)])
        region = self.region(arguments, body, MAX_TRIPS + 1, "affine.yield")
        trips = self.program.unless_it_slips(self.random.randint(0, MAX_TRIPS), range(MAX_TRIPS))
        attributes = f"""{{lowerBoundMap = affine_map<() -> (0)>, step = 1 : index,
            upperBoundMap = affine_map<() -> ({trips})>,
            operandSegmentSizes = array<i32: 0, 0, {len(values)}>}}"""
        self.emit("affine.for", values, [INT] * len(values), attributes, [region])


KINDS = {
    "stablehlo.while": StableHlo,
    "mhlo.while": Mhlo,
    "tf.WhileRegion": TensorFlow,
    "tf.While": TensorFlowFunctions,
    "scf.while": ScfWhile,
    "scf.for": ScfFor,
    "affine.for": AffineFor,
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
    return text.replace(INT, "i32").replace(BOOL, "i1") if isinstance(block, Scf) else text


def programs():
    randoms = st.randoms(use_true_random=True)
    return st.one_of(randoms.map(partial(program, kind=kind)) for kind in KINDS)
