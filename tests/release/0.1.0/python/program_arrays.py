"""Formats, dtypes, batches and compression."""

from typing import Any

import ml_dtypes
import numpy as np
from program_checks import TIMEOUT, counts, near, new_name, refused, same, staged
from scipy import sparse

import sparsewire
from sparsewire import Array, Batch

A = [[1, 2, 0, 0], [0, 3, 0, 4]]
DTYPES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
DTYPES |= {"c64": np.complex64, "c128": np.complex128, "i8": np.int8}


def run(client: sparsewire.Client) -> None:
    conversions(client)
    raw_arrays(client)
    built_arrays(client)
    batches(client)
    compression(client)


def conversions(client: sparsewire.Client) -> None:
    a = client.put(new_name(), sparse.csr_matrix(A))
    for array, kind in (
        (a.get(), sparse.csr_array),
        (a.get("coo"), sparse.coo_array),
        (a.get(format="csc", timeout=TIMEOUT), sparse.csc_array),
        (a.get("bsr", block_shape=(1, 2)), sparse.bsr_array),
        (a.get("dense"), np.ndarray),
        (client.convert(np.array(A), "csr", timeout=TIMEOUT), sparse.csr_array),
        (client.convert(source=a, format="bsr", block_shape=(2, 2)), sparse.bsr_array),
    ):
        assert isinstance(array, kind)
        same(array, A, np.float64)
    for word, dtype in DTYPES.items():
        same(a.get("dense", dtype=word), A, dtype)
        assert client.put(new_name(), A, dtype=dtype).dtype == dtype

    zero = client.put(new_name(), sparse.csr_array(([0.0, 5.0], [0, 1], [0, 2])))
    assert zero.get().nnz == 2
    assert zero.get(drop_zeros=True).nnz == client.convert(zero, drop_zeros=True).nnz == 1
    for cut in (
        a.get("csr", capacity=3, truncate=True, index_dtype="i64"),
        client.convert(A, "csr", capacity=3, truncate=True, index_dtype=np.int64),
    ):
        same(cut.values, [1, 2, 3])
        same(cut.column_indices, [0, 1, 1], np.int64)
    for packed in (
        a.get("2:4", dtype="f16", layout="bitmask"),
        client.convert(A, "2:4", dtype="f16", layout="bitmask"),
    ):
        assert (packed.format, packed.layout) == ("2:4", "bitmask")
        same(packed.meta, [[0b0011], [0b1010]], np.uint8)
    stored = client.convert(A, "csr", store_as=new_name(), stage=True, if_generation=0)
    same(staged(client, stored), A)


def raw_arrays(client: sparsewire.Client) -> None:
    raw: Array = client.convert(A, "csr", raw=True)
    assert isinstance(raw, Array)
    assert (raw.format, raw.shape, raw.layout) == ("csr", (2, 4), "plain")
    assert raw.dtype == np.float64
    same(raw.values, [1, 2, 3, 4])
    same(raw.offsets, [0, 2, 4], np.int32)
    same(raw.column_indices, [0, 1, 1, 3])
    assert raw.row_indices is None and raw.meta is None and raw.filter_size is None
    assert raw.batch is None and raw.batch_stride is None and raw.batch_offsets is None
    assert raw.row_labels is None and raw.column_labels is None
    assert raw.block_shape == raw.strides == () and not raw.padded
    padded = client.convert(A, "coo", capacity=5)
    assert padded.entries == (4,)
    same(padded.values, [1, 2, 3, 4, 0])


def built_arrays(client: sparsewire.Client) -> None:
    def holds(array: Array, expected: Any) -> None:
        same(client.convert(array, "dense"), expected, array.dtype)

    v, i01, i02 = np.array([1.0, 2.0]), np.array([0, 1]), np.array([0, 2])
    holds(Array(format="dense", shape=(2, 2), values=v, strides=(1, 0)), [[1, 1], [2, 2]])
    holds(Array("dense", (2,), v, batch=2, batch_stride=0), [[1, 2], [1, 2]])
    coo = Array("coo", (1, 2), v, row_indices=i01, column_indices=i02, padded=True)
    holds(coo, [[1, 0]])
    holds(Array("csr", (1, 2), v, offsets=i01, column_indices=i01, entries=(1,)), [[1, 0]])
    bsr = Array("bsr", (1, 2), v, offsets=i01, column_indices=i01[:1], block_shape=(1, 2))
    holds(bsr, [[1, 2]])
    ends = np.array([0, 0, 2])
    uneven = Array(
        "coo", (2, 2), v, row_indices=i01, column_indices=i01, batch=2, batch_offsets=ends
    )
    holds(uneven, [[[0, 0], [0, 0]], [[1, 0], [0, 2]]])
    meta = np.array([0xED], np.uint8)
    holds(Array("2:4", (1, 4), v.astype("f2"), layout="plain", meta=meta), [[0, 1, 0, 2]])
    named = Array("dense", (1, 2), v, row_labels=["r"], column_labels=[4, 2], filter_size=(1, 2))
    stored = client.put(new_name(), named)
    assert stored.filter_size == (1, 2)
    same(stored.labels().columns, [4, 2])
    with refused("INDEX_OUT_OF_RANGE"):
        client.convert(Array("coo", (1, 2), v, row_indices=i01, column_indices=i02))


def batches(client: sparsewire.Client) -> None:
    pair = client.put(new_name(), Batch([sparse.csr_array(A), sparse.eye_array(2, 4)]))
    assert (pair.batch, pair.shape, pair.nnz) == (2, (2, 4), 6)
    back: Batch = pair.get()
    assert isinstance(back, Batch) and len(back) == len(back.items) == 2
    assert [item.nnz for item in back] == [4, 2]
    same(back[0], A)
    same(pair @ np.ones(4), [[3, 7], [1, 1]])
    same(pair @ Batch(items=np.array([[1, 0, 0, 0], [5, 6, 0, 0]])), [[1, 0], [5, 6]])


def compression(client: sparsewire.Client) -> None:
    w = np.array([[1, -2, 2, 4]], np.float16)
    top: sparsewire.Compressed = client.compress(w, "csr", top_n=1, dtype="f32", timeout=TIMEOUT)
    assert isinstance(top, sparsewire.Compressed) and isinstance(top, Array)
    same(top.unpack(), [[0, 0, 0, 4]], np.float32)
    report = top.report
    assert isinstance(report, sparsewire.CompressionReport)
    assert (report.entries_before, report.entries_after, report.largest_dropped) == (4, 1, 2)
    near(report.relative_error, 3 / 5)
    counts(report.bytes_before, report.bytes_after)

    same(client.compress(source=w, threshold=1).unpack(), [[0, -2, 2, 4]])
    same(client.compress(w, format="2:4", prune="position").values, [[1, -2]])
    same(client.compress(w, "2:4", prune="magnitude", layout="dense").values, [[0, -2, 0, 4]])
    same(client.compress(w, "1:2", prune="magnitude", dtype="f32").values, [[-2, 4]])
    with refused("OVERFULL_GROUP"):
        client.compress(w, "2:4", prune=None)

    packed = client.compress(np.tile(w, (32, 8)), "2:4", layout="cutlass", prune="magnitude")
    assert packed.values.shape == (32, 16)
    same(packed.meta.view(np.uint16), [[0xDDDD] * 2] * 32)
    same(client.put(new_name(), packed) @ np.ones(32), [16] * 32, np.float16)
    stored, report = client.compress(w, top_n=1, store_as=new_name(), stage=True, if_generation=0)
    same(staged(client, stored), [[0, 0, 0, 4]])
    assert report.entries_after == 1
