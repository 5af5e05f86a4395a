"""Names, versions and their descriptions."""

import hashlib
import struct
from datetime import datetime

import numpy as np
from grpc import StatusCode
from program_checks import TIMEOUT, counts, flags, new_name, reals, refused, same, texts
from scipy import sparse

import sparsewire


def run(client: sparsewire.Client) -> None:
    attributes(client)
    versions(client)
    description(client)
    labels(client)


def attributes(client: sparsewire.Client) -> None:
    name = new_name()
    a = client.put(name, sparse.coo_array([[1, 2, 0], [0, 3, 4]]), dtype="f32", timeout=TIMEOUT)
    parts = struct.pack("<3i 4i 4f", 0, 2, 4, 0, 1, 1, 2, 1, 2, 3, 4)
    assert a.version == hashlib.sha256(b"csr f32 2 3 4\n" + parts).hexdigest()
    assert (a.name, a.pinned, a.reference) == (name, True, f"{name}@{a.version}")
    assert (a.shape, a.T.shape, a.H.shape) == ((2, 3), (3, 2), (3, 2))
    assert (a.dtype, a.nnz, a.batch, a.filter_size) == (np.dtype("f4"), 4, None, None)
    assert client.put(name=new_name(), matrix=[[True]]).dtype == np.float64
    with refused("INVALID_NAME"):
        client.put("a@b", np.eye(1))
    with refused("DTYPE_MISMATCH"):
        client.put(name, [[0.5]], dtype="i8")


def versions(client: sparsewire.Client) -> None:
    name = new_name()
    first = client.put(name, [[1]], stage=True, if_generation=0)
    with refused("VERSION_NOT_FOUND", StatusCode.NOT_FOUND):
        client.matrix(name)
    promoted = client.promote(first, if_generation=first.generation, timeout=TIMEOUT)
    assert isinstance(promoted, sparsewire.NameInfo)
    assert (promoted.name, promoted.current) == (name, first.version)

    following = client.matrix(name, timeout=TIMEOUT)
    pinned = following.pin(timeout=TIMEOUT)
    assert (following.pinned, following.reference, following.generation) == (False, name, None)
    second = client.put(name, [[2]], if_generation=promoted.generation)
    assert second.generation is not None and second.generation > promoted.generation
    same(following @ [1], [2])
    same(pinned @ [1], [1])
    same(client.matrix(name=first.reference) @ [1], [1])
    with refused("GENERATION_MISMATCH", StatusCode.ABORTED):
        client.put(name, [[3]], if_generation=first.generation)

    generation = client.promote(version=first.reference).generation
    assert following.version == first.version
    (listed,) = [each for each in client.list(prefix=name, timeout=TIMEOUT) if each.name == name]
    assert {each.version for each in listed.versions} == {first.version, second.version}
    assert name in [each.name for each in client.list()]
    with refused("GENERATION_MISMATCH", StatusCode.ABORTED):
        client.delete(name, if_generation=second.generation)
    client.delete(name=name, if_generation=generation, timeout=TIMEOUT)
    with refused("NAME_NOT_FOUND", StatusCode.NOT_FOUND):
        client.matrix(name)


def description(client: sparsewire.Client) -> None:
    local = sparse.csr_array(([0.0, 2.0, 2.0], [0, 1, 0], [0, 2, 3, 3]), shape=(3, 3))
    a = client.put(new_name(), local, wait=True)
    assert client.describe(name=a.reference).structure is None
    found = client.describe(a.name, picture_size=3, timeout=TIMEOUT)
    assert isinstance(found, sparsewire.Description) and isinstance(found, sparsewire.NameInfo)
    assert (found.name, found.current, found.generation) == (a.name, a.version, a.generation)
    assert [each.version for each in found.versions] == [a.version]

    version = found.version
    assert isinstance(version, sparsewire.VersionInfo) and isinstance(version.create_time, datetime)
    assert (version.format, version.dtype, version.shape) == ("csr", np.dtype("f8"), (3, 3))
    assert (version.batch, version.entries) == (None, 3) and version.create_time.tzinfo
    counts(version.stored_bytes, found.resident_bytes)

    structure = found.structure
    assert isinstance(structure, sparsewire.Structure) and structure.symmetry == "symmetric"
    assert (structure.entries, structure.explicit_zeros, structure.empty_rows) == (3, 1, 1)
    assert (structure.shortest_row, structure.median_row, structure.longest_row) == (0, 1, 2)
    same(structure.picture, [[1, 1, 0], [1, 0, 0], [0, 0, 0]])

    assert "none" in [each.op for each in found.plans]
    for each in found.plans:
        plan(each)


def plan(info: sparsewire.PlanInfo) -> None:
    assert isinstance(info, sparsewire.PlanInfo) and info.bytes_per_entry is not None
    texts(info.kernel)
    counts(info.variant, info.bytes, info.min_width, info.max_width, info.timed_width)
    reals(info.bytes_per_entry)
    flags(info.deterministic, info.pending, info.convolution)
    for candidate in info.candidates:
        assert isinstance(candidate, sparsewire.Candidate)
        texts(candidate.kernel, candidate.failure)
        counts(candidate.variant, candidate.bytes)
        reals(candidate.seconds)


def labels(client: sparsewire.Client) -> None:
    a = client.put(new_name(), np.eye(2), row_labels=["a", "bc"], column_labels=np.array([7, 5]))
    version = client.describe(a.name).version
    assert (version.row_labels, version.column_labels) == ("text", "integer")
    both = a.labels(timeout=TIMEOUT)
    assert isinstance(both, sparsewire.AxisLabels)
    same(both.rows, ["a", "bc"], object)
    same(both.columns, [7, 5], np.int64)
    same(a.T.labels().rows, [7, 5])
    assert client.put(new_name(), [1.0], labels=["v"]).labels().columns is None

    raw = a.get(raw=True)
    rows: sparsewire.Labels = raw.row_labels
    assert isinstance(rows, sparsewire.Labels) and len(rows) == 2
    assert rows.values.tobytes() == b"abc"
    same(rows.offsets, [0, 1, 3])
    same(raw.column_labels.unpack(), [7, 5])
    rebuilt = sparsewire.Labels(rows.values, offsets=rows.offsets)
    numbered = sparsewire.Labels(values=np.array([7, 5], np.int64))
    again = client.put(new_name(), np.eye(2), row_labels=rebuilt, column_labels=numbered)
    assert again.version == a.version
