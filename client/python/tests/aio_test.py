import asyncio

import grpc
import numpy as np
import pytest
from scipy import sparse

import sparsewire
from support import assert_same, refused, sparse_matrix, watch, whole_numbers


@pytest.fixture
def run(small_address, small_client):
    async def connected(scenario):
        async with sparsewire.aio.connect(small_address) as client:
            await scenario(client)

    return lambda scenario: asyncio.run(connected(scenario))


def test_the_calls_are_those_of_the_blocking_client(run, rng):
    local, x = sparse_matrix(rng, (30, 30), complex), whole_numbers(rng, (30, 400))

    async def scenario(client):
        a = await client.put("a", local, wait=True)
        assert all(plan.timed_width for plan in (await client.describe("a")).plans)
        assert_same(await a.multiply(x, deterministic=True), local @ x)
        assert_same(await (a.H @ x), local.conj().T @ x)
        assert_same(await (x.T @ a), x.T @ local)
        assert_same(await a.get("csc"), local)
        assert_same(await client.convert(x, "coo"), x)
        assert (await (await client.matrix("a")).pin()).reference == a.reference
        await client.delete("a")
        with refused("NAME_NOT_FOUND"):
            await a.get()

    run(scenario)


def test_concurrent_calls_get_their_own_answers(run):
    async def scenario(client):
        a = await client.put("a", 2 * np.eye(3))
        results = await asyncio.gather(*(a @ np.full(3, k) for k in range(64)))
        assert_same(np.array(results), np.outer(2.0 * np.arange(64), np.ones(3)))

    run(scenario)


def test_a_product_brings_a_following_matrix_up_to_date(run):
    async def scenario(client):
        await client.put("a", np.eye(2))
        a = await client.matrix("a")
        moved = await client.put("a", np.ones((3, 2)))
        await (a @ np.ones(2))
        assert (a.version, a.shape) == (moved.version, (3, 2))

    run(scenario)


def test_an_upload_that_is_refused_at_its_start_gives_the_reason(run, small_client):
    short = sparsewire.Array("dense", (3, 3), np.ones(1 << 20))

    async def scenario(client):
        for _ in range(50):
            with refused("WRONG_LENGTH"):
                await client.put("a", short)
            with refused("WRONG_LENGTH"):
                small_client.put("a", short)

    run(scenario)


def test_a_cancelled_call_deletes_its_temporary_names(run):
    async def scenario(client):
        task = asyncio.create_task(client.multiply(sparse.eye(9000), np.ones(9000)))
        watch(client, lambda rpc: rpc.method == "Get" and task.cancel())
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await client.list() == []

    run(scenario)


def test_awaiting_connect_checks_that_a_server_answers(tmp_path):
    async def scenario():
        await sparsewire.aio.connect(f"unix:{tmp_path}/absent.sock")

    with refused("", "absent.sock") as failure:
        asyncio.run(scenario())
    assert failure.value.code == grpc.StatusCode.UNAVAILABLE
