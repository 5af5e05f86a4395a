"""Where each call goes, and which are made again, against replicas that fail on request."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import grpc
import numpy as np
import pytest
from grpc import StatusCode

import sparsewire
from sparsewire import Step, _wire
from sparsewire._address import members_of
from sparsewire._endpoint import Endpoint
from sparsewire._packing import pack
from sparsewire._v1 import array_pb2, catalog_pb2, compute_pb2, conv2d_pb2, service_pb2
from support import assert_same, refused

ONES = np.ones(2)
PIXEL = ONES.reshape(1, 1, 1, 2)
VERSION = catalog_pb2.VersionInfo(
    version="0" * 64, format=array_pb2.FORMAT_DENSE, dtype=array_pb2.DTYPE_F64, shape=[2, 2]
)
STORED = catalog_pb2.PutResponse(version=VERSION)
PIN = f"a@{VERSION.version}"
DOUBT = "the write may have happened"

DRAINING = StatusCode.UNAVAILABLE, "NOT_SERVING"
NO_STORE = StatusCode.UNAVAILABLE, "STORE_FAILURE"
BUSY = StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED"
# The first four are as gRPC or a proxy ends a call whose server has died.
BREAKS = [
    *((StatusCode[code], "") for code in ("UNAVAILABLE", "UNKNOWN", "INTERNAL", "CANCELLED")),
    (StatusCode.UNAVAILABLE, "DEVICE_LOST"),
]


class Replica(grpc.GenericRpcHandler):
    """Fails the next calls but Info as `script` says, and then every call as `standing` does."""

    def __init__(self):
        self.script, self.standing, self.calls, self.thawed = [], None, [], Event()
        self.thawed.set()
        self.peers, self.draining_peers = set(), set()
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def take_calls(self):
        calls, self.calls = self.calls, []
        return calls

    def service(self, details):
        method = details.method.rpartition("/")[2]
        if method == "Get":
            return grpc.unary_stream_rpc_method_handler(self.get)
        return grpc.stream_unary_rpc_method_handler(lambda _, context: self.answer(method, context))

    def judge(self, call, context):
        self.peers.add(context.peer())
        failure = DRAINING if context.peer() in self.draining_peers else self.standing
        if call != "Info":
            matrix = dict(context.invocation_metadata()).get("sparsewire-matrix")
            self.calls.append(call if matrix is None else f"{call} {matrix}")
            failure = self.script.pop(0) if self.script else failure
        if failure != DRAINING:
            self.thawed.wait()
        if failure:
            hint = [("grpc-retry-pushback-ms", "3600000")] if failure == BUSY else []
            context.set_trailing_metadata([("sparsewire-reason", failure[1]), *hint])
            context.abort(failure[0], "the cause")

    def get(self, request, context):
        payloads = []
        array = _wire.encode_array(pack("y", ONES, None), payloads)
        reply = catalog_pb2.GetResponse(version=VERSION.version, array=array, payload_sizes=[16])
        yield _wire.serialize(reply, payloads)
        self.judge(f"Get({catalog_pb2.GetRequest.FromString(request).name})", context)

    def answer(self, method, context):
        self.judge(method, context)
        payloads = []
        y = _wire.encode_array(pack("y", ONES, None), payloads)
        result = {"y": y, "stored": STORED, "info": {"version": VERSION.version}}
        shapes = {"filter_shape": (2, 1, 1, 2), "y_shape": PIXEL.shape}
        replies = {
            "Info": service_pb2.InfoResponse(limits={"max_message_bytes": 1 << 20}),
            "Describe": catalog_pb2.DescribeResponse(
                name={"name": "a", "current": VERSION.version}, version=VERSION
            ),
            "Put": STORED,
            "Multiply": compute_pb2.MultiplyResponse(**result),
            "Chain": compute_pb2.ChainResponse(**result),
            "Elementwise": compute_pb2.ElementwiseResponse(**result),
            "Conv2d": conv2d_pb2.Conv2dResponse(**result, **shapes),
            "Convert": compute_pb2.ConvertResponse(stored=STORED),
            "Compress": compute_pb2.CompressResponse(stored=STORED),
        }
        return _wire.serialize(replies[method], payloads) if method in replies else b""


@pytest.fixture
def replicas():
    pair = Replica(), Replica()
    yield pair
    for replica in pair:
        replica.thawed.set()
        replica.server.stop(None).wait()


class Lone:
    """A client of one address, as that of a proxy is."""

    def __init__(self, server, client, finish):
        self.server, self.client, self.finish = server, client, finish
        a, b = finish(client.matrix(PIN)), finish(client.put("b", np.eye(2)))
        self.reads = [
            lambda: a.multiply(ONES),
            lambda: client.chain([Step(a)], ONES),
            lambda: client.elementwise(b),
            lambda: client.describe(PIN),
            client.list,
            a.get,
            lambda: client.conv2d(PIXEL, a),
            lambda: client.conv2d_dgrad(PIXEL, a, PIXEL.shape),
        ]
        self.repeatable_writes = [
            lambda: client.put("b", ONES),
            lambda: client.promote(PIN),
            lambda: a.multiply(ONES, store_as="b"),
            lambda: client.elementwise(ONES, store_as="b"),
            lambda: client.convert(a, "csr", store_as="b"),
            lambda: client.compress(a, top_n=1, store_as="b"),
            lambda: client.conv2d(PIXEL, a, store_as="b"),
        ]
        self.single_writes = [
            lambda: client.put("b", ONES, if_generation=0),
            lambda: client.promote(PIN, if_generation=1),
            lambda: client.delete("b"),
            lambda: a.multiply(ONES, store_as="b", if_generation=1),
            lambda: a.multiply(b, store_as="b"),
            lambda: a.multiply(np.eye(2), beta=1, c=b, store_as="b"),
            lambda: client.chain([Step(a)], ONES, store_as="a"),
            lambda: client.elementwise(b, store_as="b"),
            lambda: client.convert(b, "csr", store_as="b"),
            lambda: client.compress(b, top_n=1, store_as="b"),
            lambda: client.conv2d(b, a, x_shape=(2, 1, 1, 2), store_as="b"),
            lambda: client.conv2d_wgrad(PIXEL, PIXEL, a, store_as="a"),
        ]
        server.take_calls()

    def assert_repeated(self, calls, failure):
        for call in calls:
            self.server.script = [failure, DRAINING]
            self.finish(call())
            assert len(self.server.take_calls()) == 3

    def assert_in_doubt(self, calls, failure):
        for call in calls:
            self.server.script = [failure]
            with refused(failure[1], f"the cause; {DOUBT}") as raised:
                self.finish(call())
            assert raised.value.code == StatusCode.UNAVAILABLE
            assert len(self.server.take_calls()) == 1


@pytest.fixture
def lone(replicas, either_client):
    return Lone(replicas[0], *either_client(replicas[0].address))


def test_each_call_names_its_matrix_without_the_pin(lone):
    inline = [lambda: lone.client.multiply(np.eye(2), ONES), lambda: lone.client.delete("b")]
    for call in lone.reads + lone.repeatable_writes + inline:
        lone.finish(call())
    assert lone.server.calls == [
        *("Multiply a", "Chain a", "Elementwise b", "Describe a", "List", f"Get({PIN}) a"),
        *("Conv2d a", "Conv2d a"),
        *("Put b", "Promote a", "Multiply a", "Elementwise b", "Convert a", "Compress a"),
        *("Conv2d a", "Multiply", "Delete b"),
    ]


def test_every_call_that_a_draining_server_refuses_is_repeated(lone):
    lone.assert_repeated(lone.reads + lone.repeatable_writes + lone.single_writes, DRAINING)


def test_after_a_break_what_is_safe_is_repeated_and_the_rest_may_have_happened(lone):
    for failure in BREAKS:
        lone.assert_repeated(lone.reads + lone.repeatable_writes, failure)
        lone.assert_in_doubt(lone.single_writes, failure)


def test_when_the_store_fails_a_read_is_repeated_but_no_write(lone):
    lone.assert_repeated(lone.reads, NO_STORE)
    lone.assert_in_doubt(lone.repeatable_writes + lone.single_writes, NO_STORE)
    lone.server.standing = NO_STORE
    with refused("STORE_FAILURE"):
        lone.finish(lone.client.list())
    assert len(lone.server.calls) <= 32


def test_a_broken_get_starts_over_on_its_version_and_leaves_a_proxy_free_to_choose(lone):
    following = lone.finish(lone.client.matrix("a"))
    lone.server.script, lone.server.calls = [BREAKS[1]], []
    assert_same(lone.finish(following.get()), ONES)
    assert lone.server.calls == ["Get(a) a", f"Get({PIN})"]


def test_the_failure_of_a_repeat_is_not_passed_off_as_that_of_the_write(lone):
    lone.server.script = [BREAKS[0], (StatusCode.NOT_FOUND, "VERSION_NOT_FOUND")]
    with refused("", DOUBT):
        lone.finish(lone.client.promote(PIN))
    # A server that stops may end a Put that waits after it has stored the version.
    for wait, reason in ((False, "GENERATION_MISMATCH"), (True, "")):
        lone.server.script = [DRAINING, (StatusCode.ABORTED, "GENERATION_MISMATCH")]
        with refused(reason):
            lone.finish(lone.client.put("b", ONES, if_generation=0, wait=wait))


def test_a_put_that_waited_on_a_stopping_server_may_have_happened(lone):
    lone.server.script = [DRAINING, (StatusCode.DEADLINE_EXCEEDED, "")]
    with refused("", DOUBT):
        lone.finish(lone.client.put("b", ONES, wait=True))


def test_no_call_ends_more_than_two_replicas(lone):
    lone.server.standing = BREAKS[-1]
    with refused("DEVICE_LOST"):
        lone.finish(lone.client.list())
    assert len(lone.server.calls) == 2


def test_a_call_outwaits_a_proxy_that_keeps_to_a_draining_server_but_not_for_ever(replicas):
    with sparsewire.connect(replicas[0].address, timeout=float("inf")) as client:
        replicas[0].script = [DRAINING] * 12  # With the pauses, over a second and a half.
        assert client.list() == []
        replicas[0].standing = DRAINING
        with refused("NOT_SERVING"):
            client.list()


def test_a_connection_that_stays_on_a_draining_server_is_replaced(replicas, either_client):
    server = replicas[0]
    client, finish = either_client(server.address)
    for call in (client.list, lambda: client.put("a", ONES)) * 2:
        finish(call())
        server.draining_peers = set(server.peers)
    assert len(server.peers) == 4
    finish(client.list())
    assert not client._channel._balancer._replaced


def test_a_call_in_progress_outlives_the_replacement_of_its_connection(replicas):
    server = replicas[0]
    with sparsewire.connect(server.address) as client, ThreadPoolExecutor() as threads:
        server.thawed.clear()
        held = threads.submit(client.delete, "held")
        while not server.calls:
            time.sleep(0.01)
        server.draining_peers = set(server.peers)
        moved = threads.submit(client.list)
        while len(server.peers) == 1 and not moved.done():
            time.sleep(0.01)
        server.thawed.set()
        assert (held.result(), moved.result()) == (None, [])


def test_failover_can_be_turned_off(replicas, either_client):
    client, finish = either_client(replicas[0].address, failover=False)
    for failure in (DRAINING, NO_STORE, BREAKS[0]):
        replicas[0].script = [failure]
        with refused(failure[1], "the cause"):
            finish(client.list())


class Pair:
    def __init__(self, replicas, either_client):
        self.one, self.other = replicas
        self.client, self.finish = either_client([each.address for each in replicas])

    def call(self, times=1, **options):
        for _ in range(times):
            self.finish(self.client.list(**options))

    def await_use_of(self, replica):
        give_up, replica.calls = time.monotonic() + 60, []
        while not replica.calls:
            assert time.monotonic() < give_up
            self.call()
        self.one.calls, self.other.calls = [], []


@pytest.fixture
def pair(replicas, either_client):
    """The first of the two has the next turn."""
    pair = Pair(replicas, either_client)
    for replica in replicas:
        pair.await_use_of(replica)
    return pair


def test_members_take_turns(pair):
    pair.call(10)
    assert len(pair.one.calls) == len(pair.other.calls) == 5


def test_a_draining_member_is_left_alone_until_it_returns(pair):
    pair.one.standing = DRAINING
    pair.call(20)
    assert len(pair.one.calls) == 1
    pair.one.standing = None
    pair.await_use_of(pair.one)


def test_connecting_passes_a_frozen_member_which_is_used_once_it_thaws(replicas, either_client):
    replicas[0].thawed.clear()
    pair = Pair(replicas, either_client)
    pair.call(10)
    assert not pair.one.calls
    pair.one.thawed.set()
    pair.await_use_of(pair.one)


def test_only_one_call_with_a_short_deadline_is_lost_to_a_frozen_member(pair):
    pair.one.thawed.clear()
    with refused("", pair.one.address) as late:
        pair.call(timeout=0.5)
    assert late.value.code == StatusCode.DEADLINE_EXCEEDED
    pair.call(10)


def test_an_overloaded_members_call_goes_to_another_without_the_pause(pair):
    pair.one.standing = BUSY
    pair.call(4)
    pair.other.standing = BUSY
    with refused("OVERLOADED"):
        pair.call()


def test_each_member_is_asked_once_while_the_store_is_down(pair):
    pair.one.standing, pair.other.script = NO_STORE, [NO_STORE]
    with refused("STORE_FAILURE"):
        pair.call()
    assert len(pair.one.calls) == len(pair.other.calls) == 1
    pair.call(4)


def test_connecting_tells_of_every_member_if_none_answers(replicas, either_client, tmp_path):
    with refused("", "one.sock") as raised:
        either_client(f"unix:{tmp_path}/one.sock, unix:{tmp_path}/two.sock")
    assert "two.sock" in raised.value.message and raised.value.code == StatusCode.UNAVAILABLE
    replicas[0].standing = StatusCode.UNAUTHENTICATED, "INVALID_CREDENTIALS"
    with refused("INVALID_CREDENTIALS"):
        either_client((f"unix:{tmp_path}/one.sock", replicas[0].address))


def test_an_address_is_a_list_as_people_type_it():
    members = ["a:1", "[::1]:2", "unix:/my socket", "dns:///b:3"]
    assert members_of(" a:1,[::1]:2 ,\tunix:/my socket,, dns:///b:3,\r\n") == members
    assert members_of(tuple(members)) == members
    faults = {" , ": "empty", "a:1 b:2": "commas", "a,b:2": "'a' is not", "a:1," * 65: "than 64"}
    faults |= {"a": "'a' is not", "fd00::3": "needs brackets", "http://a:1": "is not HOST"}
    others = [([], "empty"), (("a", 1), "list of strings"), (b"a:1", "list of strings")]
    for address, fault in [*faults.items(), *others]:
        with refused("INVALID_FIELD", fault):
            Endpoint(address, {})


def test_a_token_is_kept_from_every_member_that_may_be_another_machine():
    """An Endpoint opens no socket."""
    assert Endpoint("unix:s, localhost:1, [::1]:1, dns:///localhost:1", {"token": "t"}).token
    for address in ("unix:s,a.invalid:1", ["a.invalid:1", "localhost:1"], "dns:///unix:1"):
        with refused("INVALID_FIELD", "in the clear"):
            Endpoint(address, {"token": "t"})
        assert Endpoint(address, {"token": "t", "tls": True}).token
