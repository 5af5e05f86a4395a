"""Against a server of a later release, which has words that this one does not know."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import sparsewire
from sparsewire import _wire
from sparsewire._packing import pack
from sparsewire._v1 import catalog_pb2, iteration_pb2, service_pb2
from support import refused

NEW = 99
VERSION = {"version": "a" * 64, "shape": [2, 2], "dtype": NEW, "format": NEW, "row_labels": NEW}
NAME = {"name": "a", "current": "a" * 64, "versions": [VERSION]}


def replies():
    payloads = []
    x = _wire.encode_array(pack("x", np.ones(2)), payloads)
    info = service_pb2.InfoResponse(limits={"max_message_bytes": 1 << 20}, access={"role": NEW})
    description = catalog_pb2.DescribeResponse(
        name=NAME, version=VERSION, plans=[{"op": NEW}], structure={"symmetry": NEW}
    )
    solution = iteration_pb2.SolveResponse(x=x, convergence=[{"stop": NEW}])
    return {
        "Info": _wire.serialize(info),
        "List": _wire.serialize(catalog_pb2.ListResponse(names=[NAME])),
        "Describe": _wire.serialize(description),
        "Solve": _wire.serialize(solution, payloads),
    }


@pytest.fixture
def later():
    methods = {
        method: grpc.unary_unary_rpc_method_handler(lambda *_, reply=reply: reply)
        for method, reply in replies().items()
    }
    handler = grpc.method_handlers_generic_handler("sparsewire.v1.SparsewireService", methods)
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with sparsewire.connect(f"127.0.0.1:{port}") as client:
        yield client
    server.stop(None).wait()


def test_an_unknown_word_in_a_record_is_none(later):
    description = later.describe("a", picture_size=1)
    for version in (later.list()[0].versions[0], description.version):
        assert version.dtype is version.format is version.row_labels is None
    assert description.plans[0].op is description.structure.symmetry is None
    assert later.info().access.role is None


def test_an_unknown_dtype_is_never_guessed(later):
    a = later.matrix("a")
    assert a.shape == (2, 2) and "2 x 2" in repr(a)
    for use in (lambda: a.dtype, lambda: a @ np.ones(2), a.get):
        with refused("BAD_REPLY", "does not know"):
            use()


def test_an_unknown_stop_is_a_breakdown(later):
    with refused("NOT_CONVERGED") as failure:
        later.solve(np.eye(2), np.ones(2))
    assert failure.value.result.stop == "breakdown"
