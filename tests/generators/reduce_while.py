"""Programs for `tfl-reduce-while`: loops that end, among calls, branches and effects."""

from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from xdsl_kernelgen.transforms.reduce_while import ReduceWhilePass

PASS = ReduceWhilePass()

INT = "tensor<i32>"
BOOL = "tensor<i1>"
LIST = "tensor<?xi32>"
HANDLE = "tensor<!tf_type.resource>"

MAX_TRIPS = 3
MAX_STEPS = 1500
"""A bound on the ops that one call of a function runs, which keeps the checker quick."""


class Callee(NamedTuple):
    name: str
    inputs: tuple
    outputs: tuple
    steps: int


class Block:
    """Lines of text, and the values that they may use."""

    terminator = "tfl.yield"

    def __init__(self, program, values, depth, budget):
        self.program, self.random = program, program.random
        self.values, self.depth, self.budget = list(values), depth, budget
        self.lines, self.steps = [], 0

    def emit(self, name, operands, results, attributes="", regions=()):
        """Add an op in generic form, and return its results. A value is `(name, type)`."""
        label = self.program.fresh("%v")
        bound = f"{label}:{len(results)} = " if results else ""
        inside = f" ({', '.join(regions)})" if regions else ""
        signature = f"({types(operands)}) -> ({', '.join(results)})"
        self.lines.append(f'{bound}"{name}"({names(operands)}){inside} {attributes} : {signature}')
        self.steps += 1
        made = [(f"{label}#{index}", value_type) for index, value_type in enumerate(results)]
        self.values += made
        return made

    def constant(self, value, value_type=INT):
        return self.emit(
            "tfl.pseudo_const", [], [value_type], f"{{value = dense<{value}> : {value_type}}}"
        )[0]

    def binary(self, name, left, right):
        return self.emit(name, [left, right], [INT], '{fused_activation_function = "NONE"}')[0]

    def concatenate(self, *parts):
        attributes = '{axis = 0 : i32, fused_activation_function = "NONE"}'
        return self.emit("tfl.concatenation", parts, [LIST], attributes)[0]

    def row(self):
        shape = self.constant(1, "tensor<1xi32>")
        return self.emit("tfl.reshape", [self.pick(INT), shape], ["tensor<1xi32>"])[0]

    def pick(self, value_type):
        """A value of that type, more often a recent one."""
        known = [value for value in self.values if value[1] == value_type]
        if known:
            value = self.random.choice(known[-4:] if self.random.random() < 0.4 else known)
            return self.program.unless_it_slips(value, known)
        if value_type == HANDLE:
            return self.handle()
        if value_type == LIST:
            return self.concatenate(self.row(), self.row())
        return self.constant(self.random.randint(-3, 9))

    def bound(self):
        trips = range(1, MAX_TRIPS + 1)
        return self.constant(self.program.unless_it_slips(self.random.choice(trips), trips))

    def twins(self, types):
        """Pairs of positions, whose values a loop is to start and to compute alike."""
        if not self.program.has_twins:
            return []
        pairs = [(a, b) for b in range(len(types)) for a in range(b) if types[a] == types[b]]
        return self.random.sample(pairs, min(len(pairs), self.random.choice([0, 1, 1, 2])))

    def start_alike(self, twins, values, counter):
        for pair in twins:
            first, second = sorted(pair, key=lambda position: position != counter)
            if self.random.random() < 0.85:
                values[second] = values[first]

    def mirror(self, twins, arguments, following):
        """Computes the next value of each twin with a copy of the same code, or nearly the same."""
        for pair in twins:
            values = self.values
            others = self.random.sample(values, min(len(values), 2))
            state, made = self.random.getstate(), []
            for position in pair:
                self.random.setstate(state)
                self.values = [*others, arguments[position], arguments[position]]
                self.fill(self.random.randint(0, 2))
                following[position] = self.pick(arguments[position][1])
                made += self.values
                self.program.slips = Random(self.program.count) if position == pair[0] else None
            self.values = values + made[-3:]
        return following

    def initial(self, value_type):
        """What a loop's value of that type starts as."""
        return self.pick(value_type)

    def handle(self, name=None):
        name = name or f"v{self.random.randrange(2)}"
        attributes = f'{{container = "", shared_name = "{name}"}}'
        return self.emit("tfl.var_handle", [], [HANDLE], attributes)[0]

    def condition(self):
        return self.emit("tfl.less", [self.pick(INT), self.pick(INT)], [BOOL])[0]

    def some_types(self, least, most):
        count = self.random.randint(least, most)
        return self.random.choices([INT, LIST, HANDLE], [12, 1, 0.5], k=count)

    def fill(self, count):
        program = self.program
        choices = {self.arithmetic: 10, self.grow: 1, self.effect: program.effects}
        if self.depth < 3:
            choices |= {self.loop: 5 if self.depth == 0 else 1.2, self.function_branch: 1}
            if not program.exportable:
                choices |= {self.call: 2, self.region_branch: 1, self.recursion: 0.2}
        for _ in range(count):
            if self.steps < self.budget:
                self.random.choices([*choices], [*choices.values()])[0]()

    def arithmetic(self):
        name = self.random.choice(["tfl.add", "tfl.sub"])
        fresh = self.random.random() < 0.3
        self.binary(name, self.pick(INT), self.constant(7) if fresh else self.pick(INT))

    def grow(self):
        if self.random.random() < 0.6:
            self.concatenate(self.pick(LIST), self.row())
        else:
            axis = self.constant(0, "tensor<1xi32>")
            self.emit("tfl.sum", [self.pick(LIST), axis], [INT], "{keep_dims = false}")

    def effect(self):
        kind = self.random.randrange(2 if self.program.exportable else 3)
        if kind == 0:
            self.emit("tfl.assign_variable", [self.pick(HANDLE), self.pick(INT)], [])
        elif kind == 1:
            self.emit("tfl.read_variable", [self.pick(HANDLE)], [INT])
        else:
            attributes = '{custom_code = "Probe", custom_option = #tfl<const_bytes : "0x">}'
            self.emit("tfl.custom", [self.pick(INT)], [INT] * self.random.randrange(2), attributes)

    def inner(self, values, trips=1):
        return type(self)(self.program, values, self.depth + 1, (self.budget - self.steps) // trips)

    def region(self, arguments, finish, trips=1, terminator=None):
        """A region that may capture this block's values. `finish` returns what it yields."""
        block = self.inner([*self.values[-3:], *arguments], trips)
        block.emit(terminator or self.terminator, finish(block, arguments), [])
        self.steps += block.steps * trips
        header = f"^bb0({declared(arguments)}):" if arguments else ""
        return "\n".join(["{", header, *block.lines, "}"])

    def function(self, inputs, finish, trips=1):
        arguments = self.program.arguments(inputs)
        block = self.inner(arguments, trips)
        return self.program.define(block, arguments, finish(block, arguments))

    @staticmethod
    def computing(outputs):
        def finish(block, arguments):
            block.fill(block.random.randint(0, 4))
            return [block.pick(value_type) for value_type in outputs]

        return finish

    def known(self, choices, trips=1):
        """Now and then, functions that are in use already."""
        room = (self.budget - self.steps) // trips
        fitting = [group for group in choices if sum(callee.steps for callee in group) <= room]
        return self.random.choice(fitting) if fitting and self.random.random() < 0.45 else None

    def call_to(self, callee, operands):
        self.steps += callee.steps
        return self.emit("func.call", operands, callee.outputs, f"{{callee = @{callee.name}}}")

    def call(self):
        (callee,) = self.known([(callee,) for callee in self.program.callees]) or (
            self.function(self.some_types(0, 4), self.computing(self.some_types(0, 3))),
        )
        self.call_to(callee, [self.pick(value_type) for value_type in callee.inputs])

    def branch_functions(self):
        if pair := self.known(self.program.branches):
            return pair
        inputs, finish = self.some_types(1, 3), self.computing(self.some_types(1, 3))
        self.program.branches.append((self.function(inputs, finish), self.function(inputs, finish)))
        return self.program.branches[-1]

    def function_branch(self):
        then, otherwise = self.branch_functions()
        condition, operands = (
            self.condition(),
            [self.pick(value_type) for value_type in then.inputs],
        )
        if self.random.random() < 0.25:
            regions = [
                self.region([], lambda block, _, callee=callee: block.call_to(callee, operands))
                for callee in (then, otherwise)
            ]
            self.emit("tfl.if", [condition], then.outputs, regions=regions)
            return
        attributes = (
            f"{{then_branch = @{then.name}, else_branch = @{otherwise.name}, is_stateless = false}}"
        )
        self.steps += max(then.steps, otherwise.steps)
        self.emit("tf.If", [condition, *operands], then.outputs, attributes)

    def region_branch(self):
        name, end, attributes = self.random.choice(
            [("tfl.if", "tfl.yield", ""), ("tf.IfRegion", "tf.Yield", "{is_stateless = false}")]
        )
        condition, outputs = self.condition(), self.some_types(0, 3)
        regions = [self.region([], self.computing(outputs), terminator=end) for _ in range(2)]
        self.emit(name, [condition], outputs, attributes, regions)

    def recursion(self):
        """`f(n, ...) = f(n - 1, ...) if 0 < n else ...`, on a small `n`."""
        inputs, outputs = [INT, *self.some_types(1, 3)], self.some_types(1, 3)
        arguments = self.program.arguments(inputs)
        block, itself = self.inner(arguments, MAX_TRIPS), self.program.fresh("f")

        def recur(region, _):
            fewer = region.binary("tfl.sub", arguments[0], region.constant(1))
            rest = [region.pick(value_type) for value_type in inputs[1:]]
            return region.call_to(Callee(itself, inputs, outputs, 0), [fewer, *rest])

        block.fill(2)
        more = block.emit("tfl.less", [block.constant(0), arguments[0]], [BOOL])
        regions = [block.region([], recur), block.region([], self.computing(outputs))]
        results = block.emit("tfl.if", more, outputs, regions=regions)
        block.steps *= MAX_TRIPS
        callee = self.program.define(block, arguments, results, itself, reusable=False)
        self.call_to(callee, [self.constant(2), *map(self.pick, inputs[1:])])

    def loop(self):
        """One value counts up to a small bound; the condition may look at the others too."""
        random, program = self.random, self.program
        carried = self.some_types(0, 5)
        counter = random.randint(0, len(carried))
        carried.insert(counter, INT)
        twins = self.twins(carried)

        def cond(block, arguments):
            verdict = block.emit("tfl.less", [arguments[counter], block.bound()], [BOOL])
            block.fill(random.choice([0, 0, 1, 2]))
            if random.random() < 0.15:
                return block.emit("tfl.logical_and", [*verdict, block.condition()], [BOOL])
            return verdict

        def body(block, arguments):
            block.fill(random.randint(0, 5))
            following = [a if random.random() < 0.25 else block.pick(a[1]) for a in arguments]
            block.mirror(twins, arguments, following)
            for position in next((pair for pair in twins if counter in pair), [counter]):
                following[position] = block.binary(
                    "tfl.add", arguments[position], block.constant(1)
                )
            return following

        parts = [cond, body]
        if program.exportable or random.random() < 0.6:
            pair = self.known([*program.loops], MAX_TRIPS + 1)
            if pair is None:
                pair = tuple(self.function(carried, part, MAX_TRIPS + 1) for part in parts)
                program.loops[pair[0], pair[1]] = counter, twins
            carried, (counter, twins) = pair[0].inputs, program.loops[pair]
            parts = [lambda block, values, f=f: block.call_to(f, values) for f in pair]
        operands = [self.initial(value_type) for value_type in carried]
        operands[counter] = self.constant(random.choice([0, 0, 0, 1, MAX_TRIPS]))
        self.start_alike(twins, operands, counter)
        regions = [self.region(program.arguments(carried), part, MAX_TRIPS + 1) for part in parts]
        return self.emit("tfl.while", operands, carried, regions=regions)


class Program:
    def __init__(self, random, exportable, has_twins=True):
        self.random, self.exportable, self.has_twins = random, exportable, has_twins
        self.effects = random.choice([0, 0.3, 1.5])
        self.functions, self.callees, self.branches, self.loops = [], [], [], {}
        self.count, self.slips = 0, None

    def unless_it_slips(self, value, others):
        """While code is being mirrored, a choice now and then comes out differently."""
        return self.slips.choice(others) if self.slips and self.slips.random() < 0.08 else value

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def arguments(self, inputs):
        return [(self.fresh("%a"), value_type) for value_type in inputs]

    def define(self, block, arguments, results, name=None, reusable=True):
        callee = Callee(
            name or self.fresh("f"),
            tuple(value_type for _, value_type in arguments),
            tuple(value_type for _, value_type in results),
            block.steps + 1,
        )
        # The checker runs each public function by itself, on any arguments.
        runs_alone = reusable and all(
            value_type == INT for value_type in (*callee.inputs, *callee.outputs)
        )
        is_public = runs_alone and not self.exportable and self.random.random() < 0.15
        self.add(block, f"{'' if is_public else 'private '}@{callee.name}", arguments, results)
        if reusable:
            self.callees.append(callee)
        return callee

    def add(self, block, name, arguments, results, attributes=""):
        block.emit("func.return", results, [])
        header = f"func.func {name}({declared(arguments)}) -> ({types(results)}) {attributes}{{"
        self.functions.append("\n".join([header, *block.lines, "}"]))

    def main(self):
        arguments = self.arguments([INT, INT])
        block = Block(self, arguments, 0, MAX_STEPS)
        if self.effects:
            for name in "v0", "v1":
                block.emit("tfl.assign_variable", [block.handle(name), block.constant(5)], [])
        block.fill(self.random.randint(0, 2))
        block.loop()
        block.fill(self.random.randint(0, 4))
        results = [block.pick(INT) for _ in range(self.random.randint(1, 3))]
        if self.random.random() < 0.2:
            results.append(block.pick(LIST))
        outputs = ",".join(f"out{index}" for index in range(len(results)))
        entry = f'attributes {{tf.entry_function = {{inputs = "a,b", outputs = "{outputs}"}}}} '
        self.add(block, "@main", arguments, results, entry)
        return "\n".join(self.functions) + "\n"


def names(values):
    return ", ".join(name for name, _ in values)


def types(values):
    return ", ".join(value_type for _, value_type in values)


def declared(values):
    return ", ".join(f"{name}: {value_type}" for name, value_type in values)


def program(random, exportable=False):
    """With `exportable`, only what a `.tflite` file can hold and LiteRT can run."""
    return Program(random, exportable).main()


def programs():
    return st.randoms(use_true_random=True).map(program)
