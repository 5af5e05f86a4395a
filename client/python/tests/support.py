import json
import re
from contextlib import contextmanager
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from scipy import sparse

import sparsewire

ROOT = Path(__file__).resolve().parents[3]
BF16 = np.dtype(ml_dtypes.bfloat16)
# The dtypes of a .safetensors file.
CODES = {"F16": "f2", "BF16": BF16, "F32": "f4", "F64": "f8", "I8": "i1", "U8": "u1"}
CODES |= {"I16": "i2", "I32": "i4", "I64": "i8", "BOOL": "?", "F8_E4M3": "V1"}


def whole_numbers(rng, shape, dtype=np.float64):
    """Small enough that their products are exact, so that results can be compared with ==."""
    numbers = rng.integers(-3, 4, shape)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * rng.integers(-3, 4, shape)
    return numbers.astype(dtype)


def sparse_matrix(rng, shape, dtype=np.float64, density=0.3):
    return sparse.csr_array(whole_numbers(rng, shape, dtype) * (rng.random(shape) < density))


def assert_same(actual, expected):
    actual, expected = (a.toarray() if sparse.issparse(a) else a for a in (actual, expected))
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(actual, expected)


@contextmanager
def refused(reason, text=""):
    with pytest.raises(sparsewire.Error, match=re.escape(text) or None) as failure:
        yield failure
    assert failure.value.reason == reason


def watch(client, before=lambda rpc: None):
    """Returns a list that gains each RPC of the client. `before` runs as each is about to go."""
    rpcs, send = [], client._channel._send

    def watched(rpc, route):
        rpcs.append(rpc)
        before(rpc)
        return send(rpc, route)

    client._channel._send = watched
    return rpcs


def methods(rpcs):
    return [rpc.method for rpc in rpcs]


def load(path):
    """The tensors and the metadata of a .safetensors file."""
    whole = Path(path).read_bytes()
    start = 8 + int.from_bytes(whole[:8], "little")
    header = json.loads(whole[8:start])
    metadata, tensors = header.pop("__metadata__", {}), {}
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        tensors[name] = np.frombuffer(whole[begin:end], CODES[entry["dtype"]]).reshape(
            entry["shape"]
        )
        assert begin % tensors[name].itemsize == 0, f"{name} is not aligned"
    return tensors, metadata


def blocks(page, language):
    """The fenced examples of a page."""
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
