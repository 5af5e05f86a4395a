import json

import numpy as np
import pytest
from scipy import sparse

from direct_conv import direct, is_nchw, nchw
from sparsewire import Array, Batch, _images
from support import BF16, ROOT, assert_same, load, methods, refused, watch, whole_numbers


class Case:
    """A layer whose sums are exact, and its three answers."""

    def __init__(self, rng, x=(2, 5, 6, 4), f=(6, 3, 2, 4), outputs=(3, 5), **geometry):
        self.x, self.f = whole_numbers(rng, x), whole_numbers(rng, f)
        self.dy = whole_numbers(rng, (x[0], *outputs, f[0]))
        self.y, self.dx, self.df = direct(self.x, self.f, self.dy, **geometry)


@pytest.fixture
def case(rng):
    return Case(rng)


@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("f2"), BF16], ids=str)
@pytest.mark.parametrize("format", ["dense", "csr", "2:4"])
@pytest.mark.parametrize("number", range(6))
def test_every_kind_gives_what_pytorch_gave(client, number, format, dtype):
    theirs, metadata = load(ROOT / f"tests/goldens/conv2d/case{number}.safetensors")
    geometry = {key: json.loads(text) for key, text in metadata.items()}
    # The inputs are eighths, so they are exact in every dtype, and their sums in f32.
    x, dy, f = (theirs[key].astype(dtype) for key in ("x", "dy", "filter"))
    y, dx, df = (theirs[key].astype(dtype) for key in ("y", "dx", "dfilter"))
    inline = client.convert(f, format, dtype=dtype, raw=True) if format != "dense" else f
    for filter in (inline, client.put("f", inline)):
        assert_same(client.conv2d(x, filter, **geometry), y)
        assert_same(client.conv2d(x, filter, dtype="f32", **geometry), theirs["y"])
        assert_same(client.conv2d_dgrad(dy, filter, x.shape, **geometry), dx)
        assert_same(client.conv2d_dgrad(dy, filter, x.shape, dtype="f32", **geometry), theirs["dx"])
        assert_same(client.conv2d_wgrad(x, dy, filter, dense_gradient=True, **geometry), df)
        wide = client.conv2d_wgrad(x, dy, filter, dense_gradient=True, dtype="f32", **geometry)
        assert_same(wide, theirs["dfilter"])

        stored, at_entries = client.conv2d_wgrad(x, dy, filter, **geometry), df[f != 0]
        if format == "dense":
            assert_same(stored, df)
        elif format == "csr":
            assert stored.format == "csr"
            assert_same(stored.indices, inline.column_indices)
            assert_same(stored.data, at_entries.astype(np.float32))
        else:
            assert (stored.format, stored.filter_size) == ("2:4", f.shape[1:3])
            assert_same(stored.meta, inline.meta)
            assert_same(stored.values, at_entries.reshape(len(f), -1))


@pytest.mark.parametrize(
    ("x", "f", "outputs", "geometry"),
    [
        ((2, 4, 9, 3), (5, 1, 7, 3), (4, 9), {"padding": "same"}),
        ((1, 5, 5, 2), (3, 2, 4, 2), (6, 7), {"padding": "same", "dilation": (1, 2)}),
        ((3, 7, 8, 6), (6, 3, 3, 1), (4, 4), {"groups": 6, "stride": 2, "padding": 1}),
        ((1, 9, 4, 6), (9, 2, 3, 2), (2, 4), {"groups": 3, "stride": (5, 1), "padding": (0, 1)}),
        ((2, 7, 7, 1), (1, 3, 2, 1), (3, 5), {"dilation": 2, "mode": "convolution"}),
        ((2, 1, 1, 5), (4, 3, 3, 5), (5, 5), {"padding": 3}),
        ((1, 6, 6, 2), (2, 3, 3, 2), (2, 7), {"output_size": (2, 7), "split_k": 3}),
        ((0, 4, 4, 2), (3, 3, 3, 2), (2, 2), {}),
    ],
)
def test_an_odd_geometry_agrees_with_a_direct_loop(client, rng, x, f, outputs, geometry):
    case = Case(rng, x, f, outputs, **geometry)
    matrix = sparse.coo_array(case.f.reshape(f[0], -1))
    for filter in (case.f, matrix):
        options = {"filter_size": f[1:3], **geometry}
        assert_same(client.conv2d(case.x, filter, **options), case.y)
        assert_same(client.conv2d_dgrad(case.dy, filter, x, **options), case.dx)
        assert_same(
            client.conv2d_wgrad(case.x, case.dy, filter, dense_gradient=True, **options), case.df
        )


def test_either_client_has_the_three_calls(address, client, either_client, case):
    either, finish = either_client(address)
    f = finish(either.put("f", case.f))
    assert_same(finish(either.conv2d(case.x, f, timeout=60)), case.y)
    assert_same(
        finish(either.conv2d_dgrad(case.dy, "f", case.x.shape, filter_size=(3, 2))), case.dx
    )
    assert_same(finish(either.conv2d_wgrad(case.x, case.dy, case.f)), case.df)


def test_images_may_have_any_strides(client, case):
    flipped = case.x[::-1, :, ::-1].copy()[::-1, :, ::-1]
    spaced = np.repeat(case.x, 2, axis=2)[:, :, ::2]
    for x in (nchw(case.x), np.asfortranarray(case.x), flipped, spaced, case.x.astype(">f8")):
        assert_same(client.conv2d(x, case.f), case.y)
        assert_same(client.conv2d_wgrad(x, nchw(case.dy), case.f), case.df)
    shared = np.broadcast_to(case.x[1], case.x.shape)
    assert_same(client.conv2d(shared, case.f), case.y[[1, 1]])
    assert_same(client.conv2d(case.x.tolist(), nchw(case.f)), case.y)


def test_nchw_memory_is_sent_without_a_copy_and_order_f_returns_it(client, case):
    x = nchw(case.x)
    assert np.shares_memory(_images.as_matrix(x, batched=True).pack().values, x)
    y = client.conv2d(x, case.f, order="F")
    dx = client.conv2d_dgrad(case.dy, case.f, x.shape, order="F")
    assert_same(y, case.y)
    assert_same(dx, case.dx)
    assert is_nchw(y) and is_nchw(dx) and y.flags.writeable
    assert client.conv2d(x, case.f).flags.c_contiguous


def test_a_row_of_the_epilogue_is_a_channel_and_a_column_is_a_pixel(client, rng, case):
    scale, bias = whole_numbers(rng, (2, 6))
    mask, shift = whole_numbers(rng, (2, *case.y.shape[:3]))
    y = client.conv2d(
        case.x,
        case.f,
        alpha=2,
        beta=-1,
        c=nchw(case.dy.astype(int)),
        scale_per_row=scale,
        bias_per_row=bias,
        scale_per_column=mask,
        bias_per_column=shift.ravel(),
        activation="relu",
    )
    z = 2 * scale * mask[..., None] * case.y - case.dy + bias + shift[..., None]
    assert_same(y, np.maximum(z, 0))


def test_images_are_cast_to_the_filter_but_f32_stays(client, case):
    f, single = client.put("f", case.f, dtype="f16"), case.dy.astype("f4")
    assert_same(client.conv2d(case.x.astype(int), f), case.y.astype("f2"))
    assert_same(client.conv2d_dgrad(single, f, case.x.shape), case.dx.astype("f4"))
    assert_same(client.conv2d_wgrad(case.x, single, f), case.df.astype("f4"))
    x = client.put("x", case.x.reshape(-1, 4), dtype="f32")
    assert_same(client.conv2d_wgrad(x, case.dy, f, x_shape=case.x.shape), case.df.astype("f4"))
    with refused("DTYPE_MISMATCH", "which float16 cannot hold"):
        client.conv2d(case.x + 1j, f)
    case.x[1, 2, 3, 0] = 1e9
    with refused("DTYPE_MISMATCH", "x[1, 2, 3, 0]"):
        client.conv2d(case.x, f)


def one_matrix(images):
    return images.reshape(-1, images.shape[3])


def batch(images):
    return Batch(images.reshape(len(images), -1, images.shape[3]))


@pytest.mark.parametrize("form", [one_matrix, batch])
def test_stored_images_are_one_matrix_or_a_batch(client, case, form):
    x, dy, shape = client.put("x", form(case.x)), client.put("dy", form(case.dy)), case.x.shape
    assert_same(client.conv2d(x, case.f, x_shape=shape, beta=1, c=case.dy), case.y + case.dy)
    assert_same(client.conv2d(case.x, case.f, beta=1, c=dy), case.y + case.dy)
    y = client.conv2d(x, case.f, x_shape=shape, order="F")
    assert_same(y, case.y)
    assert is_nchw(y)
    assert_same(client.conv2d_dgrad(dy, case.f, shape), case.dx)
    assert_same(client.conv2d_wgrad(x, dy, case.f, x_shape=shape), case.df)
    assert_same(client.conv2d_wgrad(case.x, dy, case.f), case.df)


def test_a_stored_result_feeds_the_next_call(client, case):
    f = client.put("f", case.f)
    y, info = client.conv2d(case.x, f, store_as="y", with_info=True)
    assert (y.batch, y.shape, info.version) == (2, (15, 6), f.version) and info.kernel
    double = 2 * np.eye(6)
    assert_same(client.conv2d(y, double, x_shape=case.y.shape), 2 * case.y)
    dx = client.conv2d_dgrad(case.dy, f, case.x.shape, store_as="dx")
    assert_same(np.reshape(dx.get(), case.x.shape), case.dx)
    df = client.conv2d_wgrad(case.x, case.dy, f, store_as="df")
    assert_same(client.conv2d(case.x, df), direct(case.x, case.df, case.dy)[0])
    with refused("GENERATION_MISMATCH"):
        client.conv2d(case.x, f, store_as="y", if_generation=0)


def test_whatever_is_made_of_a_filter_remembers_its_size(client, rng):
    f = whole_numbers(rng, (8, 1, 7, 4), np.float16) * np.array([1, 0, 0, 1], np.float16)
    x = whole_numbers(rng, (1, 2, 7, 4), np.float16)
    stored, packed = client.put("f", f), client.compress(f, "2:4")
    assert stored.version == client.put("matrix", f.reshape(8, 28)).version
    made = [stored, stored.pin(), packed, client.put("packed", packed), stored.get("2:4")]
    made += [client.compress(stored, "2:4"), client.compress(f, "2:4", store_as="small")[0]]
    made += [client.convert(f, "csr", raw=True), client.convert(stored, "csr", store_as="csr")]
    made += [Array("2:4", (8, 28), packed.values, meta=packed.meta, filter_size=(1, 7))]
    for filter in made:
        assert (filter.shape, filter.filter_size) == ((8, 28), (1, 7))
        assert_same(client.conv2d(x, filter), client.conv2d(x, f))
    assert client.matrix("f").filter_size is None
    with refused("SHAPE_MISMATCH", "7 taps make no square with an odd side"):
        client.conv2d(x, "f")
    with refused("SHAPE_MISMATCH", "filter_size is (7, 1)"):
        client.conv2d(x, stored, filter_size=(7, 1))


def test_only_four_axes_make_a_filter_and_never_in_a_product(client):
    with refused("INVALID_SHAPE", "a batch goes in sparsewire.Batch"):
        client.put("f", np.ones((2, 2, 2)))
    with refused("INVALID_SHAPE", "a batch goes in sparsewire.Batch"):
        client.multiply(np.ones((2, 1, 1, 2)), np.ones(2))
    with refused("INVALID_SHAPE", "the filter has shape (2, 2, 2)"):
        client.conv2d(np.ones((1, 2, 2, 2)), np.ones((2, 2, 2)))


def test_a_filter_that_follows_its_name_keeps_up(client, rng):
    x = whole_numbers(rng, (1, 3, 3, 2))
    client.put("f", np.eye(2))
    f = client.matrix("f")
    assert_same(client.conv2d(x, f), x)
    client.put("f", np.ones((3, 18)))
    assert_same(client.conv2d(x, f), np.full((1, 1, 1, 3), x.sum()))
    client.put("f", np.eye(2), dtype="f32")
    assert_same(client.conv2d(x, f), x.astype("f4"))


def test_describe_marks_the_plans_of_convolutions(client, case):
    f = client.put("f", case.f)
    assert not any(plan.convolution for plan in client.describe("f").plans)
    _, info = client.conv2d(case.x, f, with_info=True)
    client.conv2d_dgrad(case.dy, f, case.x.shape)
    plans = {plan.op: plan.kernel for plan in client.describe("f").plans if plan.convolution}
    assert plans.keys() == {"none", "transpose"} and plans["none"] == info.kernel


@pytest.mark.parametrize(
    ("options", "reason", "text"),
    [
        ({"stride": (1, 0)}, "INVALID_FIELD", "stride is (1, 0)"),
        ({"stride": 1.5}, "INVALID_FIELD", "stride is 1.5"),
        ({"padding": -1}, "INVALID_FIELD", "padding is -1"),
        ({"padding": (1, 1, 1, 1)}, "INVALID_FIELD", "one or two whole numbers"),
        ({"padding": "valid"}, "INVALID_FIELD", "padding 'valid'"),
        ({"dilation": 2**64}, "INVALID_FIELD", f"dilation is {2**64}"),
        ({"groups": 0}, "INVALID_FIELD", "groups is 0"),
        ({"split_k": -1}, "INVALID_FIELD", "split_k is -1"),
        ({"mode": "full"}, "INVALID_FIELD", "mode 'full'"),
        ({"groups": 3}, "SHAPE_MISMATCH", "4 channels, which do not divide into 3 groups"),
        ({"groups": 4}, "SHAPE_MISMATCH", "6 rows"),
        ({"groups": 2}, "SHAPE_MISMATCH", "need 3 x 2 x 2 columns"),
        ({"dilation": 3}, "SHAPE_MISMATCH", "in height, 3 taps with a dilation of 3 span 7"),
        ({"x_shape": (2, 6, 5, 4)}, "SHAPE_MISMATCH", "x has shape (2, 5, 6, 4)"),
        ({"x_shape": (5, 6, 4)}, "INVALID_SHAPE", "x_shape is (5, 6, 4)"),
        ({"beta": 1, "c": np.ones((2, 5, 3, 6))}, "SHAPE_MISMATCH", "c has shape (2, 5, 3, 6)"),
        ({"bias_per_column": np.ones(15)}, "SHAPE_MISMATCH", "(2, 3, 5) or (30,)"),
        ({"bias_per_row": np.ones(5)}, "SHAPE_MISMATCH", "bias_per_row"),
        ({"padding": 2**30, "stride": 2**30}, "TOO_LARGE", "1073741824"),
    ],
)
def test_a_refusal_names_the_values(client, case, options, reason, text):
    with refused(reason, text):
        client.conv2d(case.x, case.f, **options)


def test_a_keyword_that_the_kind_does_not_take_is_a_type_error(client, case):
    with pytest.raises(TypeError, match="'gate'"):
        client.conv2d(case.x, case.f, gate="glu")
    with pytest.raises(TypeError, match="'activation'"):
        client.conv2d_dgrad(case.dy, case.f, case.x.shape, activation="relu")
    with pytest.raises(TypeError, match="'order'"):
        client.conv2d_wgrad(case.x, case.dy, case.f, order="F")


def test_a_dy_with_its_height_and_width_swapped_is_refused_before_it_is_sent(client, case):
    swapped, rpcs = case.dy.swapaxes(1, 2), watch(client)
    with refused("SHAPE_MISMATCH", "dy has shape (2, 5, 3, 6), but the convolution needs (2, 3, 5"):
        client.conv2d_dgrad(swapped, case.f, case.x.shape, store_as="dx")
    with refused("SHAPE_MISMATCH", "dy has shape (2, 5, 3, 6)"):
        client.conv2d_wgrad(case.x, swapped, case.f)
    assert methods(rpcs) == []


def test_the_orders_of_pytorch_are_named_as_the_likely_cause(client):
    x, f = np.ones((2, 9, 10, 16)), np.ones((8, 3, 3, 16))
    their_x, their_f = x.transpose(0, 3, 1, 2), f.transpose(0, 3, 1, 2)
    client.put("f", f)
    for filter in (their_f, client.put("theirs", their_f), client.compress(their_f, top_n=9)):
        with refused("SHAPE_MISMATCH", "If the filter is [K, C, R, S], as in PyTorch"):
            client.conv2d(x, filter)
    for filter in (f, "f"):
        with refused("SHAPE_MISMATCH", "If x is [N, C, H, W], as in PyTorch"):
            client.conv2d(their_x, filter)
    with refused("SHAPE_MISMATCH", "If x is [N, C, H, W] and the filter [K, C, R, S]"):
        client.conv2d(their_x, their_f)
    with refused("SHAPE_MISMATCH", "If its channels are on axis 1"):
        client.conv2d_dgrad(np.ones((2, 8, 7, 8)), f, x.shape)
    with refused("SHAPE_MISMATCH") as failure:
        client.conv2d(x[..., :5], f)
    assert "PyTorch" not in failure.value.message


def test_an_even_side_is_never_guessed(client):
    client.put("pointwise", np.ones((4, 1, 1, 256)))
    x = np.ones((1, 5, 5, 64))
    with refused("SHAPE_MISMATCH", "4 taps make no square with an odd side: check the channels"):
        client.conv2d(x, "pointwise")
    assert client.conv2d(x, "pointwise", filter_size=2).shape == (1, 4, 4, 4)
    # Read as channels, these widths give 6 x 6 and 2 x 2 taps.
    client.put("f", np.ones((8, 3, 3, 16)))
    for width in (4, 36):
        with refused("SHAPE_MISMATCH", "If x is [N, C, H, W], as in PyTorch"):
            client.conv2d(np.ones((2, 16, 8, width)), "f")


def test_too_many_pixels_are_refused_before_anything_is_allocated(client):
    one, rpcs = np.ones((1, 1, 1, 1)), watch(client)
    with refused("TOO_LARGE", "y would have shape (16777216, 401, 401, 1)"):
        client.conv2d(np.broadcast_to(one, (2**24, 1, 1, 1)), one, padding=200)
    with refused("TOO_LARGE", "x has shape (32768, 256, 256, 1)"):
        client.conv2d_dgrad(np.ones((2**15, 1, 1, 1)), one, (2**15, 256, 256, 1), stride=256)
    assert methods(rpcs) == []


def test_images_that_lack_their_shape_are_refused(client, case):
    with refused("INVALID_SHAPE", "x has shape (5, 6, 4), but needs 4 axes"):
        client.conv2d(case.x[0], case.f)
    with refused("INVALID_SHAPE", "only N may be 0"):
        client.conv2d(case.x[..., :0], case.f)
    with refused("INVALID_FIELD", "x_shape is needed"):
        client.conv2d(client.put("x", case.x.reshape(-1, 4)), case.f)
    with refused("SHAPE_MISMATCH", "put with 4 axes, and so as a filter"):
        client.conv2d(client.put("x", case.x), case.f, x_shape=case.x.shape)
    with refused("INVALID_FIELD", "filter is a .T or .H"):
        client.conv2d(case.x, client.put("f", case.f).T)


def test_the_example_serves_a_pruned_layer(client, rng, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/resnet")
    from sparse_conv import EPSILON, ServedLayer

    weight = rng.standard_normal((6, 8, 3, 3), np.float32)
    scale, bias, mean, variance = norm = rng.random((4, 6), np.float32) + 0.5
    keys = (f"normalization.{key}" for key in ("weight", "bias", "running_mean", "running_var"))
    tensors = {"convolution.weight": weight, **dict(zip(keys, norm, strict=True))}
    served = ServedLayer(client, "layer", tensors, stride=2)
    pruned = served.pruned_weight()
    assert_same(pruned, np.where(pruned != 0, weight, 0).astype(np.float16))
    assert (np.count_nonzero(pruned.reshape(6, 2, 4, 9), axis=2) == 2).all()

    x = rng.standard_normal((2, 5, 5, 8)).astype(np.float16)
    y, _ = served(x)
    z, _, _ = direct(x, pruned.transpose(0, 2, 3, 1), y, stride=2, padding=1)
    expected = np.maximum((z - mean) / np.sqrt(variance + EPSILON) * scale + bias, 0)
    np.testing.assert_allclose(y, expected, rtol=1e-3, atol=1e-4)
