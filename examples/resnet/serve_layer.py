"""Prunes a layer of ResNet-50 to 2:4, serves it, and checks it against PyTorch."""

# Lint runs without PyTorch and the packages of Hugging Face.
# mypy: disable-error-code="import-not-found"

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import sparsewire
from sparse_conv import EPSILON, ServedLayer

MODEL = "microsoft/resnet-50"
# 3 x 3, from 128 channels to 128, on images of 28 x 28.
LAYER = "resnet.encoder.stages.1.layers.1.layer.1"

# Both sides have the same f16 weights and inputs. The server sums in f32, which is allowed for in
# proportion to the largest output, and then rounds each output once.
ROUNDING = float(np.finfo(np.float16).eps) / 2
SUMMING = 2e-5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "checkpoint",
        nargs="?",
        type=Path,
        help=f"a .safetensors file with the layer's tensors; by default, that of {MODEL}",
    )
    parser.add_argument("--layer", default=LAYER, help="how the names of its tensors start")
    parser.add_argument("--stride", type=int, default=1)
    parser.add_argument("--images", type=int, default=8)
    parser.add_argument("--size", type=int, default=28, help="the height and width of an image")
    parser.add_argument("--server", default=os.environ.get("SPARSEWIRE_SERVER", "127.0.0.1:50051"))
    return parser.parse_args()


def tensors_of(checkpoint: Path | str, layer: str) -> dict[str, Any]:
    tensors = {
        name.removeprefix(f"{layer}."): tensor
        for name, tensor in load_file(checkpoint).items()
        if name.startswith(f"{layer}.")
    }
    if "convolution.weight" not in tensors:
        sys.exit(f"{checkpoint} has no tensor {layer}.convolution.weight")
    return tensors


def in_pytorch(x: Any, weight: Any, tensors: dict[str, Any], stride: int) -> Any:
    """The layer in f64, with a batch norm of its own. x and the result are NHWC."""
    parts = ("running_mean", "running_var", "weight", "bias")
    arrays = (x.transpose(0, 3, 1, 2), weight, *(tensors[f"normalization.{p}"] for p in parts))
    x, weight, *norm = (torch.from_numpy(array.astype(np.float64)) for array in arrays)
    y = torch.nn.functional.conv2d(x, weight, stride=stride, padding=weight.shape[2] // 2)
    return torch.nn.functional.batch_norm(y, *norm, eps=EPSILON).relu().permute(0, 2, 3, 1).numpy()


def main(arguments: argparse.Namespace) -> None:
    checkpoint = arguments.checkpoint or hf_hub_download(MODEL, "model.safetensors")
    tensors = tensors_of(checkpoint, arguments.layer)
    filters, channels, height, width = tensors["convolution.weight"].shape
    # In the network, a ReLU comes before the layer too.
    shape = (arguments.images, arguments.size, arguments.size, channels)
    x = np.random.default_rng(0).standard_normal(shape).clip(min=0).astype(np.float16)

    with sparsewire.connect(arguments.server) as client:
        served = ServedLayer(client, arguments.layer, tensors, arguments.stride)
        print(
            f"Pruned {filters} filters of {height} x {width} x {channels} to 2:4, "
            f"with a relative error of {served.report.relative_error:.3f}"
        )
        actual, info = served(x)
        expected = in_pytorch(x, served.pruned_weight(), tensors, arguments.stride)

    errors, largest = abs(actual - expected), expected.max()
    print(
        f"Served {len(x)} images in f16 with the kernel {info.kernel}: every output is within "
        f"{errors.max():.1e} of PyTorch in f64, and the largest is {largest:.2f}"
    )
    if wrong := np.count_nonzero(~(errors <= ROUNDING * expected + SUMMING * largest)):
        sys.exit(f"{wrong} of {errors.size} outputs differ by more than rounding explains")


if __name__ == "__main__":
    main(parse_arguments())
