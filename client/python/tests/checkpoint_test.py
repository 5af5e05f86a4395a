"""`sparsewire compress` and `put --tensor`, on checkpoints that are written and read with NumPy."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from conftest import BIN
from support import BF16, CODES, ROOT, assert_same, blocks, load

PRUNE = ["--pattern", "2:4", "--prune", "magnitude"]


def save(path, tensors, metadata=None):
    """Neither sorts nor aligns, as the format allows."""
    header, data = {"__metadata__": metadata} if metadata else {}, b""
    for name, tensor in tensors.items():
        code = next(code for code, dtype in CODES.items() if tensor.dtype == dtype)
        span = [len(data), len(data) + tensor.nbytes]
        header[name] = {"dtype": code, "shape": tensor.shape, "data_offsets": span}
        data += tensor.tobytes()
    text = json.dumps(header).encode()
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)


def bits(tensors):
    return {name: (t.dtype, t.shape, t.tobytes()) for name, t in tensors.items()}


def largest(matrix, keep, of):
    groups = matrix.reshape(-1, of).copy()
    order = np.argsort(-abs(groups.astype(np.float64)), kind="stable")
    np.put_along_axis(groups, order[:, keep:], 0, axis=1)
    return groups.reshape(matrix.shape)


def weights(rng, shape, dtype=np.float16):
    """None is zero."""
    return (rng.integers(1, 100, shape) * rng.choice([-1, 1], shape)).astype(dtype)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)


@pytest.fixture
def _served(client, address, monkeypatch):
    monkeypatch.setenv("SPARSEWIRE_SERVER", address)


def run(*words):
    return subprocess.check_output(["sparsewire", *words], text=True)


def compress(*options, source="in.safetensors", target="out.safetensors"):
    return json.loads(run("compress", source, target, "--json", *options))


def failure(*words, code=1):
    """The message of a command that fails and changes no file."""
    before = {entry.name: entry.stat().st_mtime_ns for entry in os.scandir()}
    outcome = subprocess.run(["sparsewire", *words], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stdout, outcome.stderr.count("\n")) == (code, "", 1)
    assert {entry.name: entry.stat().st_mtime_ns for entry in os.scandir()} == before
    return outcome.stderr


def refusal(*options, code=1):
    return failure("compress", "in.safetensors", "out.safetensors", *options, code=code)


def test_prunes_the_chosen_matrices_and_copies_the_rest_with_a_reason(rng):
    others = {
        "mlp.mask": np.array([[True, False, True]]),
        "mlp.bias": weights(rng, 5),
        "mlp.step": np.array(7),
        "mlp.ids": np.arange(8).reshape(2, 4),
        "mlp.stack": weights(rng, (2, 4, 4), np.float32),
        "mlp.fp8": np.frombuffer(b"12345678", "V1").reshape(2, 4),
        "mlp.double": weights(rng, (2, 4), np.float64),
        "mlp.kept": weights(rng, (2, 4)),
        "long": weights(rng, 3_000_001),
    }
    w = weights(rng, (6, 8))
    save("in.safetensors", {**others, "mlp.w": w}, {"format": "pt"})
    report = compress(*PRUNE, "--include", "mlp.*", "--exclude", "*kept", "--exclude", "typo")
    tensors, metadata = load("out.safetensors")
    assert bits(tensors) == bits({**others, "mlp.w": largest(w, 2, 4)})
    assert metadata == {"format": "pt"}

    (figures,), dropped = report["compressed"], (w - largest(w, 2, 4)).astype(np.float64)
    assert (figures["entries_before"], figures["entries_after"]) == (48, 24)
    assert figures["largest_dropped"] == abs(dropped).max()
    error = np.linalg.norm(dropped) / np.linalg.norm(w.astype(np.float64))
    assert figures["relative_error"] == pytest.approx(error)
    assert report["output_bytes"] == Path("out.safetensors").stat().st_size
    assert report["unmatched"] == ["typo"]
    reasons = {tensor["name"]: tensor["reason"] for tensor in report["left_alone"]}
    assert list(reasons) == sorted(others)
    assert (reasons["long"], reasons["mlp.kept"]) == ("not included", "excluded")
    assert reasons["mlp.stack"].startswith("it has 3 axes, not 2")
    assert "dtype" in reasons["mlp.fp8"] and "f64" in reasons["mlp.double"]


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("layout", ["plain", "cutlass", "bitmask"])
@pytest.mark.parametrize("dtype", [np.float16, BF16, np.int8])
def test_a_packed_file_expands_to_the_file_of_the_dense_layout(rng, dtype, layout, axis):
    w = weights(rng, (64, 128), dtype)
    save("in.safetensors", {"odd": np.ones(3, np.int8), "fc.weight": w}, {"format": "pt"})
    report = compress(*PRUNE, "--layout", layout, "--axis", str(axis), target="packed.safetensors")
    assert report["compressed"][0]["bytes_after"] < 0.7 * report["compressed"][0]["bytes_before"]
    record = json.loads(load("packed.safetensors")[1]["sparsewire.packed"])["fc.weight"]
    assert (record["layout"], record["axis"], record["shape"]) == (layout, axis, [64, 128])

    compress("--layout", "plain", source="packed.safetensors", target="again.safetensors")
    compress("--layout", "dense", source="again.safetensors")
    tensors, metadata = load("out.safetensors")
    assert_same(tensors["fc.weight"], largest(w, 2, 4) if axis else largest(w.T, 2, 4).T)
    assert (set(tensors), metadata) == ({"odd", "fc.weight"}, {"format": "pt"})


def test_each_layout_has_the_names_and_dtypes_that_its_readers_expect():
    w = np.tile(np.float16([1, 0, 2, 0, 0, 0, 3, 4]), (32, 4))
    values = w[w != 0].reshape(32, 16)
    bitmask = {
        "fc.shape": np.array([[32], [32]]),
        "fc.compressed": values,
        "fc.bitmask": np.packbits(w != 0, axis=1, bitorder="little"),
    }
    plain = {"fc.weight.values": values, "fc.weight.meta": np.full((32, 4), 0xE8, np.uint8)}
    cutlass = {**plain, "fc.weight.meta": plain["fc.weight.meta"].view(np.int16)}
    save("in.safetensors", {"fc.weight": w})
    for layout, parts in {"plain": plain, "cutlass": cutlass, "bitmask": bitmask}.items():
        compress("--pattern", "2:4", "--layout", layout)
        assert bits(load("out.safetensors")[0]) == bits(parts)

    # As compressed-tensors saves them, with no record of ours.
    quantized = {f"q{name}": part for name, part in bitmask.items()}
    quantized["qfc.compressed"] = np.ones((32, 2), np.int32)
    save("in.safetensors", bitmask | quantized)
    Path("in.safetensors.gz").write_bytes(gzip.compress(Path("in.safetensors").read_bytes()))
    compress("--layout", "dense", source="in.safetensors.gz")
    assert bits(load("out.safetensors")[0]) == bits({"fc.weight": w, **quantized})


def test_a_packed_tensor_that_is_left_alone_stays_readable(rng):
    a, b = weights(rng, (3, 6), np.float32), weights(rng, (32, 32), np.float32)
    save("in.safetensors", {"a": a, "b": b})
    one_two = ["--pattern", "1:2", "--prune", "magnitude"]
    compress(*one_two, "--layout", "plain", "--include", "a", target="a.safetensors")
    options = [*PRUNE, "--layout", "cutlass", "--dtype", "f16"]
    report = compress(*options, source="a.safetensors", target="b.safetensors")
    assert "32" in report["left_alone"][0]["reason"]
    compress("--layout", "dense", source="b.safetensors")
    expected = {"a": largest(a, 1, 2), "b": largest(b.astype(np.float16), 2, 4)}
    assert bits(load("out.safetensors")[0]) == bits(expected)


def test_prunes_by_threshold_or_to_the_top_of_each_row(rng):
    w = weights(rng, (5, 7), np.float64)
    save("in.safetensors", {"w": w})
    compress("--threshold", "50")
    assert_same(load("out.safetensors")[0]["w"], np.where(abs(w) > 50, w, 0))
    compress("--top-n", "2", "--axis", "0")
    assert_same(load("out.safetensors")[0]["w"], largest(w.T, 2, 5).T)


def test_takes_a_file_of_one_matrix(rng):
    w = weights(rng, (8, 12), np.float32)
    np.save("w.npy", w)
    sparse.save_npz("w.npz", sparse.csc_array(w))
    run("convert", "w.npy", "w.mtx")
    compress(*PRUNE, source="w.npy", target="out.npy")
    assert_same(np.load("out.npy"), largest(w, 2, 4))
    compress(*PRUNE, "--axis", "0", source="w.npz", target="out.npz")
    assert_same(sparse.load_npz("out.npz"), largest(w.T, 2, 4).T)
    assert sparse.load_npz("out.npz").nnz == 48
    compress("--top-n", "1", "--axis", "0", source="w.npz", target="out.npz")
    assert_same(sparse.load_npz("out.npz"), largest(w.T, 1, 8).T)
    compress(*PRUNE, "--dtype", "f16", "--layout", "bitmask", source="w.mtx")
    compress("--layout", "dense", source="out.safetensors", target="out.npy")
    assert_same(np.load("out.npy"), largest(w, 2, 4).astype(np.float16))
    assert ".safetensors" in failure("compress", "w.npy", "p.npy", *PRUNE, "--layout", "plain")


def test_a_failure_names_its_cause_and_spoils_no_file(rng):
    late = np.float32([[1, 0, 2, 0, 3, 4, 5, 0]])
    save("in.safetensors", {"a": np.eye(4, dtype=np.float16), "late": late, "a.meta": np.ones(1)})
    save("out.safetensors", {"precious": late})
    message = refusal("--pattern", "2:4")
    assert all(part in message for part in ['tensor "late"', "row 0", "group 1", "--prune"])
    assert 'both need the name "a.meta"' in refusal(*PRUNE, "--layout", "plain")
    assert "nothing to compress" in refusal(*PRUNE, "--layout", "cutlass")
    assert "not packed" in refusal("--layout", "dense")
    assert "globs for whole names" in refusal(*PRUNE, "--include", "lat")
    assert "--pattern" in refusal(code=2)
    assert "--pattern" in refusal("--prune", "magnitude", "--top-n", "1", code=2)
    assert '"-1"' in refusal("--threshold", "-1", code=2)
    assert ".safetensors" in failure("compress", "in.safetensors", "out.npz", *PRUNE)
    os.link("in.safetensors", "link.safetensors")
    assert "is the input" in failure("compress", "in.safetensors", "link.safetensors", *PRUNE)
    os.truncate("in.safetensors", Path("in.safetensors").stat().st_size - 1)
    message = refusal(*PRUNE)
    assert '"in.safetensors": the tensors take 72 bytes, but 71' in message
    assert "the file is cut short" in message
    Path("in.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "cut short, or is not safetensors" in refusal(*PRUNE)


@pytest.mark.parametrize(
    ("change", "meta", "fault"),
    [
        ({}, 0x40, "row 0"),
        ({"shape": [1, 16]}, 0x44, 'needs "w.values" as 1 x 8 F16'),
        ({"shape": [-1, 8]}, 0x44, "extents"),
        ({"shape": "1,8"}, 0x44, "needs a valid"),
        ({"axis": 2}, 0x44, "needs a valid"),
        ({"layout": "dense"}, 0x44, "needs a valid"),
        ({"layout": "cutlass"}, 0x44, "32"),
    ],
)
def test_a_damaged_packed_file_is_refused(change, meta, fault):
    record = {"pattern": "2:4", "layout": "plain", "dtype": "f16", "shape": [1, 8], "axis": 1}
    parts = {"w.values": np.ones((1, 4), np.float16), "w.meta": np.uint8([[meta]])}
    save("in.safetensors", parts, {"sparsewire.packed": json.dumps({"w": record | change})})
    message = refusal("--layout", "dense")
    assert 'tensor "w"' in message and fault in message


def test_a_name_is_only_text(rng):
    names = ["a[0],b", "[x,y]", '../%s\n\x1b[2J"é', "a0,b"]
    save("in.safetensors", {name: weights(rng, (2, 4)) for name in names})
    options = [*PRUNE, "--layout", "bitmask", *(f"--include={name}" for name in names[1:3])]
    assert [tensor["name"] for tensor in compress(*options)["compressed"]] == sorted(names[1:3])
    table = run("compress", "out.safetensors", "dense.safetensors", "--layout", "dense")
    assert '../%s\\x0a\\x1b[2J"é' in table and "2 compressed, 2 left alone" in table
    assert set(load("dense.safetensors")[0]) == set(names)


def test_memory_does_not_grow_with_the_number_of_tensors(rng, monkeypatch):
    # A child's peak starts at its parent's size, so a small process has to start it.
    measure = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0", prepend=":")
    w, peaks = weights(rng, (512, 1024), np.float32), []
    for count in (4, 36):
        save("in.safetensors", {f"w{at}": w for at in range(count)})
        command = ["sparsewire", "compress", "in.safetensors", "out.safetensors", *PRUNE]
        printed = subprocess.check_output([sys.executable, "-S", "-c", measure, *command])
        assert f"{count} compressed".encode() in printed
        peaks.append(1024 * int(printed.split()[-1]))
    assert peaks[1] - peaks[0] < 8 * w.nbytes


@pytest.mark.usefixtures("_served")
def test_put_stores_one_version_whichever_layout_the_tensor_has(client, rng):
    w = weights(rng, (64, 32), np.float32)
    save("in.safetensors", {"h.0.fc.weight": w, "h.1.fc.weight": -w, "mask": np.array(True)})
    put = ["put", "fc", "out.safetensors", "--tensor", "h.0.fc.weight", "--json"]
    versions = set()
    for layout in ("dense", "plain", "cutlass", "bitmask"):
        compress(*PRUNE, "--axis", "0", "--dtype", "f16", "--layout", layout)
        pattern = ["--pattern", "2:4"] if layout == "dense" else []
        assert "--transpose" in failure(*put, *pattern)
        stored = json.loads(run(*put, *pattern, "--transpose"))
        assert (stored["format"], stored["shape"]) == ("2:4", [32, 64])
        versions.add(stored["version"])
    assert len(versions) == 1
    assert_same(client.matrix("fc").get(format="dense"), largest(w.T, 2, 4).astype(np.float16))

    run("put", "fc", "in.safetensors", "--tensor", "h.1.fc.weight")
    assert_same(client.matrix("fc").get(), -w)
    missing = failure("put", "fc", "in.safetensors", "--tensor", "model.h.1.fc.weight")
    assert 'nearest are "h.1.fc.weight", "h.0.fc.weight"' in missing
    assert "--tensor" in failure("put", "fc", "in.safetensors")
    assert '"BOOL"' in failure("put", "fc", "in.safetensors", "--tensor", "mask")


@pytest.mark.usefixtures("_served")
def test_get_and_convert_keep_a_matrix_packed_where_the_file_can_hold_it(rng):
    w = largest(weights(rng, (32, 32)), 2, 4)
    np.save("w.npy", w)
    run("convert", "w.npy", "w.safetensors.gz", "--format", "2:4", "--layout", "cutlass")
    assert "2:4" in run("put", "w", "w.safetensors.gz")
    assert "2:4" in run("describe", "w")
    for output in ("got.npy", "got.npz", "got.safetensors"):
        run("get", "w", "-o", output)
    assert_same(np.load("got.npy"), w)
    assert_same(sparse.load_npz("got.npz"), w.astype(np.float32))
    assert_same(load("got.safetensors")[0]["matrix.weight.values"], w[w != 0].reshape(32, 16))
    run("get", "w", "-o", "got.safetensors", "--layout", "bitmask")
    assert "matrix.bitmask" in load("got.safetensors")[0]
    run("convert", "got.safetensors", "back.npy")
    assert_same(np.load("back.npy"), w)


@pytest.fixture
def gpt2(rng):
    shapes = {"c_fc.weight": (64, 256), "c_fc.bias": 256, "c_proj.weight": (256, 64)}
    shapes |= {"c_proj.bias": 64}
    tensors = {f"h.0.mlp.{name}": weights(rng, s, np.float32) / 512 for name, s in shapes.items()}
    save("model.safetensors", {**tensors, "wte.weight": weights(rng, (9, 64), np.float32)})
    return tensors


@pytest.mark.usefixtures("_served")
def test_the_commands_on_the_page_run(client, gpt2, rng):
    layer = "resnet.encoder.stages.0.layers.0.layer.1.convolution.weight"
    save("model.safetensors", {**gpt2, layer: weights(rng, (4, 8, 3, 3), np.float32)})
    np.save("x.npy", np.ones((1, 5, 5, 8), np.float16))
    np.save("tokens.npy", tokens := rng.standard_normal((64, 3)).astype(np.float16))
    # The last block is the example, which needs PyTorch.
    *scripts, _ = blocks("docs/two_four.md", "sh")
    for script in scripts:
        subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.DEVNULL)
        if "tokens.npy" in script:
            y = np.load("y.npy")
    w, bias, *_ = gpt2.values()
    assert client.matrix("fc").shape == (256, 64)
    np.testing.assert_allclose(y, largest(w.T, 2, 4) @ tokens + bias[:, None], atol=5e-3)


def test_the_example_serves_a_pruned_block(client, address, gpt2, rng, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/gpt2")
    from sparse_mlp import ServedMlp, prune

    pruned = tmp_path / "pruned.safetensors"
    assert len(prune(tmp_path / "model.safetensors", pruned)) == 2
    w1, b1, w2, b2 = gpt2.values()
    x = rng.standard_normal((5, 64)).astype(np.float16)
    h = x @ largest(w1.T, 2, 4).T + b1
    h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
    served = ServedMlp(client, address, pruned, "h.0.mlp", {"c_fc": b1, "c_proj": b2})
    assert served(x).dtype == np.float16
    np.testing.assert_allclose(served(x), h @ largest(w2.T, 2, 4).T + b2, atol=5e-3)
