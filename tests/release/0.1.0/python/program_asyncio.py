"""The client for asyncio has every call, awaited."""

import asyncio

import numpy as np
from grpc import StatusCode
from program_checks import TIMEOUT, near, new_name, refused, same

import sparsewire
from sparsewire import aio

A = [[4, 1], [1, 3]]


async def run(address: str) -> None:
    client: aio.Client = await aio.connect(
        address=address,
        timeout=TIMEOUT,
        transfer_timeout=TIMEOUT,
        retry_overload=True,
        failover=True,
        tls=False,
        ca=None,
        server_name=None,
        cert=None,
        key=None,
        token=None,
        token_file=None,
        cleartext_token=False,
    )
    assert isinstance(await client.info(), sparsewire.ServerInfo)
    await client.close()
    async with aio.connect(address) as client:
        assert isinstance(client, aio.Client)
        await stored(client)
        await inline(client)


async def stored(client: aio.Client) -> None:
    name = new_name()
    first: aio.Matrix = await client.put(name, A, labels=["a", "b"], stage=True, timeout=TIMEOUT)
    assert (await client.promote(first, if_generation=first.generation)).current == first.version
    a = await client.matrix(name)
    assert isinstance(a, aio.Matrix) and (await a.pin()).reference == first.reference
    assert (a.name, a.pinned, a.shape, a.nnz) == (name, False, (2, 2), 4)
    assert a.dtype == np.float64 and a.batch is None and a.filter_size is None
    assert (await client.describe(name)).current == a.version
    assert name in [each.name for each in await client.list(name)]

    same(await asyncio.gather(a @ [1, 0], a.T @ [0, 1], a.H @ [1, 1]), [[4, 1], [1, 3], [5, 4]])
    same(await (np.ones(2) @ a), [5, 4])
    y = await a.multiply([1, 1], alpha=2, store_as=new_name())
    assert isinstance(y, aio.Matrix)
    same(await y.get(), [10, 8])
    same(await client.chain([sparsewire.Step(a), sparsewire.Step(a)], [1, 0]), [17, 7])
    same((await a.labels()).rows, ["a", "b"])
    same((await a.top_k(["b"], k=1)).labels, [["b"]])
    near((await a.solve([6, 7], method="cg")).x, [1, 2])
    near((await a.pagerank(damping=0)).scores, [0.5, 0.5])
    await client.delete(name)
    with refused("NAME_NOT_FOUND", StatusCode.NOT_FOUND):
        await client.matrix(name)


async def inline(client: aio.Client) -> None:
    same(await client.multiply(A, [1, 1]), [5, 4])
    same(await client.elementwise([1, -1], activation="relu"), [1, 0])
    same(await client.convert(A, "csr"), A)
    same((await client.compress(A, top_n=1)).unpack(), [[4, 0], [0, 3]])
    same((await client.top_k(A, {1: 1}, k=1)).ids, [[1]])
    near((await client.solve(A, [6, 7])).x, [1, 2])
    near((await client.pagerank(A, damping=0)).scores, [0.5, 0.5])
    x, filter, dy = (np.full((1, 1, 1, 1), each) for each in (2.0, 3.0, 5.0))
    same(await client.conv2d(x, filter), [[[[6]]]])
    same(await client.conv2d_dgrad(dy, filter, x.shape), [[[[15]]]])
    same(await client.conv2d_wgrad(x, dy, filter), [[[[10]]]])
