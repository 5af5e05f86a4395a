import asyncio
import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import sparsewire
from support import BF16, ROOT, assert_same, refused, sparse_matrix, whole_numbers

DTYPES = {"F16": "f2", "BF16": BF16, "F32": "f4", "I8": "i1", "I16": "i2", "I32": "i4"}


def golden(name):
    data = (ROOT / f"tests/goldens/two_four/{name}.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        key: np.frombuffer(
            data[start:][slice(*tensor["data_offsets"])], DTYPES[tensor["dtype"]]
        ).reshape(tensor["shape"])
        for key, tensor in json.loads(data[8:start]).items()
    }


def largest_of_each(matrix, n, width):
    groups = matrix.reshape(len(matrix), -1, width)
    ranks = np.argsort(np.argsort(-abs(groups), stable=True))
    return np.where(ranks < n, groups, 0).reshape(matrix.shape)


@pytest.mark.parametrize("dtype", ["f16", "bf16", "i8", "f32"])
def test_the_cutlass_layout_has_the_shapes_and_dtypes_of_pytorch(client, dtype):
    theirs, format = golden(f"{dtype}_overfull_64x64"), "1:2" if dtype == "f32" else "2:4"
    packed = client.compress(theirs["dense"], format, layout="cutlass", prune="position")
    assert_same(packed.values, theirs["values"])
    assert_same(packed.meta, theirs["meta"])
    array = sparsewire.Array(
        format, (64, 64), theirs["values"], layout="cutlass", meta=theirs["meta"]
    )
    assert_same(client.convert(array, "dense"), theirs["restored"])


def test_put_takes_every_layout_as_the_documented_version(client, rng):
    w, x = whole_numbers(rng, (32, 64), np.float16), whole_numbers(rng, (64, 3), np.float16)
    kept = largest_of_each(w, 2, 4)
    plain = client.compress(w, "2:4", prune="magnitude")
    hashed = b"2:4 f16 32 64 1024\n" + plain.meta.tobytes() + plain.values.tobytes()
    for layout in ("plain", "cutlass", "bitmask", "dense"):
        packed = client.compress(w, "2:4", layout=layout, prune="magnitude")
        a = client.put("w", packed)
        assert a.version == hashlib.sha256(hashed).hexdigest()
        assert_same(a.get(layout=layout).values, packed.values)
        assert_same(a @ x, kept @ x)
        assert_same(client.multiply(packed, x[:32], op="transpose"), kept.T @ x[:32])
    assert client.describe("w").version.format == "2:4"
    assert_same(a.get("csr", drop_zeros=True), kept.astype(np.float32))
    mask = np.unpackbits(a.get(layout="bitmask").meta, axis=1, bitorder="little").astype(bool)
    assert_same(kept[mask].reshape(32, 32), plain.values)


def test_the_report_says_what_was_lost(client, rng):
    w = rng.standard_normal((30, 40)).astype(np.float32)
    dropped = w - largest_of_each(w, 2, 4)
    assert client.compress(w, "2:4", prune="magnitude").report == sparsewire.CompressionReport(
        entries_before=1200,
        entries_after=600,
        bytes_before=4800,
        bytes_after=2400 + 150,
        relative_error=pytest.approx(np.linalg.norm(dropped) / np.linalg.norm(w), rel=1e-5),
        largest_dropped=abs(dropped).max(),
    )


def test_any_matrix_is_pruned_by_threshold_or_to_its_top(client, rng):
    local = sparse_matrix(rng, (20, 30), density=0.6)
    dense = local.toarray()
    assert_same(client.compress(dense, threshold=1).unpack(), np.where(abs(dense) > 1, dense, 0))
    top = client.compress(client.put("a", local), top_n=3).unpack()
    assert sparse.issparse(top)
    assert_same(top, largest_of_each(dense, 3, 30))
    pair = client.compress(sparsewire.Batch([local, 2 * local]), "coo", top_n=3).unpack()
    assert_same(pair[1], 2 * top)
    stored, report = client.compress(dense, "csr", top_n=3, store_as="top")
    assert stored.nnz == report.entries_after == top.nnz


@pytest.mark.parametrize("shape", [(0, 32), (32, 0)])
def test_an_empty_matrix_goes_there_and_back(client, shape):
    w = np.empty(shape, np.float16)
    assert_same(client.put("w", client.compress(w, "2:4", layout="cutlass")).get("dense"), w)


def test_a_fault_is_named(client):
    w = np.array([[1, 0, 2, 0, 3, 4, 5, 0]], np.float16)
    with refused("OVERFULL_GROUP", "row 0, group 1"):
        client.compress(w, "2:4")
    with refused("DTYPE_MISMATCH", "not f64"):
        client.compress(w.astype(float), "2:4")
    with refused("INVALID_FIELD", "prune 'largest' is not one of position, magnitude"):
        client.compress(w, "2:4", prune="largest")
    with refused("INVALID_FIELD", "layout 'packed' is not one of plain"):
        client.compress(w, "2:4", layout="packed")
    with refused("INVALID_FIELD", "convert it first"):
        client.compress(client.put("w", w), "2:4", dtype="f32")
    packed = client.compress(w.astype(float), "2:4", prune="position", dtype="f16")
    with refused("INVALID_CODE", "the code 0 for row 0, group 1"):
        client.put("w", replace(packed, meta=np.uint8([8])))
    with refused("DTYPE_MISMATCH", "meta is int64"):
        client.put("w", replace(packed, meta=[0x48]))


def test_a_matrix_larger_than_a_message_goes_by_name(client, small_client, small_address, rng):
    w = rng.standard_normal((256, 512)).astype(np.float16)
    options = {"layout": "cutlass", "prune": "magnitude"}
    expected = client.compress(w, "2:4", **options)

    async def awaited():
        async with sparsewire.aio.connect(small_address) as connection:
            return await connection.compress(w, "2:4", **options)

    named = small_client.compress(small_client.put("w", w), "2:4", **options)
    for packed in (named, asyncio.run(awaited())):
        assert_same(packed.values, expected.values)
        assert_same(packed.meta, expected.meta)
        assert packed.report.bytes_after == expected._nbytes
