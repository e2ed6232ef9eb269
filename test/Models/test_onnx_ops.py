"""What ONNX's node tests leave out: edge values, dynamic sizes, whole decoders."""

import itertools

import disc_ral
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import ops_onnx
import pytest
import stand_in
import torch
from onnx.reference import ReferenceEvaluator

rng = np.random.default_rng(0)


def normal(*shape):
    return rng.normal(size=shape).astype(np.float32)


class Model:
    """Each value of the nodes is an output, unless its name starts with _."""

    def __init__(self, path, inputs, nodes, opset=21, **weights):
        self.path, self.proto = (
            path,
            onnx.parser.parse_model(
                f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
                f"model ({inputs}) => () {{ {nodes} }}"
            ),
        )
        graph = self.proto.graph
        for name, value in weights.items():
            weight = onnx.numpy_helper.from_array(np.asarray(value), name)
            graph.initializer.append(weight)
        names = (name for node in graph.node for name in node.output)
        self.names = [name for name in names if name and name[0] != "_"]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.names)
        onnx.save(self.proto, path)
        self.program = disc_ral.from_onnx(path)

    def __call__(self, *inputs):
        results = self.program(*map(np.asarray, inputs))
        return results if isinstance(results, tuple) else (results,)

    def check(self, *inputs, peer=None):
        """ONNX Runtime lacks many ops on unsigned types, which the reference has."""
        names = [value.name for value in self.proto.graph.input]
        feeds = dict(zip(names, map(np.asarray, inputs), strict=True))
        wanted = (peer or onnxruntime.InferenceSession)(str(self.path)).run(None, feeds)
        for name, a, b in zip(self.names, self(*inputs), wanted, strict=True):
            if a.dtype.kind == "f":
                np.testing.assert_allclose(a, b, 1e-4, 1e-5, err_msg=name, strict=True)
            else:
                np.testing.assert_array_equal(a, b, err_msg=name, strict=True)


@pytest.fixture
def model(tmp_path):
    return lambda *args, **kwargs: Model(tmp_path / "model.onnx", *args, **kwargs)


def test_a_sample_of_the_node_tests():
    names = "argmax cumsum gathernd layernormalization loop pad quantizelinear"
    names += " reducesum scatterelements squeeze topk upsample"
    cases = filter(ops_onnx.is_ordinary, ops_onnx.find_cases(names.split()))
    verdicts = {case.name: ops_onnx.judge(case) for case in [*cases][::7]}
    assert len(verdicts) >= 12
    assert verdicts == dict.fromkeys(verdicts, (ops_onnx.RIGHT, ""))


@pytest.mark.parametrize("type", ["uint8", "uint64"])
def test_unsigned(type, model, tmp_path):
    nodes = """
    quotient = Div(x, y)  rest = Mod(x, y)  most = Max(x, y)  less = Less(x, y)
    size = Abs(x)  sign = Sign(x)  clipped = Clip(x, low, high)
    real = Cast<to = 11>(x)  long = Cast<to = 7>(x)
    shifted = BitShift<direction = "RIGHT">(x, three)
    least = ReduceMin(x, last)  place = ArgMax<axis = 2>(x)
    top, order = TopK(x, two)
    """
    top = np.iinfo(type).max
    numbers = {"low": 9, "high": top - 9, "three": 3}
    weights = {name: np.array(value, type) for name, value in numbers.items()}
    inputs = f"{type}[1, 2, N] x, {type}[1, 2, N] y"
    unsigned = model(inputs, nodes, last=[-1], two=[2], **weights)
    values = np.array([1, 7, 100, top // 2, top // 2 + 1, top - 55, top], type)
    x, y = (np.stack([grid.ravel()] * 2)[None] for grid in np.meshgrid(values, values))
    unsigned.check(x, y, peer=ReferenceEvaluator)
    quotient = stand_in.run_again(unsigned.program, tmp_path, x, y)
    np.testing.assert_array_equal(quotient, x // y, strict=True)


def test_unsigned_images(model):
    nodes = """
    pooled, places = MaxPool<kernel_shape = [2, 2], pads = [1, 0, 0, 1]>(x)
    sums = ConvInteger<pads = [1, 1, 1, 1]>(x, filter, zero)
    products = MatMulInteger(x, matrix, zero)
    real = DequantizeLinear(x, scale, zero)
    _more = Mul(real, real)
    again = QuantizeLinear(_more, scale, zero)
    added = com.microsoft.QLinearAdd(x, scale, zero, again, scale, zero, scale, zero)
    """
    filter, matrix, x = (
        rng.integers(256, size=shape, dtype=np.uint8)
        for shape in ((3, 2, 2, 2), (5, 3), (1, 2, 4, 5))
    )
    weights = {"zero": np.uint8(130), "scale": np.float32(1 / 64)}
    model("uint8[1, 2, H, 5] x", nodes, filter=filter, matrix=matrix, **weights).check(
        x
    )


@pytest.mark.parametrize("type", ["float16", "bfloat16"])
def test_sums_of_halves(type, model):
    nodes = """
    mean = GlobalAveragePool(x)
    pooled = AveragePool<kernel_shape = [64, 64]>(x)
    sum = ReduceSum(x)
    norm = ReduceL2(x)
    image = Conv(x, x)
    _row = Flatten(x)
    dot = Gemm<transB = 1>(_row, _row)
    running = CumSum(_row, one)
    shares = Softmax(_row)
    centred = InstanceNormalization(x, unit, unit)
    """
    dtype = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16}[type]
    halves = model(f"{type}[1, 1, 64, 64] x", nodes, 22, one=1, unit=np.ones(1, dtype))
    results = halves(np.ones((1, 1, 64, 64), dtype))
    assert {result.dtype for result in results} == {np.dtype(dtype)}
    lasts = [float(result.flat[-1]) for result in results]
    assert lasts == [1, 1, 4096, 64, 4096, 4096, 4096, 1 / 4096, 1]


def test_activation_of_halves_is_rounded_once(model):
    x = np.float16([-3.5, -3, -1e-3, 2])
    gelu, elu = model("float16[4] x", "a = Gelu(x)  b = Elu(x)")(x)
    exact = torch.tensor(x).double()
    np.testing.assert_allclose(gelu, torch.nn.functional.gelu(exact), 2e-3)
    np.testing.assert_allclose(elu, torch.nn.functional.elu(exact), 2e-3)


def test_windows_of_any_size(model):
    window = "kernel_shape = [3, 3], strides = [2, 2]"
    nodes = f"""
    whole = AveragePool<{window}, ceil_mode = 1, count_include_pad = 1>(x)
    padded = AveragePool<{window}, ceil_mode = 1, count_include_pad = 1,
                         pads = [1, 2, 0, 2]>(x)
    inner = AveragePool<{window}, ceil_mode = 1, pads = [1, 1, 1, 1]>(x)
    most = MaxPool<{window}, ceil_mode = 1, pads = [1, 1, 1, 1]>(x)
    same = Conv<{window}, auto_pad = "SAME_LOWER", group = 2>(x, w)
    back = ConvTranspose<{window}, pads = [1, 0, 0, 1], group = 2>(x, w)
    """
    windows = model("float[1, 4, H, W] x", nodes, w=normal(4, 2, 3, 3))
    for size in ((4, 4), (3, 7), (6, 5)):
        windows.check(normal(1, 4, *size))
    with pytest.raises(disc_ral.ExecutionError, match="window is larger"):
        windows(normal(1, 4, 1, 1))


def test_transposed_convolution_of_infinite_weights(model):
    nodes = """
    fixed = ConvTranspose<strides = [2], group = 2, output_padding = [1]>(x, weights)
    given = ConvTranspose<strides = [3], dilations = [2], pads = [1, 0]>(x, w)
    """
    w = normal(4, 3, 2)
    w[0, 0, 0], w[3, 1, 1] = np.inf, np.nan
    back = model("float[2, 4, N] x, float[4, 3, 2] w", nodes, weights=w)
    for given in (w, normal(4, 3, 2)):
        back.check(normal(2, 4, 3), given)


def test_slices_with_any_bounds(model):
    inputs = "float[N, 3] x, int64[1] start, int64[1] end, int64[1] step"
    nodes = "a = Slice(x, start, end, zero, step)  b = Slice(x, four, zero, zero, back)"
    slices = model(inputs, nodes, zero=[0], four=[4], back=[-1])
    peer = onnxruntime.InferenceSession(slices.path)
    bounds = -(2**63), -9, -4, -1, 0, 2, 4, 9
    for start, end, step in itertools.product(bounds, bounds, (-3, -1, 1, 2)):
        slices.check(normal(4, 3), [start], [end], [step], peer=lambda _: peer)
    assert [y.shape for y in slices(normal(0, 3), [4], [0], [-1])] == [(0, 3)] * 2
    # ONNX clamps this end like any other, though ONNX Runtime does not.
    slices.check(normal(4, 3), [-1], [2**63 - 1], [-1], peer=ReferenceEvaluator)
    with pytest.raises(disc_ral.ExecutionError, match="a step is zero"):
        slices(normal(4, 3), [0], [4], [0])


def test_lists_of_any_length(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["": 18]>
    model (float[2, 3] x, int64[A] pads, int64[B] axes, int64[C] shape)
        => (float[?, ?] y) <float[?, ?, ?] more, float[?, ?] fewer> {
      padded = Pad(x, pads)  more = Unsqueeze(padded, axes)
      fewer = Squeeze(more, axes)  y = Reshape(fewer, shape)
    }
    """
    onnx.save(onnx.parser.parse_model(text), path := tmp_path / "lists.onnx")
    program, x = disc_ral.from_onnx(path), normal(2, 3)
    lists = [*map(np.int64, ([0, 1, 1, 0], [1], [2, -1]))]
    expected = np.pad(x, ((0, 1), (1, 0))).reshape(2, -1)
    np.testing.assert_array_equal(program(x, *lists), expected, strict=True)
    for i, op in enumerate(["Pad", "Unsqueeze", "Reshape"]):
        with pytest.raises(disc_ral.ExecutionError, match=f"{op} node.*do not match"):
            program(x, *lists[:i], np.int64([1, 2, 6]), *lists[i + 1 :])


def test_ops_that_onnx_took_from_its_runtime(model):
    nodes = """
    gelu = com.microsoft.Gelu(x)
    lower = com.microsoft.Trilu<upper = 0>(x)
    sampled = com.microsoft.GridSample(x, grid)
    picked = com.microsoft.GatherND(x, places)
    padded = com.microsoft.Pad<mode = "reflect">(x, pads)
    steps = com.microsoft.Range(scale, end, scale)
    shorts = com.microsoft.QuantizeLinear<axis = 1>(x, scales, zeros)
    reals = com.microsoft.DequantizeLinear<axis = 1>(shorts, scales, zeros)
    _bytes = com.microsoft.QuantizeLinear(x, scale, zero)
    image = com.microsoft.QLinearConv(
        _bytes, scale, zero, _bytes, scale, zero, end, zero)
    """
    weights = {
        "grid": normal(1, 2, 3, 2),
        "places": [[0, 1]],
        "pads": [0, 0, 1, 0, 0, 0, 0, 2],
        "scale": np.float32(0.25),
        "end": np.float32(1.1),
        "zero": np.uint8(128),
        "scales": np.float32([1 / 512, 1 / 64]),
        "zeros": np.int16([-300, 7]),
    }
    model("float[1, 2, 3, 4] x", nodes, 13, **weights).check(normal(1, 2, 3, 4))


def test_samples_between_pixels(model):
    nodes = """
    zeros = GridSample<mode = "nearest">(x, grid)
    border = GridSample<mode = "nearest", padding_mode = "border",
                        align_corners = 1>(x, grid)
    mirror = GridSample<padding_mode = "reflection">(x, grid)
    fewer = Resize(x, , halve)
    """
    samples = model(
        "float[1, 1, H, W] x, float[1, A, B, 2] grid",
        nodes,
        halve=np.float32([1, 1, 0.5, 0.5]),
    )
    ticks = np.arange(-2, 2.25, 0.25, dtype=np.float32)
    for size in ((2, 4), (5, 3)):
        samples.check(
            normal(1, 1, *size), np.stack(np.meshgrid(ticks, ticks), -1)[None]
        )


def test_scales_that_are_inexact_in_binary(model):
    how = "coordinate_transformation_mode"
    nodes = f"""
    fixed = Resize<{how} = "asymmetric", nearest_mode = "floor">(x, , most)
    low = Resize<{how} = "asymmetric", nearest_mode = "floor">(x, , scale)
    near = Resize(x, , scale)
    even = Resize<{how} = "half_pixel_symmetric", nearest_mode = "ceil">(x, , scale)
    _size = Shape(low)
    sized = Resize<nearest_mode = "round_prefer_ceil">(x, , , _size)
    """
    resized = model("float[N] x, float[1] scale", nodes, most=np.float32([0.7]))
    peer = onnxruntime.InferenceSession(resized.path)
    for size, tenths in itertools.product(range(4, 21), range(3, 25)):
        resized.check(normal(size), np.float32([tenths / 10]), peer=lambda _: peer)


def test_axis_that_keeps_its_size(model):
    nodes = """
    plain = Resize<mode = "linear">(x, , scales)
    smooth = Resize<mode = "linear", antialias = 1>(x, , scales)
    """
    resized = model("float[H, 4] x", nodes, scales=np.float32([1.2, 1.2]))
    for height in (4, 5):
        resized.check(normal(height, 4))


def test_resized_integers(model):
    nodes = """
    cut = Resize<mode = "linear">(x, , double)
    rounded = Resize<mode = "linear", antialias = 1>(x, , double)
    """
    doubled = model("uint8[1, 2] x", nodes, double=np.float32([1, 2]))
    doubled.check(np.uint8([[0, 3]]))
    nodes = 'y = Resize<mode = "linear">(x, , scales)'
    flat = model("int8[7, 7] x", nodes, scales=np.float32([1.7, 1.7]))
    for value in (-127, 127):
        assert (flat(np.full((7, 7), value, np.int8))[0] == value).all()


def test_dynamic_size_of_one_is_broadcast(model):
    nodes = """
    sum = Add(x, y)
    _last = Slice(x, minus, end, zero)
    change = Sub(x, _last)
    """
    both = model(
        "float[N, 3] x, float[M, 3] y", nodes, minus=[-1], end=[2**62], zero=[0]
    )
    for n, m in ((4, 4), (1, 4), (4, 1), (0, 1)):
        both.check(normal(n, 3), normal(m, 3))
    with pytest.raises(disc_ral.ExecutionError, match="do not match") as error:
        both(normal(2, 3), normal(3, 3))
    assert "Add node that computes 'sum'" in str(error.value)


def test_weights_of_few_bits(model):
    nodes = """
    _real = DequantizeLinear<axis = 0, block_size = 16>(nibbles, scales)
    y = Where(mask, _real, x)
    """
    weights = {
        "nibbles": rng.integers(-8, 8, (64, 40)).astype(ml_dtypes.int4),
        "scales": normal(4, 40),
        "mask": normal(64, 40) > 0,
    }
    model("float[40] x", nodes, **weights).check(normal(40), peer=ReferenceEvaluator)


def test_models_own_function(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["": 18, "own": 1]>
    model (float[2] x) => (float[2] y) { y = own.Leak<slope = 2.0>(x) }
    <domain: "own", opset_import: ["": 18, "own": 1]>
    Leak<slope>(p) => (q) { q = LeakyRelu<alpha: float = @slope>(p) }
    """
    onnx.save(onnx.parser.parse_model(text), path := tmp_path / "own.onnx")
    assert disc_ral.from_onnx(path)(np.float32([-1, 1])).tolist() == [-2, 1]
    onnx.save(onnx.parser.parse_model(text.replace("LeakyRelu", "own.Leak")), path)
    with pytest.raises(disc_ral.CompileError, match="calls itself"):
        disc_ral.from_onnx(path)


def test_indices_are_checked(model):
    nodes = "read = Gather(x, i)  written = ScatterElements(x, j, read)"
    indexed = model("float[N] x, int64[2] i, int32[2] j", nodes)
    indexed.check(normal(3), [-3, 2], np.int32([-1, 0]))
    for i, j, op in (([3, 0], [0, 1], "Gather"), ([0, 1], [0, -4], "ScatterElements")):
        with pytest.raises(disc_ral.ExecutionError, match="bounds") as error:
            indexed(normal(3), i, np.int32(j))
        assert op in str(error.value)


def test_loops_whose_sizes_change(model):
    nodes = """
    grown, sums = Loop(rounds, true, x) <body = body (int64 i, bool go, float[] old)
        => (bool more, float[] new, float sum) {
      new = Concat<axis = 0>(old, x)
      sum = ReduceSum<keepdims = 0>(new)
      more = Less(sum, limit)
    }>
    _many = Greater(rounds, two)
    chosen = If(_many) <then_branch = a () => (float[] p) { p = Neg(grown) },
                        else_branch = b () => (float[] q) { q = Identity(x) }>
    """.replace("float[]", "float[?]")
    weights = {"true": True, "limit": np.float32(10), "two": 2}
    loops = model("float[N] x, int64 rounds", nodes, **weights)
    for rounds in (1, 3, 2**62):
        loops.check(np.float32([0.5, 1]), rounds)


def test_loop_without_a_condition_ignores_its_bodys(model):
    """So ONNX defines it, though ONNX Runtime stops."""
    nodes = """
    y = Loop(rounds, , x) <body = body (int64 i, bool go, float old)
        => (bool more, float new) { new = Add(old, old)  more = Not(go) }>
    """
    assert model("float x, int64 rounds", nodes)(np.float32(1), 5) == (32,)


def test_recurrence_stops_at_each_length(model):
    nodes = """
    y, h, c = LSTM<hidden_size = 3, direction = "bidirectional",
                   activation_alpha = [0.3], activation_beta = [0.6]>(
        x, w, r, b, lengths, first, first)
    """
    weights = {"w": normal(2, 12, 5), "r": normal(2, 12, 3), "b": normal(2, 24)}
    inputs = "float[T, B, 5] x, int32[B] lengths, float[2, B, 3] first"
    layer, first = model(inputs, nodes, **weights), normal(2, 4, 3)
    layer.check(normal(4, 4, 5), np.int32([4, 1, 0, 2]), first)
    for length in (-1, 5):
        with pytest.raises(disc_ral.ExecutionError, match="LSTM.*length is out of"):
            layer(normal(4, 4, 5), np.int32([4, 1, length, 2]), first)


class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.mix = torch.nn.Embedding(20, 16), torch.nn.Linear(16, 48)

    def forward(self, ids, past_keys, past_values):
        batch, length = ids.shape
        q, k, v = (
            part.view(batch, length, 2, 8).transpose(1, 2)
            for part in self.mix(self.embed(ids)).split(16, -1)
        )
        k, v = torch.cat([past_keys, k], 2), torch.cat([past_values, v], 2)
        times = torch.arange(k.shape[2])
        hidden = times > times[past_keys.shape[2] :, None]
        shares = (q @ k.transpose(2, 3)).masked_fill(hidden, -torch.inf).softmax(-1)
        return (shares @ v).transpose(1, 2).reshape(batch, -1, 16), k, v


@torch.no_grad()
def test_decoder_from_the_older_exporter(tmp_path, assert_close):
    def example(length, past):
        return torch.randint(20, (1, length)), *torch.randn(2, 1, 2, past, 8)

    decoder, path = Decoder(), tmp_path / "decoder.onnx"
    axes = {"ids": {1: "length"}, "keys": {2: "past"}, "values": {2: "past"}}
    options = {"input_names": [*axes], "dynamic_axes": axes, "dynamo": False}
    torch.onnx.export(decoder, example(3, 2), path, **options)
    program = disc_ral.from_onnx(path)
    for inputs in (example(5, 0), example(1, 5)):
        results = program(*(x.numpy() for x in inputs))
        for result, expected in zip(results, decoder(*inputs), strict=True):
            assert_close(result, expected)


@pytest.mark.parametrize(
    "nodes",
    [
        """
        _x = RMSNormalization(x, gain)
        _q = RotaryEmbedding<num_heads = 2>(_x, cos, sin, positions)
        _k = MatMul(_q, w)
        y, keys, values = Attention<is_causal = 1, q_num_heads = 2, kv_num_heads = 1>(
            _q, _k, _k, , past, past)
        """,
        """
        _x, , , sum = com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 1e-5>(
            x, x, gain)
        _q = com.microsoft.RotaryEmbedding(_x, positions, cos, sin)
        _k = com.microsoft.FusedMatMul<alpha = 0.5>(_q, w)
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 2,
            kv_num_heads = 1, do_rotary = 1, local_window_size = 3, smooth_softmax = -1,
            causal = 1, qk_output = 0, k_quant_type = "NONE", v_quant_type = "NONE">(
            _q, _k, _k, past, past, last, total, cos, sin)
        """,
    ],
    ids=["opset 23", "ONNX Runtime"],
)
def test_llama_layer(nodes, model):
    inputs = """float[1, S, 32] x, int64[1, S] positions, float[1, 1, P, 16] past,
                int32[1] last, int32 total"""
    weights = {"gain": normal(32), "w": normal(32, 16) / 8}
    layer = model(inputs, nodes, 23, cos=normal(9, 8), sin=normal(9, 8), **weights)
    for length, past in ((5, 0), (1, 5)):
        end = np.int32(past + length)
        positions = np.arange(past, end)[None]
        layer.check(
            normal(1, length, 32), positions, normal(1, 1, past, 16), [end - 1], end
        )
    if "GroupQuery" in nodes:
        past, end = normal(1, 1, 5, 16), np.int32(5)
        results = layer(normal(1, 0, 32), positions[:, :0], past, [end - 1], end)
        np.testing.assert_array_equal(results[-1], past)


@pytest.mark.parametrize(
    "node, message",
    [
        ("y = Bernoulli(x)", "'Bernoulli', in the node that computes 'y'.*Random"),
        ("[cast] y = Cast<to = 17>(x)", "'Cast', in the node 'cast'.*float8_e4m3fn"),
        ("y = Add(x, i)", "'Add'.*mixes float32 and int64"),
        ("y = Sqrt(i)", "'Sqrt'.*cannot be int64"),
        ("y = Relu(z)", "'Relu'.*nothing before it defines 'z'"),
        ("y = Relu<slope = 2>(x)", "'Relu'.*no attribute 'slope'"),
        ("y = Softmax<axis = 2>(x)", "'Softmax'.*no axis 2 in rank 2"),
        ("y = MatMul(x, x)", "'MatMul'.*sizes do not match"),
        ("y = Reshape(x, i)", "'Reshape'.*only known at run time"),
        ("y = Conv(x, x)", "'Conv'.*window"),
        (
            "y = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1,"
            " smooth_softmax = 1>(x, x, x, x, x, i, i)",
            "GroupQueryAttention'.*'smooth_softmax' is not supported",
        ),
        ("y = SequenceConstruct(x)", "its output 'y', only tensors"),
    ],
)
def test_refusal_names_the_op_and_the_node(node, message, model):
    with pytest.raises(disc_ral.CompileError, match=message):
        model("float[2, 3] x, int64[N] i", node)


def test_names_stay_text(model, tmp_path):
    proto = model("float[N] x, int64 i", "y = Gather(x, i)").proto
    proto.graph.node[0].name = name = 'é\\22") \\ {-#'
    onnx.save(proto, tmp_path / "named.onnx")
    with pytest.raises(disc_ral.ExecutionError) as error:
        disc_ral.from_onnx(tmp_path / "named.onnx")(normal(2), np.array(2))
    assert name in str(error.value)
