"""Generated inputs: typical files, and the worst case of each pass. `n` is about the op count."""

from random import Random


def _function(signature, lines, name="main"):
    return f"func.func @{name}{signature} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def tensorflow_graph(n):
    """Clusters of dense layers of many widths, each with constants of its own outside it."""
    rng, lines, value, width = Random(0), [], "%arg0", 8
    for c in range(n // 52):
        inside, x = [], value
        for layer in range(10):
            k, new = f"{c}_{layer}", rng.randrange(2, 17)
            a, b, y = f"tensor<2x{width}xf32>", f"tensor<{width}x{new}xf32>", f"tensor<2x{new}xf32>"
            bias = ", ".join(f"{rng.uniform(-2, 2):.8f}" for _ in range(new))
            for name, literal, value_type in (
                (
                    "w",
                    f'"0x{rng.randbytes(width * new * 4).translate(bytes(range(64)) * 4).hex().upper()}"',
                    b,
                ),
                ("b", f"[{bias}]", f"tensor<{new}xf32>"),
            ):
                lines.append(
                    f'%{name}{k} = "tf.Const"() <{{value = dense<{literal}> : {value_type}}}> {{device = ""}} : () -> {value_type}'
                )
            inside += [
                f'  %m{k} = "tf.MatMul"({x}, %w{k}) <{{transpose_a = false, transpose_b = false}}> {{device = ""}} : ({a}, {b}) -> {y}',
                f'  %s{k} = "tf.AddV2"(%m{k}, %b{k}) {{device = ""}} : ({y}, tensor<{new}xf32>) -> {y}',
                f'  %r{k} = "tf.{rng.choice(["Relu", "Tanh", "Sigmoid"])}"(%s{k}) {{device = ""}} : ({y}) -> {y}',
            ]
            x, width = f"%r{k}", new
        value = f"%cluster{c}"
        lines += [f'{value} = "tf_device.cluster"() ({{', *inside]
        lines += [f'  "tf_device.return"({x}) : ({y}) -> ()', f'}}) {{device = ""}} : () -> {y}']
    return _function(f"(%arg0: tensor<2x8xf32>) -> {y}", [*lines, f"return {value} : {y}"])


def bufferized(n):
    """Functions as the bufferizer leaves them. Stock xDSL needs `memref.copy` in generic form."""
    rng, functions = Random(0), ["#map = affine_map<(d0, d1) -> (d0, d1)>\n"]
    for f in range(n // 203):
        size = rng.randrange(2, 65)
        t, x = f"memref<{size}x{size}xf32>", "%arg0"
        lines = ["%c0 = arith.constant 0 : index"]
        for i in range(14):
            lines += [
                f"%k{i} = arith.constant {rng.uniform(1, 9):.6e} : f32",
                f"%a{i} = memref.alloc() {{alignment = 64 : i64}} : {t}",
                f"linalg.fill ins(%k{i} : f32) outs(%a{i} : {t})",
                f"linalg.matmul ins({x}, %arg1 : {t}, {t}) outs(%a{i} : {t})",
                f"%b{i} = memref.alloc() {{alignment = 64 : i64}} : {t}",
                f'"memref.copy"(%a{i}, %b{i}) : ({t}, {t}) -> ()',
                f"%x{i} = memref.load %arg1[%c0, %c0] : {t}",
                f"%y{i} = arith.addf %x{i}, %k{i} : f32",
                f'linalg.generic {{indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}} ins({x} : {t}) outs(%b{i} : {t}) {{',
                "^bb0(%in: f32, %out: f32):",
                f"  %0 = arith.mulf %in, %y{i} : f32",
                "  %1 = arith.addf %0, %out : f32",
                "  linalg.yield %1 : f32",
                "}",
                f"memref.store %y{i}, %b{i}[%c0, %c0] : {t}",
                f"memref.dealloc %a{i} : {t}",
            ]
            x = f"%b{i}"
        lines += [
            f'"memref.copy"({x}, %arg2) : ({t}, {t}) -> ()',
            *(f"memref.dealloc %b{i} : {t}" for i in range(0, 14, 4)),
            "return",
        ]
        functions.append(_function(f"(%arg0: {t}, %arg1: {t}, %arg2: {t})", lines, f"f{f}"))
    return "".join(functions)


def weights(megabytes, count=20):
    """Yields the text in pieces."""
    size = megabytes * 10**6 // count // 8
    t, rng = f"tensor<{size}xf32>", Random(0)
    yield f"func.func @main(%v0: {t}) -> {t} {{\n"
    for i in range(count):
        yield f'  %w{i} = "tf.Const"() <{{value = dense<"0x{rng.randbytes(size * 4).hex().upper()}"> : {t}}}> : () -> {t}\n'
    yield '  %r = "tf_device.cluster"() ({\n'
    for i in range(count):
        yield f'    %v{i + 1} = "tf.AddV2"(%v{i}, %w{i}) : ({t}, {t}) -> {t}\n'
    yield f'    "tf_device.return"(%v{count}) : ({t}) -> ()\n  }}) : () -> {t}\n  return %r : {t}\n}}\n'


_M = "memref<4xf32>"


def _copy(source, target):
    return f"memref.copy {source}, {target} : {_M} to {_M}"


def far_reads(n):
    copies = [
        x for i in range(n // 4) for x in (f"%t{i} = memref.alloc() : {_M}", _copy("%s", f"%t{i}"))
    ]
    reads = [
        x
        for i in range(n // 4)
        for x in (f"%x{i} = memref.load %t{i}[%i] : {_M}", f"memref.dealloc %t{i} : {_M}")
    ]
    return _function(f"(%s: {_M}, %i: index)", [*copies, *reads, "return"])


def copy_chain(n):
    """Each link is written after it is copied, and its source freed, so all goes into the target."""
    lines = [f"%t0 = memref.alloc() : {_M}", _copy("%s", "%t0")]
    for i in range(1, n // 4):
        lines += [f"%t{i} = memref.alloc() : {_M}", _copy(f"%t{i - 1}", f"%t{i}")]
        lines += [f"memref.dealloc %t{i - 1} : {_M}", f"memref.store %x, %t{i}[%i] : {_M}"]
    return _function(
        f"(%s: {_M}, %out: {_M}, %i: index, %x: f32)", [*lines, _copy(f"%t{i}", "%out"), "return"]
    )


def copy_call_chain(n):
    body = [f"%t = memref.alloc() : {_M}", _copy("%s", "%t")]
    last = _function(
        f"(%s: {_M}, %i: index) -> f32",
        [f"%x = memref.load %s[%i] : {_M}", "return %x : f32"],
        "f0",
    )
    return last + "".join(
        _function(
            f"(%s: {_M}, %i: index) -> f32",
            [*body, f"%x = call @f{i}(%t, %i) : ({_M}, index) -> f32", "return %x : f32"],
            f"f{i + 1}",
        )
        for i in range(n // 5)
    )


def dead_call_chain(n):
    """Each copy is dead only once the next function's has gone."""
    count, functions = n // 6, []
    for i in range(count):
        call = [f"func.call @f{i + 1}(%t, %p) : ({_M}, i1) -> ()"] if i + 1 < count else []
        lines = [
            f"%t = memref.alloc() : {_M}",
            f"scf.if %p {{ {_copy('%s', '%t')} }}",
            *call,
            "return",
        ]
        text = _function(f"(%s: {_M}, %p: i1)", lines, f"f{i}")
        functions.append(text.replace("func.func", "func.func private") if i else text)
    return "".join(functions)


def _exp(source, target):
    return f"linalg.exp ins({source} : {_M}) outs({target} : {_M})"


def _copy_to_part(source, i, count):
    part = f"memref<4xf32, strided<[1], offset: {4 * i}>>"
    return [
        f"%v{i} = memref.subview %out[{4 * i}] [4] [1] : memref<{4 * count}xf32> to {part}",
        f"memref.copy {source}, %v{i} : {_M} to {part}",
    ]


def concatenation(n):
    """Many temporaries are computed, and only then copied into one buffer."""
    count, lines = n // 4, []
    for i in range(count):
        lines += [f"%t{i} = memref.alloc() : {_M}", _exp("%s", f"%t{i}")]
    for i in range(count):
        lines += _copy_to_part(f"%t{i}", i, count)
    return _function(f"(%s: {_M}, %out: memref<{4 * count}xf32>)", [*lines, "return"])


def cast_chain(n):
    """Each link of a chain of casts is copied and read."""
    lines = [f"%v0 = memref.alloc() : {_M}", _copy("%s", "%v0")]
    for i in range(1, n // 5):
        lines += [f"%v{i} = memref.cast %v{i - 1} : {_M} to {_M}", f"%t{i} = memref.alloc() : {_M}"]
        lines += [_copy(f"%v{i}", f"%t{i}"), f"%x{i} = memref.load %t{i}[%i] : {_M}"]
        lines += [f"vector.print %x{i} : f32"]
    return _function(f"(%s: {_M}, %i: index)", [*lines, "return"])


def one_scratch_buffer(n):
    """Each contents starts as a copy of one fill, is updated, and is copied out."""
    count = n // 4
    lines = [f"%z = memref.alloc() : {_M}", f"linalg.fill ins(%x : f32) outs(%z : {_M})"]
    lines += [f"%t = memref.alloc() : {_M}"]
    for i in range(count):
        lines += [
            _copy("%z", "%t"),
            f"memref.store %x, %t[%i] : {_M}",
            *_copy_to_part("%t", i, count),
        ]
    return _function(f"(%out: memref<{4 * count}xf32>, %x: f32, %i: index)", [*lines, "return"])


def _nests(n, depth, per_level):
    """As many nests as make `n` ops."""
    return range(max(n // (depth * per_level), 1))


def copy_nests(n):
    lines = []
    for _ in _nests(n, 200, 5):
        lines.append("scf.if %p {")
        for d in range(200):
            lines += [
                f"%t{d} = memref.alloc() : {_M}",
                _copy(f"%t{d - 1}" if d else "%s", f"%t{d}"),
            ]
            lines += [
                f"%x{d} = memref.load %t{d}[%i] : {_M}",
                f"scf.for %j{d} = %i to %i step %i {{",
            ]
        lines += ["}"] * 201
    return _function(f"(%s: {_M}, %i: index, %p: i1)", [*lines, "return"])


_T = "tensor<i32>"


def _add(result, a, b):
    return f'{result} = tfl.add {a}, {b} {{fused_activation_function = "NONE"}} : {_T}'


def _while_head(name, operands, tag):
    count = len(operands)
    return [
        f'{name}:{count} = "tfl.while"({", ".join(operands)}) ({{',
        f"^bb0({', '.join(f'%c{tag}_{i}: {_T}' for i in range(count))}):",
        f"%p{tag} = tfl.less(%c{tag}_0, %x) : ({_T}, {_T}) -> tensor<i1>",
        f'"tfl.yield"(%p{tag}) : (tensor<i1>) -> ()',
        "}, {",
        f"^bb0({', '.join(f'%b{tag}_{i}: {_T}' for i in range(count))}):",
    ]


def _while_tail(yielded):
    types = ", ".join([_T] * len(yielded))
    return [f'"tfl.yield"({", ".join(yielded)}) : ({types}) -> ()', f"}}) : ({types}) -> ({types})"]


def wide_loop(n):
    """Each value feeds the next, and the one in the middle is returned."""
    body = [_add(f"%n{i}", f"%b_{max(i - 1, 0)}", "%x") for i in range(n)]
    lines = [*_while_head("%r", ["%x"] * n, ""), *body, *_while_tail([f"%n{i}" for i in range(n)])]
    return _function(f"(%x: {_T}) -> {_T}", [*lines, f"return %r#{n // 2} : {_T}"])


def wide_for(n):
    """The result needs the later half of the values, each through the one before."""
    values, types = range(n), ", ".join(["f32"] * n)
    carried = ", ".join(f"%a{i} = %x" for i in values)
    lines = [f"%r:{n} = scf.for %i = %n to %n step %n iter_args({carried}) -> ({types}) {{"]
    lines += [f"%b{i} = arith.negf %a{min(i + 1, n - 1)} : f32" for i in values]
    lines += [f"scf.yield {', '.join(f'%b{i}' for i in values)} : {types}", "}"]
    return _function("(%x: f32, %n: index) -> f32", [*lines, f"return %r#{n // 2} : f32"])


def twin_shift_registers(n):
    """All values start equal, and each is told from the rest only after the one before it."""
    half, types = n // 2, ", ".join(["f32"] * (n // 2 * 2))
    carried = ", ".join(f"%{side}{i} = %x" for side in "ab" for i in range(half))
    lines = [f"%r:{2 * half} = scf.for %i = %n to %n step %n iter_args({carried}) -> ({types}) {{"]
    following = []
    for side in "ab":
        following += [f"%{side}", *(f"%{side}{i}" for i in range(half - 1))]
        lines.append(f"%{side} = arith.negf %{side}{half - 1} : f32")
    vector = f"vector<{2 * half}xf32>"
    lines += [f"%all = vector.from_elements {', '.join(following)} : {vector}"]
    lines += [f"vector.print %all : {vector}", f"scf.yield {', '.join(following)} : {types}", "}"]
    return _function("(%x: f32, %n: index) -> f32", [*lines, "return %r#0 : f32"])


def loops_in_a_row(n):
    """Each `scf.while` hands two equal values, and one that never changes, to the next."""
    three, values, lines = "f32, f32, f32", ["%x", "%x", "%y"], []
    for i in range(n // 6):
        lines += [
            "%r{}:3 = scf.while (%a = {}, %b = {}, %k = {})".format(i, *values),
            f": ({three}) -> ({three}) {{ %go = arith.cmpf olt, %b, %k : f32",
            f"scf.condition(%go) %a, %b, %k : {three}",
            "} do { ^bb0(%c: f32, %d: f32, %m: f32):",
            "%e = arith.addf %c, %m : f32\n%f = arith.addf %d, %m : f32",
            f"scf.yield %e, %f, %m : {three} }}",
        ]
        values = [f"%r{i}#{position}" for position in range(3)]
    return _function(
        f"(%x: f32, %y: f32) -> ({three})", [*lines, f"return {', '.join(values)} : {three}"]
    )


def outlined_nest(n):
    """Each body runs the next `tf.While`. A constant, and two equal values, pass through them all."""
    three = f"({_T}, {_T}, {_T})"
    arguments, depth = f"(%a: {_T}, %b: {_T}, %k: {_T})", n // 6

    def run(level, operands):
        loop = f'"tf.While"({operands}) {{cond = @cond{level}, body = @body{level}}}'
        return f"%r:3 = {loop} : {three} -> {three}"

    functions = []
    for level in range(depth):
        less = f'%go = "tf.Less"(%b, %k) : ({_T}, {_T}) -> tensor<i1>'
        adds = [f'%{v}1 = "tf.AddV2"(%{v}, %k) : ({_T}, {_T}) -> {_T}' for v in "ab"]
        inner = [run(level + 1, "%a1, %b1, %k"), f"return %r#0, %r#1, %r#2 : {three[1:-1]}"]
        rest = inner if level + 1 < depth else [f"return %a1, %b1, %k : {three[1:-1]}"]
        functions += [
            _function(
                f"{arguments} -> tensor<i1>", [less, "return %go : tensor<i1>"], f"cond{level}"
            ),
            _function(f"{arguments} -> {three}", [*adds, *rest], f"body{level}"),
        ]
    lines = [f'%k = "tf.Const"() {{value = dense<1> : {_T}}} : () -> {_T}', run(0, "%x, %x, %k")]
    main = _function(f"(%x: {_T}) -> {_T}", [*lines, f"return %r#0 : {_T}"])
    return "".join(functions).replace("func.func ", "func.func private ") + main


def loop_nests(n):
    functions = []
    for f in _nests(n, 200, 5):
        lines = []
        for d in range(200):
            lines += _while_head(f"%r{d}", [f"%b{d - 1}_{i}" if d else "%x" for i in range(2)], d)
        for d in reversed(range(200)):
            inner = [f"%r{d + 1}#{i}" if d < 199 else f"%b{d}_{i}" for i in range(2)]
            lines += [_add(f"%n{d}", inner[0], "%x"), *_while_tail([f"%n{d}", inner[1]])]
        functions.append(
            _function(f"(%x: {_T}) -> {_T}", [*lines, f"return %r0#0 : {_T}"], f"f{f}")
        )
    return "".join(functions)


def loop_call_chain(n):
    pair, functions = f"({_T}, {_T})", []
    for i in range(n // 4):
        call = [
            f"%r:2 = call @f{i - 1}(%s, %b) : {pair} -> {pair}",
            f"return %r#0, %r#1 : {_T}, {_T}",
        ]
        body = [_add("%s", "%a", "%a"), *(call if i else [f"return %s, %b : {_T}, {_T}"])]
        functions.append(
            _function(f"(%a: {_T}, %b: {_T}) -> {pair}", body, f"f{i}").replace(
                "func ", "func private ", 1
            )
        )
    call = f"%n:2 = func.call @f{i}(%b_0, %b_1) : {pair} -> {pair}"
    lines = [*_while_head("%r", ["%x", "%x"], ""), call, *_while_tail(["%n#0", "%n#1"])]
    return "".join(functions) + _function(f"(%x: {_T}) -> {_T}", [*lines, f"return %r#0 : {_T}"])


def alternating_dispatches(n):
    t, lines = "tensor<4xf32>", []
    for i in range(n // 2):
        lines.append(f"%i{i + 1} = arith.addi %i{i}, %i0 : index")
        lines.append(f"%d{i + 1} = flow.dispatch @e::@e[%i{i + 1}](%d{i}) : ({t}) -> {t}")
    return _function(f"(%i0: index, %d0: {t}) -> {t}", [*lines, f"return %d{n // 2} : {t}"])


def _clusters(clusters, uses):
    lines = [f'%k = "tf.Const"() <{{value = dense<1> : {_T}}}> : () -> {_T}']
    for c in range(clusters):
        adds = (f'%v{i} = "tf.AddV2"(%k, %k) : ({_T}, {_T}) -> {_T}' for i in range(uses))
        lines += [
            f'%c{c} = "tf_device.cluster"() ({{',
            *adds,
            f"tf_device.return %v0 : {_T}",
            f"}}) : () -> {_T}",
        ]
    return _function("()", [*lines, "return"])


def many_uses(n):
    return _clusters(1, n)


def many_clusters(n):
    return _clusters(n // 3, 1)


_END = '"lmhlo.terminator"() : () -> ()'
_LOOP = [
    '"lmhlo.while"(%p) ({',
    '"lmhlo.copy"(%q, %p) : (memref<i1>, memref<i1>) -> ()',
    _END,
    "}, {",
]
_LOOP_END = [_END, "}) : (memref<i1>) -> ()"]


def many_loops(n):
    return _function(
        "(%p: memref<i1>, %q: memref<i1>)", [*(_LOOP + _LOOP_END) * (n // 4), "return"]
    )


def lmhlo_nests(n):
    nest = _LOOP * 200 + _LOOP_END * 200
    return _function("(%p: memref<i1>, %q: memref<i1>)", [*nest * len(_nests(n, 200, 4)), "return"])


def private_call_chain(n):
    text = copy_call_chain(n)
    return text.replace("func.func ", "func.func private ", text.count("func.func ") - 1)


def dynamic_chain(n):
    """Buffers of three sizes in turn, each of which is read by the next but two of its size."""
    d = "memref<?xf32>"
    lines = ["%c0 = arith.constant 0 : index"]
    for i in range(n // 3):
        older, newer = (f"%t{i - back}" if i >= back else f"%x{i % 3}" for back in (9, 3))
        lines += [
            f"%n{i} = memref.dim {newer}, %c0 : {d}",
            f"%t{i} = memref.alloc(%n{i}) : {d}",
            f"linalg.add ins({older}, {newer} : {d}, {d}) outs(%t{i} : {d})",
        ]
    return _function(f"(%x0: {d}, %x1: {d}, %x2: {d})", [*lines, "return"])


def scans_and_branches(n):
    lines, value = [], "%x"
    for i in range(n // 12):
        lines += [
            f"%s{i} = scf.for %i = %n to %n step %n iter_args(%old = {value}) -> {_M} {{",
            *(f"%new = memref.alloc() : {_M}", _copy("%old", "%new"), f"scf.yield %new : {_M}"),
            f"}}\n%r{i} = scf.if %p -> {_M} {{",
            *(f"%a = memref.alloc() : {_M}", _copy(f"%s{i}", "%a"), f"scf.yield %a : {_M}"),
            "} else {",
            *(f"%b = memref.alloc() : {_M}", _copy("%x", "%b"), f"scf.yield %b : {_M}"),
            "}",
        ]
        value = f"%r{i}"
    return _function(f"(%x: {_M}, %n: index, %p: i1)", [*lines, _copy(value, "%x"), "return"])


def loops_of_blocks(n):
    count, lines = n // 5, []
    for i in range(count):
        lines += [
            f"%t{i} = memref.alloc() : {_M}",
            f"cf.br ^loop{i}\n^loop{i}:",
            _copy(f"%t{i - 1}" if i else "%x", f"%t{i}"),
            f"cf.cond_br %p, ^loop{i}, ^next{i}\n^next{i}:",
        ]
    frees = (f"memref.dealloc %t{i} : {_M}" for i in range(count))
    return _function(f"(%x: {_M}, %p: i1)", [*lines, *frees, "return"])


def loop_nest_chain(n):
    """Nests that copy, fill, map and shift, all through one scratch buffer and a padding each."""
    t, padded = "memref<8x8xf32>", "memref<9x8xf32>"
    part = "memref<8x8xf32, strided<[8, 1]>>"

    def nest(target, kind, source=None, index="%j"):
        load = f"%x = affine.load {source}[%i, {index}] : {t}" if source else ""
        store = f"affine.store {'%x' if source else '%zero'}, {target}[%i, %j] : {kind}"
        rows = 9 if kind == padded else 8
        return f"affine.for %i = 0 to {rows} {{ affine.for %j = 0 to 8 {{ {load} {store} }} }}"

    lines = ["%zero = arith.constant 0.0 : f32", f"%scratch = memref.alloc() : {t}"]
    for i in range(n // 31):
        lines += [
            nest("%scratch", t, "%arg0", "7 - %j"),
            nest("%scratch", t, "%scratch", "%i"),
            f"%b{i} = memref.alloc() : {t}",
            nest(f"%b{i}", t, "%scratch"),
            f"%p{i} = memref.alloc() : {padded}",
            nest(f"%p{i}", padded),
            f"%s{i} = memref.subview %p{i}[0, 0] [8, 8] [1, 1] : {padded} to {part}",
            f"memref.copy %b{i}, %s{i} : {t} to {part}",
            f"%r{i} = affine.load %p{i}[8, 0] : {padded}",
            f"affine.store %r{i}, %arg0[0, 0] : {t}",
        ]
    return _function(f"(%arg0: {t})", [*lines, "return"])


def residual_blocks(n):
    """Blocks that widen a map, filter it and narrow it again. Each is worth two strips."""
    narrow, wide = "tensor<1x12x65536x2xf32>", "tensor<1x12x65536x16xf32>"
    window = 'fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32'
    conv = f"<{{dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, {window}}}>"
    up, down = "tensor<16x1x1x2xf32>", "tensor<2x1x1x16xf32>"
    lines = ['%none = "tfl.no_value"() <{value}> : () -> none']
    for name, weights in ("up", up), ("down", down):
        lines.append(f'%{name} = "tfl.pseudo_const"() <{{value = dense<0.5> : {weights}}}> : () -> {weights}')  # fmt: skip
    for i in range(n // 4):
        lines += [
            f'%a{i} = "tfl.conv_2d"(%x{i}, %up, %none) {conv} : ({narrow}, {up}, none) -> {wide}',
            f'%b{i} = "tfl.max_pool_2d"(%a{i}) <{{filter_height = 3 : i32, filter_width = 3 : i32, {window}}}> : ({wide}) -> {wide}',
            f'%c{i} = "tfl.conv_2d"(%b{i}, %down, %none) {conv} : ({wide}, {down}, none) -> {narrow}',
            f'%x{i + 1} = tfl.add %x{i}, %c{i} {{fused_activation_function = "NONE"}} : {narrow}',
        ]
    return _function(f"(%x0: {narrow}) -> {narrow}", [*lines, f"return %x{n // 4} : {narrow}"])


def skip_connections(n):
    """Tensors of many sizes, each of which is used again a few ops later."""
    rng, sizes, lines = Random(0), [64], []
    for i in range(1, n // 2):
        other, size = rng.randrange(max(i - 6, 0), i), rng.randrange(1, 128)
        a, b, both, y = (f"tensor<{count}xf32>" for count in (sizes[-1], sizes[other], sizes[-1] + sizes[other], size))  # fmt: skip
        lines += [
            f'%j{i} = "tfl.concatenation"(%x{i - 1}, %x{other}) <{{axis = 0 : i32, fused_activation_function = "NONE"}}> : ({a}, {b}) -> {both}',
            f'%x{i} = "tfl.slice"(%j{i}, %start, %size) : ({both}, tensor<1xi32>, tensor<1xi32>) -> {y}',
        ]
        sizes.append(size)
    arguments = "%x0: tensor<64xf32>, %start: tensor<1xi32>, %size: tensor<1xi32>"
    return _function(f"({arguments}) -> {y}", [*lines, f"return %x{i} : {y}"])


WORST_CASES = [
    ("copy-cleanup", "reads at the far end of a block", far_reads),
    ("copy-cleanup", "a chain of copies", copy_chain),
    ("copy-cleanup", "a chain of calls", copy_call_chain),
    ("copy-cleanup", "a chain of calls, each copy dead after the next", dead_call_chain),
    ("copy-cleanup", "a concatenation of thousands of parts", concatenation),
    ("copy-cleanup", "a chain of casts", cast_chain),
    ("copy-cleanup", "one fill and one scratch buffer for all", one_scratch_buffer),
    ("copy-cleanup", "thousands of loop nests on one scratch buffer", loop_nest_chain),
    ("copy-cleanup", "nests 200 deep", copy_nests),
    ("plan-memory", "thousands of buffers live at once", concatenation),
    ("plan-memory", "a chain of copies", copy_chain),
    ("plan-memory", "one scratch buffer with thousands of stored values", one_scratch_buffer),
    ("plan-memory", "a chain of buffers of dynamic sizes", dynamic_chain),
    ("plan-memory", "a chain of private calls", private_call_chain),
    ("plan-memory", "thousands of loops and branches that pass buffers on", scans_and_branches),
    ("plan-memory", "thousands of loops of blocks", loops_of_blocks),
    ("plan-memory", "thousands of loop nests on one scratch buffer", loop_nest_chain),
    ("plan-memory", "nests 200 deep", copy_nests),
    ("reduce-while", "one `scf.for`, each value feeding the next", wide_for),
    ("reduce-while", "two equal shift registers in one loop", twin_shift_registers),
    ("reduce-while", "thousands of `scf.while` in a row, with equal values", loops_in_a_row),
    ("reduce-while", "thousands of `tf.While` inside each other", outlined_nest),
    ("tfl-reduce-while", "one loop, each value feeding the next", wide_loop),
    ("tfl-reduce-while", "nests 200 deep", loop_nests),
    ("tfl-reduce-while", "a chain of calls", loop_call_chain),
    ("tfl-split-layers", "thousands of residual blocks, all at the peak", residual_blocks),
    ("tfl-plan-arena", "tensors of many sizes, with skip connections", skip_connections),
    (
        "iree-flow-hoist-unstreamable-ops",
        "dispatches and arithmetic in turn",
        alternating_dispatches,
    ),
    ("tf-device-constant-sinking", "one constant, a great many uses", many_uses),
    ("tf-device-constant-sinking", "many clusters", many_clusters),
    ("lmhlo-to-tfrt-while", "thousands of loops in a function", many_loops),
    ("lmhlo-to-tfrt-while", "nests 200 deep", lmhlo_nests),
]
