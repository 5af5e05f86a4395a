"""Prunes the MLP weights of a GPT-2 checkpoint to 2:4, and serves an MLP block from them."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sparsewire


def command(*words: str | Path) -> Any:
    """Runs the `sparsewire` program, and returns its report."""
    return json.loads(subprocess.check_output(["sparsewire", "--json", *words]))


def prune(checkpoint: Path, pruned: Path) -> list[dict[str, Any]]:
    """Returns the figures of each weight. The result has the same names, shapes and dtypes."""
    # GPT-2 stores its weights as [in, out], so a product sums along axis 0.
    options = ["--pattern", "2:4", "--prune", "magnitude", "--axis", "0"]
    report = command("compress", checkpoint, pruned, *options, "--include", "*.mlp.*.weight")
    return list(report["compressed"])


class ServedMlp:
    """c_proj(gelu(c_fc(x))) in f16, as one call whose hidden activations stay on the server."""

    def __init__(
        self,
        client: sparsewire.Client,
        server: str,
        pruned: Path,
        block: str,
        biases: dict[str, Any],
    ) -> None:
        """`block` starts the names of the weights, such as "h.0.mlp". `biases` is by layer."""
        self._client = client
        self._steps = []
        for layer in ("c_fc", "c_proj"):
            name = f"gpt2.{block}.{layer}"
            tensor = ["--tensor", f"{block}.{layer}.weight", "--transpose"]
            form = ["--dtype", "f16", "--pattern", "2:4"]
            command("put", name, pruned, *tensor, *form, "--server", server)
            self._steps.append(
                sparsewire.Step(
                    client.matrix(name).pin(),
                    bias_per_row=biases[layer],
                    activation="gelu_tanh" if layer == "c_fc" else None,
                )
            )

    def __call__(self, tokens: NDArray[np.float16]) -> NDArray[np.float16]:
        """A token is a row here, as in PyTorch, and a column on the server."""
        return np.asarray(self._client.chain(self._steps, tokens.T)).T
