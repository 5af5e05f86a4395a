"""Convolutions that do not fit in a message, against a server whose limit is 64 KiB."""

import numpy as np
import pytest
from scipy import sparse

from direct_conv import direct, is_nchw, nchw
from support import assert_same, methods, refused, watch, whole_numbers


@pytest.fixture
def client(small_client):
    return small_client


def layer(rng, images, side, channels, filters):
    """x, a 3 x 3 filter and dy, for a padding of 1."""
    shapes = (
        (images, side, side, channels),
        (filters, 3, 3, channels),
        (images, side, side, filters),
    )
    return [whole_numbers(rng, shape) for shape in shapes]


@pytest.mark.parametrize(("channels", "filters"), [(16, 2), (2, 16)])
def test_many_images_are_split(client, small_address, either_client, rng, channels, filters):
    x, f, dy = layer(rng, 37, 6, channels, filters)
    y, dx, _ = direct(x, f, dy, padding=1)
    either, finish = either_client(small_address)
    stored = finish(either.put("f", f))
    rpcs = watch(either)
    assert_same(finish(either.conv2d(nchw(x), stored, padding=1)), y)
    result = finish(either.conv2d_dgrad(dy, stored, x.shape, padding=1, order="F"))
    assert_same(result, dx)
    assert is_nchw(result) and methods(rpcs) == ["Conv2d"] * 6


def test_c_and_the_vectors_per_pixel_are_split_with_the_images(client, rng):
    x, f, c = layer(rng, 37, 6, 4, 8)
    scale, bias = whole_numbers(rng, (2, 8))
    mask, shift = whole_numbers(rng, (2, 37, 6, 6))
    vectors = {"scale_per_row": scale, "bias_per_row": client.put("bias", bias)}
    vectors |= {"scale_per_column": mask, "bias_per_column": shift.reshape(-1, 1)}
    stored = client.put("f", f)
    rpcs = watch(client)
    y = client.conv2d(x, stored, padding=1, beta=2, c=c, **vectors)
    plain = direct(x, f, c, padding=1)[0]
    assert_same(y, scale * mask[..., None] * plain + 2 * c + bias + shift[..., None])
    assert methods(rpcs) == ["Conv2d"] * 3


def test_an_inline_filter_is_sent_once(client, rng):
    x, f, dy = layer(rng, 37, 6, 16, 2)
    rpcs = watch(client)
    assert_same(client.conv2d(x, f, padding=1), direct(x, f, dy, padding=1)[0])
    assert methods(rpcs) == ["Info", "Put", "Conv2d", "Conv2d", "Conv2d", "Delete"]


def test_all_the_pieces_use_one_version(client):
    client.put("f", np.eye(4))
    f, x = client.matrix("f"), np.ones((100, 8, 8, 4))

    def move_the_name(rpc):
        if rpc.method == "Conv2d" and methods(rpcs).count("Conv2d") == 2:
            client.put("f", np.ones((3, 4)))

    rpcs = watch(client, move_the_name)
    assert_same(client.conv2d(x, f), x)
    assert_same(client.conv2d(x, f), np.full((100, 8, 8, 3), 4.0))


@pytest.mark.parametrize(
    "sizes", [(2, 12, 64, 2), (2, 12, 2, 64), (1, 3, 40, 40)], ids=["x", "y", "filter"]
)
def test_what_cannot_be_split_goes_by_temporary_names(client, rng, sizes):
    x, f, dy = layer(rng, *sizes)
    y, dx, df = direct(x, f, dy, padding=1)
    result = client.conv2d(nchw(x), f, padding=1, beta=1, c=dy, order="F")
    assert_same(result, y + dy)
    assert is_nchw(result)
    assert_same(client.conv2d_dgrad(dy, f, x.shape, padding=1), dx)
    assert_same(client.conv2d_wgrad(x, dy, f, padding=1), df)
    assert_same(np.reshape(client.conv2d(x, f, padding=1, store_as="y").get(), y.shape), y)
    assert [info.name for info in client.list()] == ["y"]


def test_stored_images_give_a_result_of_any_size(client, rng):
    x, f, dy = layer(rng, 37, 6, 2, 16)
    stored = client.put("x", x.reshape(-1, 2))
    y = client.conv2d(stored, f, x_shape=x.shape, padding=1, beta=1, c=dy)
    assert_same(y, direct(x, f, dy, padding=1)[0] + dy)


def test_a_sparse_gradient_may_have_any_size(client, rng):
    x, f, dy = layer(rng, 1, 3, 64, 64)
    f = (abs(f) + 1) * np.tile([1, 0, 0, 1], 16)
    df = (direct(x, f, dy, padding=1)[2] * (f != 0)).reshape(64, -1)
    csr = client.put("csr", sparse.csr_array(f.reshape(64, -1)))
    gradient = client.conv2d_wgrad(x, dy, csr, padding=1)
    assert_same(gradient, df)
    assert gradient.nnz == csr.nnz
    packed = client.conv2d_wgrad(x, dy, client.compress(f, "2:4", dtype="f32"), padding=1)
    assert (packed.values.shape, packed.filter_size) == ((64, 288), (3, 3))
    assert_same(client.convert(packed, "dense"), df.astype(np.float32))


@pytest.mark.parametrize("pattern", ["2:4", "1:2"])
def test_a_gradient_keeps_the_codes_of_its_filter_where_it_is_zero(client, rng, pattern):
    # Only the middle tap ever meets a pixel. The last group is ragged.
    x, _, dy = layer(rng, 5000, 1, 1, 6)
    f = client.compress(rng.standard_normal((6, 3, 3, 1)), pattern, prune="magnitude", dtype="f32")
    few = client.conv2d_wgrad(x[:1] * 0 + 1, dy[:1] * 0 + 1, f, padding=1)
    sums = (x * dy).sum(axis=0).reshape(6, 1)
    for filter in (f, client.put("f", f)):
        gradient = client.conv2d_wgrad(x, dy, filter, padding=1)
        assert_same(gradient.meta, f.meta)
        assert_same(gradient.values, (few.values * sums).astype(np.float32))


def test_temporary_names_go_when_the_server_refuses(client, rng):
    x, f, _ = layer(rng, 2, 12, 64, 2)
    with refused("SHAPE_MISMATCH", "bias_per_row"):
        client.conv2d(x, f, bias_per_row=np.ones(3))
    assert client.list() == []
