"""Models on which LiteRT's modes matter: with shapes, strings and sizes that change."""

from random import Random

from tests.generators.reduce_while import BOOL, HANDLE, INT, LIST, MAX_STEPS, Block, Program

ONE = "tensor<1xi32>"
PAIR = "tensor<2xi32>"
ANY = "tensor<*xi32>"
WORDS = "tensor<2x!tf_type.string>"
INPUTS = [INT, INT, LIST, WORDS, WORDS]

_NONE = '{fused_activation_function = "NONE"}'


class ModelBlock(Block):
    def some_types(self, least, most):
        count = self.random.randint(least, most)
        return self.random.choices([INT, LIST, ONE, PAIR, ANY, WORDS], [6, 5, 2, 1, 1, 1], k=count)

    def pick(self, value_type):
        if value_type in (INT, LIST) or any(value[1] == value_type for value in self.values):
            return super().pick(value_type)
        if value_type == ONE:
            return self.row()
        if value_type == PAIR:
            return self.pair()
        if value_type == ANY:
            return self.emit("tfl.add", [self.pick(INT), self.pick(INT)], [ANY], _NONE)[0]
        if value_type == WORDS:
            value = f'{{value = dense<["a", "{"b" * self.random.randrange(9)}"]> : {WORDS}}}'
            return self.emit("tfl.pseudo_const", [], [WORDS], value)[0]
        return super().pick(value_type)

    @staticmethod
    def computing(outputs):
        """A branch often returns a size."""

        def finish(block, arguments):
            block.fill(block.random.randint(0, 3))
            block.values += [block.size()] * block.random.choice([0, 4])
            return [block.pick(value_type) for value_type in outputs]

        return finish

    def initial(self, value_type):
        """A loop's value may start with a more exact type than it keeps."""
        if value_type == LIST and self.random.random() < 0.5:
            return self.random.choice([self.row, self.pair, self.empty])()
        return self.pick(INT if value_type == ANY and self.random.random() < 0.7 else value_type)

    def fill(self, count):
        choices = {self.arithmetic: 4, self.grow: 4, self.effect: self.program.effects / 3}
        choices |= {self.size: 3, self.count_up: 2, self.shorten: 1, self.broadcast: 1}
        choices |= {self.fold: 0.5, self.shuffle: 0.5, self.pair: 0.5, self.reshape: 0.5}
        if self.depth < 3:
            choices |= {self.loop: 3 if self.depth == 0 else 0.7, self.function_branch: 3}
            choices |= {self.guarded: 0.7}
        for _ in range(count):
            if self.steps < self.budget:
                self.random.choices([*choices], [*choices.values()])[0]()

    def function(self, inputs, finish, trips=1):
        """Many a function has dead code that keeps LiteRT out of its fixed mode."""

        def with_dead_code(block, arguments):
            if self.random.random() < 0.6:
                self.random.choice([block.count_up, block.count_up, block.reshape])()
                block.values = list(arguments)
            return finish(block, arguments)

        return super().function(inputs, with_dead_code, trips)

    def function_branch(self):
        """Its results are mostly the only values of their types that later ops can use."""
        super().function_branch()
        label = self.values[-1][0].partition("#")[0]
        results = [value for value in self.values if value[0].partition("#")[0] == label]
        self.values += results * 6

    def pair(self):
        attributes = "{axis = 0 : i32, values_count = 2 : i32}"
        return self.emit("tfl.pack", [self.pick(INT), self.pick(INT)], [PAIR], attributes)[0]

    def empty(self):
        return self.slice(self.row(), 1, "tensor<0xi32>")

    def slice(self, value, start, value_type, shrinks=False):
        begin, step = self.constant(start, ONE), self.constant(1, ONE)
        masks = {
            "begin": 0,
            "end": not shrinks,
            "ellipsis": 0,
            "new_axis": 0,
            "shrink_axis": shrinks,
        }
        attributes = "".join(f"{name}_mask = {int(mask)} : i32, " for name, mask in masks.items())
        operands = [value, begin, step, step]
        return self.emit(
            "tfl.strided_slice", operands, [value_type], f"{{{attributes}offset = false}}"
        )[0]

    def grow(self):
        parts = [self.pick(LIST), self.pick(self.random.choice([ONE, ONE, PAIR, LIST]))]
        self.concatenate(*parts)

    def shorten(self):
        self.slice(self.pick(LIST), 1, LIST)

    def size(self, value=None):
        """LiteRT computes these when it prepares the subgraph."""
        (shape,) = self.emit("tfl.shape", [value or self.pick(LIST)], [ONE])
        if value or self.random.random() < 0.5:
            return self.slice(shape, 0, INT, shrinks=True)
        return shape

    def fold(self):
        self.emit("tfl.mul", [self.constant(2), self.constant(3)], [INT], _NONE)

    def count_up(self):
        """An op that LiteRT sizes at run time."""
        (end,) = self.emit("tfl.floor_mod", [self.pick(INT), self.constant(3)], [INT])
        self.emit("tfl.range", [self.constant(0), end, self.constant(1)], [LIST])

    def reshape(self):
        """It is sized at run time too, though its type is static."""
        (one,) = self.emit("tfl.floor_mod", [self.row(), self.constant(1)], [ONE])
        (two,) = self.emit("tfl.add", [one, self.constant(2)], [ONE], _NONE)
        self.emit("tfl.reshape", [self.pick(PAIR), two], [PAIR])

    def broadcast(self):
        term = self.constant(
            1, self.random.choice([INT, ONE, "tensor<1x1xi32>", "tensor<1x2xi32>"])
        )
        self.emit("tfl.add", [self.pick(ANY), term], [ANY], _NONE)

    def shuffle(self):
        attributes = "{axis = 0 : i32, batch_dims = 0 : i32}"
        self.emit("tfl.gather", [self.pick(WORDS), self.constant(1, PAIR)], [WORDS], attributes)

    def guarded(self):
        """A branch with an op that fits only the size for which that branch runs."""
        value = self.pick(LIST)
        (fits,) = self.emit("tfl.equal", [self.size(value), self.constant(2)], [BOOL])

        def then(block, arguments):
            block.count_up()
            return block.emit("tfl.reshape", [arguments[0], block.constant(2, ONE)], [PAIR])

        names = [self.function([LIST, INT], part).name for part in (then, self.computing([PAIR]))]
        attributes = "{{then_branch = @{}, else_branch = @{}, is_stateless = false}}".format(*names)
        self.emit("tf.If", [fits, value, self.pick(INT)], [PAIR], attributes)


def program(seed, has_twins=True):
    """The text of a model whose inputs have the types `INPUTS`."""
    random = Random(seed)
    model = Program(random, exportable=True, has_twins=has_twins)
    arguments = model.arguments(INPUTS)
    block = ModelBlock(model, arguments, 0, MAX_STEPS)
    if model.effects:
        for name in "v0", "v1":
            block.emit("tfl.assign_variable", [block.handle(name), block.constant(5)], [])
    block.fill(random.randint(0, 2))
    carried = block.loop()
    block.fill(random.randint(0, 3))
    results = [
        *random.sample(carried, random.randint(1, (len(carried) + 1) // 2)),
        block.values[-1],
    ]
    model.add(
        block,
        "@main",
        arguments,
        [v for v in dict.fromkeys(results) if v[1] != HANDLE] or arguments[:1],
    )
    return "\n".join(model.functions) + "\n"
