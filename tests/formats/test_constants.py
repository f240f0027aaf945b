"""Constants, locations and other attributes come back exactly."""

import struct
import tracemalloc
from random import Random

import pytest
from xdsl.dialects import builtin
from xdsl.parser import Parser
from xdsl.xdsl_opt_main import xDSLOptMain

import xdsl_kernelgen as kg
from tests.support import data_files, llvm, run
from xdsl_kernelgen.formats.mlir.text import new_context
from xdsl_kernelgen.ir import floats

EXACT = r"""
dense<0xFF800000> : tensor<2xf32>
dense<[0x7FC00001, 0xFF800001, 0x7F800000, 1.401300e-45]> : tensor<4xf32>
dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>
dense<[0x7FF0000000000001, 4.940660e-324]> : tensor<2xf64>
dense<[0x7E01, 0xFC00, 5.960460e-08]> : vector<3xf16>
dense<[0x7FC1, -0.000000e+00]> : tensor<2xbf16>
dense<[0x7F, 4.480000e+02]> : tensor<2xf8E4M3FN>
dense<"0x7C80FF"> : tensor<3xf8E5M2>
dense<[5.000000e-01, 6.000000e+00]> : tensor<2xf4E2M1FN>
dense<[1.00000000000000000000000000000000001, 2.0]> : tensor<2xf128>
dense<"0x05"> : tensor<3xi1>
dense<"0xFF"> : tensor<20xi1>
dense<"0x0F0708"> : tensor<3xi4>
dense<[-8, 7]> : tensor<2xi4>
dense<[18446744073709551615, 0]> : tensor<2xui64>
dense<[170141183460469231731687303715884105727, 1]> : tensor<2xi128>
dense<"0x010203040506"> : tensor<2xi24>
dense<[(0x7FC00001,-0.000000e+00), (1.000000e+00,0xFF800000)]> : tensor<2xcomplex<f32>>
dense<(1,-2)> : tensor<3xcomplex<i8>>
dense<["a\22>b", "\FF\00"]> : tensor<2x!tf_type.string>
dense<> : tensor<2x0xi32>
sparse<[[0, 1], [1, 0]], [0xFF800000, -0.000000e+00]> : tensor<2x2xf32>
dense_resource<__elided__> : tensor<9xf32>
0x7F800001 : f32
0xFFF0000000000000 : f64
-0.000000e+00 : f16
0x7FFF8000000000000001 : f80
0.899999976 : f32
-128 : i8
255 : ui8
array<f32: 0x7FC00001, -0.000000e+00>
array<i1: true, false>
[1, 2.500000e+00, 3 : i32, 0x7FF0000000000000 : f64, unit, @a::@"b c"]
{"a key" = "\0A\\\22", b, c = "\C3\A9\FF"}
"text" : !tf_type.string
distinct[0]<42 : i32>
#hal.device.target<"local", [#x.y<"a>b", (i32) -> i32>]> : !hal.device
#tfl<const_bytes : "0x00">
tensor<2x?x!quant.uniform<i8<-127:127>:f32:0, {1.0E-3:1,2.0}>>
tensor<*x!tf_type.resource<tensor<2xf32>>>
memref<0x2xf32, strided<[?, 1], offset: ?>, #gpu.address_space<workgroup>>
vector<[4]x2xf32>
tuple<i32, tuple<>, none>
loc(fused<"why">["f":1:2 to 3:4, "g":5:6 to :7, callsite("\C3\A9"("h":8:9) at "name")])
""".strip().splitlines()


def module_with(attribute):
    return f'"tf.Thing"() {{value = {attribute}}} : () -> ()\n'


def value_of(attribute):
    return kg.parse(module_with(attribute)).ops.first.attributes["value"]


@pytest.mark.parametrize("attribute", EXACT)
def test_an_attribute_comes_back_as_written(attribute):
    assert module_with(attribute) in kg.to_text(kg.parse(module_with(attribute)))


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("dense<1.0> : tensor<f32>", "dense<1.000000e+00> : tensor<f32>"),
        (
            "dense<[ 0.9,-0.0 ]> : tensor<2xf32>",
            "dense<[0.899999976, -0.000000e+00]> : tensor<2xf32>",
        ),
        ("dense<[2, 2]> : tensor<2xi8>", "dense<2> : tensor<2xi8>"),
        ("dense<[1, // one\n 0]> : tensor<2xi1>", "dense<[true, false]> : tensor<2xi1>"),
        ("1.0e39 : f32", "0x7F800000 : f32"),
        ("7", "7 : i64"),
        ("memref<2xf32, affine_map<(i) -> (i)>, 0>", "memref<2xf32>"),
    ],
)
def test_hand_written_attributes_get_mlirs_spelling(written, printed):
    assert module_with(printed) in kg.to_text(kg.parse(module_with(written)))


@pytest.mark.parametrize(
    ("attribute", "data"),
    [
        ("dense<0xFF800000> : tensor<2xf32>", "000080ff000080ff"),
        ("dense<[0.0, -0.0]> : tensor<2xf32>", "0000000000000080"),
        ("dense<[0x7F800001]> : tensor<1xf32>", "0100807f"),
        ('dense<"0x05"> : tensor<3xi1>', "ff00ff"),
        ('dense<"0x010001"> : tensor<3xi1>', "ff00ff"),
        ('dense<"0x0F07"> : tensor<2xi4>', "ff07"),
        ("dense<[255, -1]> : tensor<2xi8>", "ffff"),
        ("dense<(1.0,2.0)> : tensor<1xcomplex<f16>>", "003c0040"),
    ],
)
def test_decoded_bytes(attribute, data):
    assert value_of(attribute).data.data.hex() == data


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("0x7FC00001 : f32", "0x7FC00002 : f32"),
        ("0x7E01 : f16", "0x7E02 : f16"),
        ("dense<0.0> : tensor<f32>", "dense<-0.0> : tensor<f32>"),
    ],
)
def test_different_bits_are_different_attributes(a, b):
    assert value_of(a) != value_of(b)


def test_equal_bits_are_equal_attributes():
    a, b = value_of("dense<[1, 2]> : tensor<2xi8>"), value_of('dense<"0x0102"> : tensor<2xi8>')
    assert a == b == builtin.DenseIntOrFPElementsAttr.from_list(a.type, [1, 2])
    assert hash(a) == hash(b)


def test_constants_that_xdsl_made_are_written_exactly():
    text = "%0 = arith.constant dense<[[1.5, 2.0]]> : tensor<1x2xf32>"
    module = Parser(new_context(), text).parse_module()
    constant = module.ops.first
    bits = builtin.BytesAttr(bytes.fromhex("0100807f00000080"))
    constant.properties["value"] = builtin.DenseIntOrFPElementsAttr(constant.result.type, bits)
    assert "dense<[[0x7F800001, -0.000000e+00]]>" in kg.to_text(module)


@pytest.mark.parametrize(
    ("attribute", "cause"),
    [
        ("dense<[1, 2, 3]> : tensor<2xi32>", "do not have the shape [2]"),
        ("dense<[[1], [2, 3]]> : tensor<3x1xi32>", "do not have the shape"),
        ("dense<[1, x]> : tensor<2xi32>", "expected numbers"),
        ("dense<300> : tensor<2xi8>", "out of the range of i8"),
        ("dense<1.5> : tensor<2xi8>", "expected integers"),
        ("dense<0x1FFFF> : tensor<f16>", "more bits than f16"),
        ('dense<"0x0102"> : tensor<3xi8>', "has 2 bytes, but its type needs 3"),
        ('dense<"0xZZ"> : tensor<1xi8>', "hex bytes"),
        ("dense<1> : tensor<?xi8>", "static shape"),
        ("256 : i8", "out of range"),
        ("#nowhere", "undefined alias '#nowhere'"),
    ],
)
def test_a_bad_constant_is_refused(attribute, cause):
    with pytest.raises(kg.KernelgenError) as caught:
        kg.parse(module_with(attribute))
    assert cause in caught.value.message


def test_a_huge_splat_costs_no_memory():
    line = "%cst = arith.constant dense<1.000000e+00> : tensor<1000000x1000000xf32>"
    kg.parse("%0 = arith.constant 1 : i32")
    tracemalloc.start()
    module = kg.parse(line)
    assert line in kg.to_text(module)
    assert module.ops.first.value == kg.parse(line).ops.first.value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


def test_long_weights_come_back_and_decode():
    raw = Random(0).randbytes(400_000)
    attribute = f'dense<"0x{raw.hex().upper()}"> : tensor<100000xf32>'
    assert module_with(attribute) in kg.to_text(kg.parse(module_with(attribute)))
    assert value_of(attribute).data.data == raw


RESOURCES = """\
module {
  memref.global "private" constant @w : memref<2xf32> = dense_resource<blob>
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x04000000000080FF00000080"
    }
  },
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cse)",
      verify_each: true
    }
  }
#-}
"""


def test_resources_survive():
    assert kg.to_text(kg.parse(RESOURCES)) == RESOURCES


def test_aliases_of_dialect_attributes_survive_and_nested_ones_expand():
    text = (
        '#m = affine_map<(d0) -> (d0)>\n#enc = #x.enc<[#m]>\n"tf.A"() : () -> tensor<2xf32, #enc>'
    )
    output = kg.to_text(kg.parse(text))
    assert "#enc = #x.enc<[affine_map<(d0) -> (d0)>]>\n" in output
    assert "tensor<2xf32, #enc>" in output


def test_locations_survive_also_when_defined_after_their_use():
    text = 'func.func @f(%a: i32 loc(#b)) {\n  return loc(#c)\n} loc(unknown)\n#b = loc("é.py":1:2)\n#c = loc("n"(#b))'
    module = kg.parse(text, "in.mlir")
    output = kg.to_text(module)
    assert '%arg0: i32 loc("\\C3\\A9.py":1:2)' in output
    assert "return loc(#loc1)" in output
    assert '#loc = loc("\\C3\\A9.py":1:2)\n#loc1 = loc("n"(#loc))\n#loc2 = loc(unknown)\n' in output
    assert "loc" not in kg.to_text(module, locations=False)


@pytest.mark.native
def test_mlir_reads_the_same_bits_before_and_after():
    text = "".join(map(module_with, EXACT))
    opt = [llvm("mlir-opt"), "-allow-unregistered-dialect"]
    assert run(*opt, stdin=kg.to_text(kg.parse(text))).stdout == run(*opt, stdin=text).stdout


@pytest.mark.native
@pytest.mark.parametrize(("type", "size"), [(builtin.f16, 2), (builtin.f32, 4), (builtin.f64, 8)])
def test_floats_are_spelt_as_mlir_spells_them(type, size):
    rng, code = Random(size), {2: "<e", 4: "<f", 8: "<d"}[size]
    samples = [rng.randbytes(size) for _ in range(300)]
    samples += [
        struct.pack(code, round(rng.uniform(-99, 99), rng.randrange(4))) for _ in range(300)
    ]
    text = "".join(module_with(f"0x{bits[::-1].hex()} : {type}") for bits in samples)
    printed = run(llvm("mlir-opt"), "-allow-unregistered-dialect", stdin=text).stdout
    theirs = [
        line.split(" = ")[1].split(" :")[0] for line in printed.splitlines() if "value" in line
    ]
    assert [floats.spell(bits, type) for bits in samples] == theirs


@pytest.mark.native
@pytest.mark.parametrize(
    "path", [*data_files("corpus/memref/*.mlir"), *data_files("cases/constants/*")]
)
def test_mlir_reprints_our_output_as_it_does_the_input(path):
    ours = run("xdsl-opt", path, "-f", "kernelgen", "-t", "kernelgen").stdout
    flags = ["-mlir-print-op-generic", *["-mlir-print-debuginfo"] * (".loc" in path.name)]
    assert (
        run(llvm("mlir-opt"), *flags, stdin=ours).stdout
        == run(llvm("mlir-opt"), *flags, path).stdout
    )


@pytest.mark.parametrize(
    "path",
    [
        p
        for folder in ("memref", "tfl", "tf_device")
        for p in data_files(f"corpus/{folder}/*.mlir", exclude=[".loc"])
    ],
)
def test_a_file_comes_back_byte_for_byte(path, capsys):
    """Also with the names of its values kept, as `xdsl-opt` keeps them."""
    generic = ".generic" in path.name and path.parent.name == "memref"
    expected = path.read_text().rstrip("\n")
    assert kg.to_text(kg.read(path), generic=generic).rstrip("\n") == expected
    flags = ["--print-op-generic"] if generic else []
    xDSLOptMain(args=[str(path), "-f", "kernelgen", *flags]).run()
    assert capsys.readouterr().out.rstrip("\n") == expected


@pytest.mark.parametrize("literal", ["%s", "[%s]", "[1.0, %s]"])
def test_a_value_is_no_element_of_a_constant(literal):
    with pytest.raises(kg.KernelgenError, match="expected numbers in nested brackets"):
        kg.parse(f"%0 = arith.constant dense<{literal}> : tensor<1xf32>")
