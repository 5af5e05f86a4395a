"""Prunes a convolution of a PyTorch checkpoint to 2:4, and serves it with its batch norm."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sparsewire

# PyTorch's default, which a checkpoint does not record.
EPSILON = 1e-5


class ServedLayer:
    """relu(batch_norm(conv(x))) in f16, as one call."""

    def __init__(
        self, client: sparsewire.Client, name: str, tensors: Mapping[str, NDArray[Any]], stride: int
    ) -> None:
        """`tensors` are the layer's, by the ends of their names, such as "convolution.weight"."""
        # From PyTorch's [K, C, R, S], so that each group of four runs along the channels.
        weight = tensors["convolution.weight"].transpose(0, 2, 3, 1)
        packed = client.compress(weight, "2:4", prune="magnitude", dtype="f16")
        self.report: sparsewire.CompressionReport = packed.report
        self.filter = client.put(name, packed)
        self._shape, self._client, self._stride = weight.shape, client, stride

        deviation = np.sqrt(tensors["normalization.running_var"] + EPSILON)
        self._scale = tensors["normalization.weight"] / deviation
        shift = self._scale * tensors["normalization.running_mean"]
        self._bias = tensors["normalization.bias"] - shift

    def pruned_weight(self) -> NDArray[np.float16]:
        """[K, C, R, S], as in the checkpoint."""
        return np.asarray(self.filter.get("dense")).reshape(self._shape).transpose(0, 3, 1, 2)

    def __call__(self, x: NDArray[np.float16]) -> tuple[NDArray[np.float16], sparsewire.CallInfo]:
        """x and the result are NHWC."""
        y, info = self._client.conv2d(
            x,
            self.filter,
            stride=self._stride,
            padding="same",
            scale_per_row=self._scale,
            bias_per_row=self._bias,
            activation="relu",
            with_info=True,
        )
        return y, info
