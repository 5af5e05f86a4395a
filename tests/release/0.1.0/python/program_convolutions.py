"""A convolution and its gradients."""

from typing import Any

import numpy as np
from program_checks import TIMEOUT, new_name, same, served_by, staged
from scipy import sparse

import sparsewire

X = np.arange(1.0, 10).reshape(1, 3, 3, 1)
FILTER = np.array([1.0, 0, 0, 2]).reshape(1, 2, 2, 1)
DY = np.ones((1, 2, 2, 1))
Y, DX, DF = [11, 14, 20, 23], [1, 1, 0, 1, 3, 2, 0, 2, 2], [12, 16, 24, 28]
DEFAULTS: dict[str, Any] = {
    "stride": (1, 1),
    "padding": (0, 0),
    "dilation": (1, 1),
    "groups": 1,
    "mode": "cross_correlation",
    "filter_size": (2, 2),
    "output_size": (2, 2),
    "split_k": 0,
    "dtype": "f64",
    "timeout": TIMEOUT,
}


def run(client: sparsewire.Client) -> None:
    forward(client)
    gradients(client)
    stored(client)


def forward(client: sparsewire.Client) -> None:
    f = client.put(new_name(), FILTER)
    assert (f.shape, f.filter_size) == ((1, 4), (2, 2))
    same(client.conv2d(x=X, filter=f, **DEFAULTS), [[[[11], [14]], [[20], [23]]]], np.float64)
    same(client.conv2d(X, f.name, filter_size=2, split_k=2).ravel(), Y)
    same(client.conv2d(X, FILTER, mode="convolution").ravel(), [7, 10, 16, 19])
    same(client.conv2d(X, f, stride=2, padding=(1, 1)).ravel(), [2, 6, 14, 23])
    same(client.conv2d(X, f, dilation=2).ravel(), [19])
    same(client.conv2d(X, f, output_size=(1, 2)).ravel(), [11, 14])
    same(client.conv2d(np.ones((1, 1, 1, 1)), np.ones((1, 3, 3, 1)), padding="same"), [[[[1]]]])
    same(client.conv2d(np.ones((1, 1, 1, 2)), np.array([[2], [3]]), groups=2), [[[[2, 3]]]])
    y = client.conv2d(
        X,
        f,
        alpha=2,
        scale_per_row=[3],
        scale_per_column=[1, 1, 1, -1],
        beta=-1,
        c=DY,
        bias_per_row=[5],
        bias_per_column=[0, 1, 2, 3],
        activation="relu",
        order="F",
    )
    same(y.ravel(), [70, 89, 126, 0])


def gradients(client: sparsewire.Client) -> None:
    dx = client.conv2d_dgrad(dy=DY, filter=FILTER, x_shape=X.shape, order="C", **DEFAULTS)
    same(dx, np.reshape(DX, X.shape).tolist())
    csr = client.convert(FILTER, "csr", store_as=new_name())
    df = client.conv2d_wgrad(x=X, dy=DY, filter=csr, **DEFAULTS)
    assert isinstance(df, sparse.csr_array)
    same(df, [[12, 0, 0, 28]])
    for df in (
        client.conv2d_wgrad(X, DY, csr, dense_gradient=True),
        client.conv2d_wgrad(X, DY, FILTER),
    ):
        same(df, np.reshape(DF, FILTER.shape).tolist())


def stored(client: sparsewire.Client) -> None:
    def to() -> dict[str, Any]:
        return {"store_as": new_name(), "stage": True, "if_generation": 0, "with_info": True}

    f, x = client.put(new_name(), FILTER), client.put(new_name(), X.reshape(9, 1))
    for (result, info), expected in (
        (client.conv2d(x, f, x_shape=X.shape, **to()), Y),
        (client.conv2d_dgrad(DY, f, X.shape, **to()), DX),
        (client.conv2d_wgrad(x, DY, f, x_shape=X.shape, **to()), DF),
    ):
        same(np.ravel(staged(client, result)), expected)
        served_by(info, f)
