"""The standard health service, as a load balancer watches it."""

import queue
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from conftest import serving

SERVING, NOT_SERVING, UNKNOWN_SERVICE = b"\x08\x01", b"\x08\x02", b"\x08\x03"


def watch(channel, request=b""):
    return channel.unary_stream("/grpc.health.v1.Health/Watch")(request, timeout=60)


def test_a_watcher_hears_that_the_server_stops(tmp_path):
    with ThreadPoolExecutor() as pool, serving(tmp_path) as address:
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        # An upload that sends nothing keeps the server draining until the watcher has heard.
        messages = queue.Queue()
        put = channel.stream_unary("/sparsewire.v1.SparsewireService/Put")
        upload = put.future(iter(messages.get, None), wait_for_ready=True)
        assert next(watch(channel, b"\x0a\x01?")) == UNKNOWN_SERVICE
        states = watch(channel)
        assert next(states) == SERVING
        heard = pool.submit(next, states)
        heard.add_done_callback(lambda _: messages.put(None))
    with channel:
        assert heard.result() == NOT_SERVING
        assert upload.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_only_so_many_may_watch_without_a_token(tmp_path):
    (tmp_path / "tokens").write_text("")
    with (
        serving(tmp_path / "store", "--tokens", tmp_path / "tokens") as address,
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        watchers = [watch(channel) for _ in range(64)]
        assert {next(each) for each in watchers} == {SERVING}
        with pytest.raises(grpc.RpcError, match="its most watchers"):
            next(watch(channel))
