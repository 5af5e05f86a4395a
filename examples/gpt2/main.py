"""Prunes GPT-2's MLPs, loads the result in PyTorch, and checks a served block against PyTorch's."""

# Lint runs without PyTorch and Transformers.
# mypy: disable-error-code="import-not-found"

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

import sparsewire
from sparse_mlp import ServedMlp, prune

WEIGHTS = "model.safetensors"

# The weights, the input, the hidden activations and the output are each rounded to f16 once.
TOLERANCE = 4 * float(np.finfo(np.float16).eps)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help=f"a folder with {WEIGHTS} and its tokenizer")
    parser.add_argument("text", type=Path, help="a file of English, to measure perplexity on")
    parser.add_argument("--block", type=int, default=0, help="the block to serve")
    parser.add_argument("--server", default=os.environ.get("SPARSEWIRE_SERVER", "127.0.0.1:50051"))
    return parser.parse_args()


def perplexity(model: Any, tokens: Any) -> float:
    logits = model(tokens).logits[0, :-1]
    return float(torch.nn.functional.cross_entropy(logits, tokens[0, 1:]).exp())


def activations(model: Any, mlp: Any, tokens: Any) -> tuple[Any, Any]:
    """What goes into `mlp` and what comes out, as the model reads `tokens`."""
    seen = []
    with mlp.register_forward_hook(lambda _, x, y: seen.append((x[0][0].numpy(), y[0].numpy()))):
        model.transformer(tokens)
    return seen[0]


def main(arguments: argparse.Namespace, scratch: Path) -> None:
    weights = prune(arguments.model / WEIGHTS, scratch / WEIGHTS)
    errors = [weight["relative_error"] for weight in weights]
    print(
        f"Pruned {len(weights)} weights to 2:4, with relative errors of {min(errors):.3f} to "
        f"{max(errors):.3f}, mean {statistics.mean(errors):.3f}"
    )

    shutil.copy(arguments.model / "config.json", scratch)
    dense, pruned = (GPT2LMHeadModel.from_pretrained(path) for path in (arguments.model, scratch))
    text = " ".join(arguments.text.read_text(encoding="utf-8").split())
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokens = tokenizer(text, return_tensors="pt", truncation=True).input_ids
    print(
        f"Perplexity over {tokens.numel()} tokens: {perplexity(dense, tokens):.1f} before, "
        f"{perplexity(pruned, tokens):.1f} after"
    )

    mlp = pruned.transformer.h[arguments.block].mlp
    x, expected = activations(pruned, mlp, tokens)
    biases = {layer: getattr(mlp, layer).bias.detach().numpy() for layer in ("c_fc", "c_proj")}
    # A checkpoint that was saved with its head has "transformer." before each name.
    block = f"{weights[0]['name'].partition('h.')[0]}h.{arguments.block}.mlp"
    with sparsewire.connect(arguments.server) as client:
        served = ServedMlp(client, arguments.server, scratch / WEIGHTS, block, biases)
        actual = served(x.astype(np.float16))
    error = np.max(np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1))
    print(f"Served {block} in f16: the worst token is within {error:.1e} of PyTorch in f32")
    if not error <= TOLERANCE:
        sys.exit(f"That is more than the {TOLERANCE:.1e} that rounding explains")


if __name__ == "__main__":
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        main(parse_arguments(), Path(folder))
