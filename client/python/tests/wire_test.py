import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from sparsewire import _wire
from sparsewire._packing import pack
from sparsewire._v1 import catalog_pb2
from support import refused, sparse_matrix


def test_the_bytes_are_ordinary_protobuf(rng):
    payloads = [rng.bytes(size) for size in (0, 1, 127, 128, 70_000)]
    header = catalog_pb2.GetResponse(version="v", payload_sizes=[1, 2])
    whole = catalog_pb2.GetResponse(version="v", payload_sizes=[1, 2], payloads=payloads)
    assert _wire.serialize(header, list(map(memoryview, payloads))) == whole.SerializeToString()
    parsed, views = _wire.parse(catalog_pb2.GetResponse, whole.SerializeToString())
    assert (parsed, list(map(bytes, views))) == (header, payloads)


def test_a_reply_that_is_cut_short_is_an_error():
    wire = catalog_pb2.GetResponse(payloads=[bytes(200)]).SerializeToString()
    for length in range(1, len(wire)):
        with refused("BAD_REPLY"):
            _wire.parse(catalog_pb2.GetResponse, wire[:length])


@pytest.mark.parametrize("size", [3, 5])
def test_a_stream_has_the_length_that_it_stated(size):
    joiner = _wire.Joiner([4])
    with refused("BAD_REPLY"):
        joiner.append([memoryview(bytes(size))])
        joiner.whole()


@pytest.mark.parametrize(
    "view",
    [
        lambda d: d,
        lambda d: d.T,
        lambda d: d[2:5],
        lambda d: np.broadcast_to(d[0], (50, 6)),
        lambda d: sliding_window_view(d.ravel(), 5),
    ],
)
def test_a_dense_view_without_gaps_is_not_copied(rng, view):
    d = rng.random((8, 6))
    assert np.shares_memory(pack("x", view(d)).values, d)


def test_a_sparse_array_is_not_copied(rng):
    a = sparse_matrix(rng, (8, 6))
    packed = pack("a", a)
    assert np.shares_memory(packed.values, a.data)
    assert np.shares_memory(packed.column_indices, a.indices)
