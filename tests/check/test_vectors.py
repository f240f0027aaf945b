"""Masks, reductions and contractions of vectors: against NumPy, and against mlir-runner."""

from functools import reduce
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
import pytest

from tests.check.running import changed, check, module, outcome, printed, results
from tests.support import bufferizing_flags, llvm, run, run_natively
from xdsl_kernelgen.check.executor.errors import RuntimeFault, Unsupported
from xdsl_kernelgen.transforms.copy_cleanup import CopyCleanupPass

ELEMENTS = {"bool": "i1", "int8": "i8", "int32": "i32", "float16": "f16", "float32": "f32"}
FLOAT_KINDS = {
    "add": np.add,
    "mul": np.multiply,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
INTEGER_KINDS = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": lambda a, b: np.where(a.astype("u4") > b.astype("u4"), a, b),
    "minui": lambda a, b: np.where(a.astype("u4") < b.astype("u4"), a, b),
}
KINDS = [
    *((kind, "f4", function) for kind, function in FLOAT_KINDS.items()),
    *((kind, "i4", function) for kind, function in INTEGER_KINDS.items()),
]
rng = np.random.default_rng(0)


def numbers(shape, dtype="f4"):
    """Small whole numbers other than zero, with which floats add up exactly in any order."""
    return np.asarray(rng.choice([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5], shape), dtype)


def bits(shape):
    """A mask that has enabled and disabled lanes."""
    return rng.permutation(np.arange(np.prod(shape, dtype=int)) % 3 != 1).reshape(shape)


def type_of(array, kind="vector"):
    element = ELEMENTS[array.dtype.name]
    return f"{kind}<{'x'.join([*map(str, array.shape), element])}>" if array.ndim else element


def literal(array):
    text = str(array.tolist()).lower()
    return f"dense<{text}>" if array.ndim else text


class Case(NamedTuple):
    """Ops that compute `%r` from some constants. In `body`, `$a` is the type of `%a`."""

    body: str
    expected: np.ndarray
    values: dict

    def program(self, prints=False):
        """A @main that returns `%r`, or prints the bits of its elements."""
        top, lines, body = [], [], self.body
        for name, value in self.values.items():
            type_ = type_of(value, name if name in ("memref", "tensor") else "vector")
            body = body.replace(f"${name}", type_)
            if name == "memref":
                top.append(f'memref.global "private" @data : {type_} = {literal(value)}')
                lines.append(f"%memref = memref.get_global @data : {type_}")
            else:
                lines.append(f"%{name} = arith.constant {literal(value)} : {type_}")
        lines += (f"%c{n} = arith.constant {n} : index" for n in range(-2, 10))
        result = type_of(self.expected)
        lines.append(body.replace("$r", result))
        if not prints:
            return "\n".join(
                [*top, f"func.func @main() -> {result} {{", *lines, f"return %r : {result} }}"]
            )
        element = ELEMENTS[self.expected.dtype.name]
        cast = {"i1": "extui", "i8": "extsi"}.get(element, "bitcast")
        for n, at in enumerate(np.ndindex(self.expected.shape)):
            lane = f"%lane{n}" if at else "%r"
            if at:
                lines.append(f"{lane} = vector.extract %r{list(at)} : {element} from {result}")
            lines.append(f"%bits{n} = arith.{cast} {lane} : {element} to i32")
            lines.append(f"vector.print %bits{n} : i32")
        return "\n".join([*top, "func.func @main() {", *lines, "return }"])


CASES = {}
NOT_NATIVE = set()
"""The cases that MLIR cannot lower, or lowers wrongly."""


def case(name, body, expected, native=True, **values):
    assert name not in CASES
    CASES[name] = Case(body, np.asarray(expected), {k: np.asarray(v) for k, v in values.items()})
    if not native:
        NOT_NATIVE.add(name)


def masked(op, result="$r", name="%r"):
    return f"{name} = vector.mask %m {{ {op} }} : $m -> {result}"


def mask_cases():
    for sizes in [(1, 2), (0, 3), (2, 3), (-1, 2), (9, 1)]:
        expected = np.zeros((2, 3), bool)
        expected[: max(sizes[0], 0), : sizes[1]] = True
        case(
            f"create_mask {sizes}",
            "%r = vector.create_mask %c{}, %c{} : $r".format(*sizes),
            expected,
        )
    case(
        "constant_mask", "%r = vector.constant_mask [1, 2] : $r", [[True, True, False], [False] * 3]
    )
    for op, size in product(("create_mask %c{}", "constant_mask [{}]"), (0, 1)):
        body = f"%z = vector.{op.format(size)} : vector<i1>\n%r = vector.extract %z[] : i1 from vector<i1>"
        case(f"0-D {op.format(size)}", body, bool(size))
    a, b, m = numbers(5), numbers(5), bits(5)
    case("empty region", masked("vector.yield %a : $a"), a, a=a, m=m)
    body = "vector.mask %m { } : $m\n%r = arith.negf %a : $a"
    case("empty region without results", body, -a, a=a, m=m)
    body = "%r = vector.mask %m, %b { vector.yield %a : $a } : $m -> $r"
    case("empty region with passthru", body, np.where(m, a, b), a=a, b=b, m=m)


def transfer_cases():
    """A tile of 2x3x4 elements at [1, 0, 2], whose last column is out of bounds."""
    data, pad, at = numbers((3, 3, 5)), np.float32(77), "[%c1, %c0, %c2]"
    padded = np.pad(data, [(0, 0), (0, 0), (0, 1)], constant_values=pad)
    maps = [*map("".join, permutations("ijk")), "k", "j", "kj", "ik", "ki", "0k", "k0i", "j0", "00"]
    for results_, kind in product(maps, ("memref", "tensor")):
        used = "".join(sorted(results_.replace("0", "")))
        region = tuple(
            slice(start, start + size) if axis in used else start
            for axis, start, size in zip("ijk", (1, 0, 2), (2, 3, 4), strict=True)
        )
        m = bits(padded[region].shape or 1)
        tile = np.where(m, padded[region], pad) if used else padded[region]
        to_vector = f"{used}->{results_.replace('0', '')}"
        tile = np.einsum(to_vector, tile)
        tile = np.expand_dims(tile, [i for i, axis in enumerate(results_) if axis == "0"])
        tile = np.broadcast_to(tile, [5 if size == 1 else size for size in tile.shape])
        in_bounds = str([axis != "k" for axis in results_]).lower()
        attributes = f"{{in_bounds = {in_bounds}, permutation_map = affine_map<(i, j, k) -> ({', '.join(results_)})>}}"
        # MLIR fails to transpose the mask if the map both skips and swaps dimensions.
        values = {kind: data, "pad": pad, "m": m, "native": results_ != "ki"}
        read = f"vector.transfer_read %{kind}{at}, %pad, %m {attributes} : ${kind}, $r"
        case(f"read {results_} {kind}", f"%r = {read}", tile, **values)
        if kind == "memref":
            case(f"mask around read {results_}", masked(read.replace(", %m ", " ")), tile, **values)
        if "0" in results_:
            continue
        v, written = numbers(m.shape) * 10, padded.copy()
        written[region] = np.where(m, v, padded[region])
        values["native"] = used != "ik"  # Lowering these writes gives invalid IR.
        values["v"] = np.einsum(to_vector, v)
        write = f"vector.transfer_write %v, %{kind}{at}, %m {attributes} : $v, ${kind}"
        around = f"vector.mask %m {{ {write.replace(', %m ', ' ')} }} : $m"
        target = "%memref"
        if kind == "tensor":
            write, around, target = f"%new = {write}", f"%new = {around} -> $tensor", "%new"
        whole = f"\n%r = vector.transfer_read {target}[%c0, %c0, %c0], %pad : ${kind}, $r"
        case(f"write {results_} {kind}", write + whole, written[..., :5], **values)
        if len(results_) < 3:
            case(f"mask around write {results_} {kind}", around + whole, written[..., :5], **values)
    case(
        "read with passthru",
        """%r = vector.mask %m, %other {
          vector.transfer_read %memref[%c0, %c0], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : $memref, $r
        } : $m -> $r""",
        np.float32([[1, -2], [-3, 4], [77, -6]]),
        native=False,
        memref=np.float32([[1, 2], [3, 4]]),
        m=[[True, False, True], [False, True, False]],
        other=np.float32([[-1, -2], [-3, -4], [-5, -6]]),
        pad=pad,
    )


def load_and_store_cases():
    data, v = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([-1, -2, -3, -4])
    for name, at, m, loaded, stored in [
        ("past the end", "%c1, %c0", [1, 0, 1, 0], [4, -2, 6, -4], [1, 2, 3, -1, 5, -3]),
        ("before the start", "%c0, %c-2", [0, 0, 0, 1], [-1, -2, -3, 2], [1, -4, 3, 4, 5, 6]),
        ("into the next row", "%c0, %c2", [0, 1, 1, 0], [-1, 4, 5, -4], [1, 2, 3, -2, -3, 6]),
        ("no lane", "%c9, %c9", [0, 0, 0, 0], v, data),
        ("two rows", "%c0, %c2", [[1, 1], [1, 0]], [[3, 4], [6, -4]], [1, 2, -1, -2, 5, -3]),
    ]:
        m = np.array(m, bool)
        values = {"memref": data, "m": m, "v": v.reshape(m.shape), "native": m.ndim == 1}
        body = f"%r = vector.maskedload %memref[{at}], %m, %v : $memref, $m, $v into $r"
        case(f"maskedload {name}", body, np.float32(loaded), **values)
        body = f"""vector.maskedstore %memref[{at}], %m, %v : $memref, $m, $v
          %r = vector.transfer_read %memref[%c0, %c0], %pad : $memref, $r"""
        case(f"maskedstore {name}", body, np.float32(stored).reshape(2, 3), pad=v[0], **values)


def loop_nest(function, total, terms, kept, mask=None):
    """Combine the enabled `terms` into `total`, one at a time."""
    total = np.array(total)
    for point in np.ndindex(terms.shape):
        if mask is None or mask[point]:
            at = tuple(point[axis] for axis in kept)
            total[at] = function(total[at], terms[point])
    return total


def reduction_cases():
    for kind, dtype, function in KINDS:
        name = f"{kind} {dtype}"
        v, acc, m = numbers(6, dtype), numbers((), dtype), bits(6)
        op = f"vector.reduction <{kind}>, %v : $v into $r"
        case(f"reduction {name}", f"%r = {op}", reduce(function, v), v=v)
        case(f"masked reduction {name}", masked(op), reduce(function, v[m]), v=v, m=m)
        body = masked(op.replace("%v", "%v, %acc"))
        case(
            f"masked reduction with acc {name}",
            body,
            reduce(function, v[m], acc),
            v=v,
            acc=acc,
            m=m,
        )
        v, acc, m = numbers((2, 3, 2), dtype), numbers(3, dtype), bits((2, 3, 2))
        op = f"vector.multi_reduction <{kind}>, %v, %acc [0, 2] : $v to $r"
        case(
            f"multi_reduction {name}", f"%r = {op}", loop_nest(function, acc, v, [1]), v=v, acc=acc
        )
        expected = loop_nest(function, acc, v, [1], m)
        case(f"masked multi_reduction {name}", masked(op), expected, v=v, acc=acc, m=m)
    nothing = {"add": 0, "mul": 1, "and": -1, "or": 0, "xor": 0, "maxui": 0, "minui": -1}
    nothing |= {"maxsi": -128, "minsi": 127}
    identities = [(kind, np.int8(value)) for kind, value in nothing.items()]
    for kind, value in [*identities, ("add", np.float32(0)), ("mul", np.float32(1))]:
        body = masked(f"vector.reduction <{kind}>, %v : $v into $r")
        case(f"no lane {kind} {value.dtype}", body, value, v=numbers(4, value.dtype), m=[False] * 4)
    # These sums depend on their order.
    v = np.float32(rng.normal(size=(3, 4, 5)) * 10.0 ** rng.integers(0, 4, (3, 4, 5)))
    for reduced in ([0], [1], [2], [0, 1], [2, 0], [0, 1, 2], []):
        kept = [axis for axis in range(3) if axis not in reduced]
        acc = numbers([v.shape[axis] for axis in kept])
        body = f"%r = vector.multi_reduction <add>, %v, %acc {reduced} : $v to $r"
        # MLIR's lowering follows the order of the list, and drops `acc` if the list is empty.
        native = reduced not in ([2, 0], [])
        case(f"order of {reduced}", body, loop_nest(np.add, acc, v, kept), native, v=v, acc=acc)


def contraction(name, spec, kind="add", function=np.add, narrow="f4", wide="f4", **options):
    """`spec` is as for `einsum`. The loops are in the order of the alphabet."""
    operands = spec.replace("->", ",").split(",")
    loops, sizes = sorted(set("".join(operands))), {"b": 2, "i": 2, "j": 3, "k": 4, "l": 2}
    a, b, acc = (numbers([sizes[loop] for loop in each]) for each in operands)
    scale = 1 if narrow == wide else 25  # So that the narrow type cannot hold the products.
    a, b, acc = (a * scale).astype(narrow), (b * scale).astype(narrow), acc.astype(wide)
    terms = np.einsum(
        f"{spec.partition('->')[0]}->{''.join(loops)}", a.astype(wide), b.astype(wide)
    )
    maps = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in operands
    )
    iterators = ", ".join('"parallel"' if loop in operands[2] else '"reduction"' for loop in loops)
    op = f"""vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}],
      kind = #vector.kind<{kind}>}} %a, %b, %acc : $a, $b into $r"""
    kept, m = [loops.index(loop) for loop in operands[2]], bits(terms.shape)
    values = {"a": a, "b": b, "acc": acc, **options}
    case(f"contract {name}", f"%r = {op}", loop_nest(function, acc, terms, kept), **values)
    case(
        f"masked contract {name}",
        masked(op),
        loop_nest(function, acc, terms, kept, m),
        m=m,
        **values,
    )


def product_cases():
    for (
        spec
    ) in "k,k-> ik,k->i ik,kj->ij ki,jk->ji bik,bkj->bij kbi,jbk->jib ikl,lkj->ij kl,lk->".split():
        contraction(spec, spec)
    contraction("i8 into i32", "ik,kj->ij", narrow="i1", wide="i4")
    contraction("f16 into f32", "ik,kj->ij", narrow="f2")
    for kind, dtype, function in KINDS:
        contraction(f"of kind {kind} {dtype}", "ik,kj->ij", kind, function, dtype, dtype)
        a, b, acc, m = numbers(2, dtype), numbers(3, dtype), numbers((2, 3), dtype), bits((2, 3))
        op = f"vector.outerproduct %a, %b, %acc {{kind = #vector.kind<{kind}>}} : $a, $b"
        expected, values = function(acc, np.outer(a, b)), {"a": a, "b": b, "acc": acc}
        case(f"outerproduct {kind} {dtype}", f"%r = {op}", expected, **values)
        case(
            f"masked outerproduct {kind} {dtype}",
            masked(op),
            np.where(m, expected, acc),
            m=m,
            **values,
        )
    a, b = numbers(2), numbers(3)
    body = "%r = vector.outerproduct %a, %b : $a, $b"
    case("outerproduct without acc", body, np.outer(a, b), a=a, b=b)
    case("outerproduct with a scalar", body, a * b[0], a=a, b=b[0])
    # The square is 1 + 2^-11 + 2^-24, and rounding it loses the last term.
    a, acc = np.float32([1 + 2**-12]), np.float32([[-1 - 2**-11]])
    body = "%r = vector.outerproduct %a, %a, %acc : $a, $a"
    case("outerproduct is fused", body, np.float32([[2**-24]]), a=a, acc=acc)
    body = """%r = vector.contract {iterator_types = ["reduction"],
      indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
      %a, %a, %acc : $a, $a into $r"""
    case("contract is not fused", body, np.float32(0), a=a, acc=acc[0, 0])
    v = numbers((2, 3, 4))
    for order in permutations(range(3)):
        body = f"%r = vector.transpose %v, {list(order)} : $v to $r"
        case(f"transpose {order}", body, v.transpose(order), v=v)


mask_cases()
transfer_cases()
load_and_store_cases()
reduction_cases()
product_cases()


@pytest.mark.parametrize("name", CASES)
def test_executor_gives_the_expected_bits(name):
    (result,), expected = results(CASES[name].program()), CASES[name].expected
    np.testing.assert_array_equal(result, expected, strict=True)
    assert result.tobytes() == expected.tobytes()


@pytest.mark.native
@pytest.mark.parametrize("name", CASES)
def test_executor_agrees_with_mlir(name):
    """The executor runs the text that mlir-opt prints, in both of its forms."""
    text = CASES[name].program(prints=True)
    expected = printed(text)
    for flags in ([], ["-mlir-print-op-generic"]):
        assert printed(run(llvm("mlir-opt"), *flags, stdin=text).stdout) == expected
    if name not in NOT_NATIVE:
        passes = ["-lower-vector-mask", "-lower-vector-multi-reduction"]
        passes += [*bufferizing_flags(text), "-convert-vector-to-scf=full-unroll"]
        if "contract" in name and ("into" in name or "kind" in name):
            # The default lowering knows neither other kinds nor mixed precision.
            passes += ["-convert-vector-to-llvm=vector-contract-lowering=outerproduct"]
        lowered = run(llvm("mlir-opt"), *passes, stdin=text).stdout
        assert list(map(int, run_natively(lowered, result="void").stdout.split())) == expected


def function(body, result=""):
    """`body` with a mask `%m` of three lanes out of four, and `%v`, whose last lane is poison."""
    return f"""func.func @main() {f"-> {result}" if result else ""} {{
      %c0 = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      %poison = ub.poison : f32
      %m = vector.constant_mask [3] : vector<4xi1>
      %none = vector.constant_mask [0] : vector<4xi1>
      %all = vector.constant_mask [4] : vector<4xi1>
      %v = vector.from_elements %one, %one, %one, %poison : vector<4xf32>
      %buffer = memref.alloca() : memref<3xf32>
      {body}
      return {f"%r : {result}" if result else ""}
    }}"""


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("vector.reduction <add>, %v : vector<4xf32> into f32", 3),
        ("vector.multi_reduction <add>, %v, %one [0] : vector<4xf32> to f32", 4),
        (
            """vector.contract {iterator_types = ["reduction"],
              indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]}
              %v, %v, %one : vector<4xf32>, vector<4xf32> into f32""",
            4,
        ),
    ],
    ids=["reduction", "multi_reduction", "contract"],
)
def test_poison_counts_only_in_enabled_lanes(op, expected):
    text = function(f"%r = vector.mask %m {{ {op} }} : vector<4xi1> -> f32", "f32")
    assert results(text) == [expected]
    assert outcome(changed(text, "mask %m", "mask %all")).results[0].poison is not None


ACCESSES = [
    "%x = vector.transfer_read %buffer[%c0], %one, MASK {in_bounds = [true]} : memref<3xf32>, vector<4xf32>",
    "vector.transfer_write %v, %buffer[%c0], MASK {in_bounds = [true]} : vector<4xf32>, memref<3xf32>",
    "%x = vector.maskedload %buffer[%c0], MASK, %v : memref<3xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>",
    "vector.maskedstore %buffer[%c0], MASK, %v : memref<3xf32>, vector<4xi1>, vector<4xf32>",
]


@pytest.mark.parametrize("access", ACCESSES)
def test_only_enabled_lanes_are_accessed(access):
    def error(mask, before=""):
        return outcome(function(f"{before}\n{access.replace('MASK', mask)}")).error

    assert error("%m") is None
    assert "bounds" in str(error("%all"))
    assert isinstance(error("%bad", "%bad = ub.poison : vector<4xi1>"), RuntimeFault)
    freed = "%freed = memref.alloc() : memref<3xf32>\nmemref.dealloc %freed : memref<3xf32>"
    access = access.replace("%buffer", "%freed")
    assert "freed" in str(error("%m", freed))
    assert error("%none", freed) is None


def test_a_poison_size_gives_a_poison_mask():
    body = "%n = ub.poison : index\n%r = vector.create_mask %n : vector<4xi1>"
    assert outcome(function(body, "vector<4xi1>")).results[0].poison.all()


@pytest.mark.parametrize(
    "body",
    [
        "%x = vector.mask %m { arith.addf %v, %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>",
        f"vector.mask %m {{ {ACCESSES[1].replace('MASK', '%all')} }} : vector<4xi1>",
        "%x = vector.create_mask %c0 : vector<[4]xi1>",
    ],
    ids=["other op", "two masks", "scalable"],
)
def test_masks_that_are_not_modelled(body):
    assert isinstance(outcome(function(body)).error, Unsupported)


MASKED_COPY = """func.func @net(%x: memref<6xf32>, %out: memref<6xf32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %m = vector.constant_mask [6] : vector<8xi1>
  %t = memref.alloc() : memref<6xf32>
  %v = vector.transfer_read %x[%c0], %pad, %m {in_bounds = [true]} : memref<6xf32>, vector<8xf32>
  vector.transfer_write %v, %t[%c0], %m {in_bounds = [true]} : vector<8xf32>, memref<6xf32>
  memref.copy %t, %out : memref<6xf32> to memref<6xf32>
  return
}"""


@pytest.mark.parametrize(("lanes", "status"), [(6, "same"), (5, "different"), (7, "different")])
def test_copy_cleanup_of_masked_transfers_is_checked(lanes, status):
    after = module(MASKED_COPY)
    CopyCleanupPass().run(after)
    assert "memref.copy" not in str(after)
    verdict = check(MASKED_COPY, changed(str(after), "mask [6]", f"mask [{lanes}]"))
    assert verdict.status == status, str(verdict)


def test_a_vectorized_matmul_is_the_same_as_its_linalg_op():
    head = "func.func @f(%a: memref<3x5xf32>, %b: memref<5x2xf32>, %c: memref<3x2xf32>) {"
    before = f"""{head}
      %t = memref.alloca() : memref<3x2xf32>
      memref.copy %c, %t : memref<3x2xf32> to memref<3x2xf32>
      linalg.matmul ins(%a, %b : memref<3x5xf32>, memref<5x2xf32>) outs(%t : memref<3x2xf32>)
      memref.copy %t, %c : memref<3x2xf32> to memref<3x2xf32>
      return
    }}"""
    after = f"""{head}
      %c0 = arith.constant 0 : index
      %pad = ub.poison : f32
      %x = vector.transfer_read %a[%c0, %c0], %pad {{in_bounds = [false, true, false],
        permutation_map = affine_map<(i, k) -> (i, 0, k)>}} : memref<3x5xf32>, vector<4x2x8xf32>
      %y = vector.transfer_read %b[%c0, %c0], %pad {{in_bounds = [true, true, false],
        permutation_map = affine_map<(k, j) -> (0, j, k)>}} : memref<5x2xf32>, vector<4x2x8xf32>
      %z = vector.transfer_read %c[%c0, %c0], %pad : memref<3x2xf32>, vector<4x2xf32>
      %p = arith.mulf %x, %y : vector<4x2x8xf32>
      %m = vector.constant_mask [3, 2, 5] : vector<4x2x8xi1>
      %r = vector.mask %m {{ vector.multi_reduction <add>, %p, %z [2] : vector<4x2x8xf32> to vector<4x2xf32> }}
        : vector<4x2x8xi1> -> vector<4x2xf32>
      vector.transfer_write %r, %c[%c0, %c0] : vector<4x2xf32>, memref<3x2xf32>
      return
    }}"""
    assert check(before, after).status == "same"
    assert check(before, changed(after, "[3, 2, 5]", "[3, 2, 4]")).status == "different"
