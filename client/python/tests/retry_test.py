"""Retries, headers and temporary names, against a server that refuses on request."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import grpc
import numpy as np
import pytest

import sparsewire
from sparsewire import _wire
from sparsewire._backoff import Backoff
from sparsewire._packing import pack
from sparsewire._v1 import array_pb2, catalog_pb2, compute_pb2, service_pb2
from support import assert_same, refused

ONES = np.ones(2)


class Scripted:
    """Refuses the next `refusals` calls of Multiply, Put or Get. Every result is ONES."""

    def __init__(self):
        self.refusals, self.hint, self.refuses_gets_late = 0, "1", False
        self.attempts, self.uploads, self.refused = [], [], Event()
        self.access = service_pb2.Access()

    def admit(self, context):
        self.attempts.append(dict(context.invocation_metadata()))
        if self.refusals:
            self.refusals -= 1
            trailers = {"sparsewire-reason": "OVERLOADED", "x-request-id": "r1"}
            trailers |= {"grpc-retry-pushback-ms": self.hint} if self.hint else {}
            context.set_trailing_metadata(tuple(trailers.items()))
            context.add_callback(self.refused.set)
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "busy")

    def info(self, request, context):
        limits = service_pb2.Limits(max_message_bytes=1 << 20)
        return _wire.serialize(service_pb2.InfoResponse(limits=limits, access=self.access))

    def multiply(self, request, context):
        self.admit(context)
        self.request, payloads = request, []
        y = _wire.encode_array(pack("y", ONES, None), payloads)
        return _wire.serialize(compute_pb2.MultiplyResponse(y=y), payloads)

    def put(self, requests, context):
        name = catalog_pb2.PutRequest.FromString(next(requests)).name
        self.admit(context)
        shares = (catalog_pb2.PutRequest.FromString(each).payloads[-1] for each in requests)
        self.uploads.append((name, b"".join(shares)))
        version = catalog_pb2.VersionInfo(
            version="a" * 64, format=array_pb2.FORMAT_DENSE, dtype=array_pb2.DTYPE_F64, shape=[2]
        )
        return _wire.serialize(catalog_pb2.PutResponse(version=version))

    def get(self, request, context):
        if not self.refuses_gets_late:
            self.admit(context)
        payloads = []
        array = _wire.encode_array(pack("y", ONES, None), payloads)
        yield _wire.serialize(catalog_pb2.GetResponse(array=array, payload_sizes=[16]), payloads)
        if self.refuses_gets_late:
            self.admit(context)


@pytest.fixture
def service():
    service = Scripted()
    methods = {
        "Info": grpc.unary_unary_rpc_method_handler(service.info),
        "Multiply": grpc.unary_unary_rpc_method_handler(service.multiply),
        "Put": grpc.stream_unary_rpc_method_handler(service.put),
        "Get": grpc.unary_stream_rpc_method_handler(service.get),
    }
    handler = grpc.method_handlers_generic_handler("sparsewire.v1.SparsewireService", methods)
    server = grpc.server(ThreadPoolExecutor(2), [handler])
    service.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield service
    server.stop(None).wait()


@pytest.fixture
def connect(service, either_client):
    return partial(either_client, service.address)


def test_a_refused_call_upload_or_download_is_made_again(service, connect):
    client, finish = connect()
    service.refusals = 2
    assert_same(finish(client.multiply(np.eye(2), ONES)), ONES)
    service.refusals, numbers = 2, np.arange(300_000.0)
    stored = finish(client.put("a", numbers))
    assert service.uploads == [("a", numbers.tobytes())]
    service.refusals = 2
    assert_same(finish(stored.get()), ONES)
    assert len(service.attempts) == 9


def test_a_download_that_has_begun_starts_over(service, connect):
    client, finish = connect()
    stored = finish(client.put("a", ONES))
    service.refusals, service.refuses_gets_late = 1, True
    assert_same(finish(stored.get()), ONES)


@pytest.mark.parametrize(
    ("hint", "retry_overload", "retry_after"),
    [("3600000", True, 3600), ("1", False, 0.001), (None, True, None), ("-1", True, None)],
)
def test_a_refusal_stands_past_the_deadline_without_a_hint_or_on_request(
    service, connect, hint, retry_overload, retry_after
):
    client, finish = connect(retry_overload=retry_overload)
    service.refusals, service.hint = 1, hint
    with refused("OVERLOADED", "busy") as failure:
        finish(client.multiply(np.eye(2), ONES))
    error = pickle.loads(pickle.dumps(failure.value))
    assert (error.retry_after, error.request_id) == (retry_after, "r1")


def test_closing_ends_a_call_that_waits_to_retry(service):
    service.refusals, service.hint = 2, "3600000"
    with ThreadPoolExecutor(1) as pool:
        with sparsewire.connect(service.address, timeout=float("inf")) as client:
            product = pool.submit(client.multiply, np.eye(2), ONES)
            service.refused.wait()
        assert product.exception().code == grpc.StatusCode.CANCELLED


def test_pauses_start_at_the_hint_and_double_up_to_a_second_with_jitter():
    busy = sparsewire.Error(grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED", "busy")
    busy.retry_after = 0.3
    backoff = Backoff(float("inf"))
    stretches = [backoff.pause_after(busy) / least for least in (0.3, 0.6, 1, 1)]
    assert all(1 <= stretch <= 1.5 for stretch in stretches) and len(set(stretches)) == 4


def test_a_large_request_is_announced(service, connect):
    client, finish = connect()
    finish(client.multiply(np.eye(2), ONES))
    finish(client.multiply(np.ones((2, 5000)), np.ones(5000)))
    sizes = [attempt.get("sparsewire-request-bytes") for attempt in service.attempts]
    assert sizes == [None, str(len(service.request))]


def test_a_caller_with_no_room_for_temporary_names_is_told_so(service, connect):
    client, finish = connect()
    service.access = service_pb2.Access(principal="p", role="ROLE_WRITE", prefixes=["p" * 93])
    with refused("NAME_NOT_ALLOWED", "no prefix of 'p' leaves room"):
        finish(client.convert(np.ones((400, 400)), "csr"))
    assert not service.attempts
