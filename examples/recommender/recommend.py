"""Recommends items from several threads while the model is replaced, and checks every answer."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import sparsewire
from item_model import is_best, train

K = 10


def made_up_interactions(users: int = 2000, items: int = 300, tastes: int = 10) -> Any:
    """Each user mostly chooses among the items of one taste."""
    rng = np.random.default_rng(0)
    liked = rng.integers(tastes, size=(users, 1)) == np.arange(items) % tastes
    return rng.random((users, items)) < np.where(liked, 0.2, 0.005)


def serve(
    client: sparsewire.Client, models: list[Any], seen: Any, arguments: argparse.Namespace
) -> tuple[dict[str, Any], list[tuple[int, sparsewire.Hits]]]:
    """The model of each version, and each user's answer. A call that fails raises."""
    by_version = {client.put(arguments.name, models[0]).version: models[0]}
    # Unlike what put returns, it follows the name from version to version.
    current = client.matrix(arguments.name)

    def recommend(user: int) -> tuple[int, sparsewire.Hits]:
        history = seen[[user]]
        return user, current.top_k(history, k=K, exclude=history)

    rng, calls = np.random.default_rng(1), []
    with ThreadPoolExecutor(arguments.threads) as threads:
        for successor in [*models[1:], None]:
            users = rng.integers(seen.shape[0], size=arguments.calls).tolist()
            wave = [threads.submit(recommend, user) for user in users]
            calls += wave
            if successor is not None:
                # Half of the wave is still to be answered as the model changes.
                wave[len(wave) // 2].result()
                by_version[client.put(arguments.name, successor).version] = successor
    return by_version, [call.result() for call in calls]


def main(arguments: argparse.Namespace) -> None:
    source: Any = sparse.load_npz(arguments.file) if arguments.file else made_up_interactions()
    seen = sparse.csr_array(source, dtype=np.float32)
    # Each model has learnt from more of the users than the one before.
    users = np.linspace(0, seen.shape[0], arguments.versions + 1, dtype=int)[1:]
    models = [train(seen[:count], arguments.neighbours) for count in users]

    with sparsewire.connect(arguments.server) as client:
        by_version, answers = serve(client, models, seen, arguments)

    for version, count in Counter(hits.version for _, hits in answers).items():
        print(f"{arguments.name}@{version[:12]} gave {count} answers")
    wrong = sum(
        not is_best(by_version[hits.version], seen[[user]], K, hits.ids[0], hits.scores[0])
        for user, hits in answers
    )
    if wrong:
        sys.exit(f"{wrong} of {len(answers)} answers are not those of the version that they report")
    print(f"No call failed, and all {len(answers)} answers match the version that they report")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a users x items .npz; else made up")
    parser.add_argument("--name", default="similar-items", help="of the model on the server")
    parser.add_argument("--neighbours", type=int, default=20, help="that an item keeps")
    parser.add_argument("--versions", type=int, default=4)
    parser.add_argument("--calls", type=int, default=200, help="from one version to the next")
    parser.add_argument("--threads", type=int, default=4)
    parser.add_argument("--server", help="by default $SPARSEWIRE_SERVER or 127.0.0.1:50051")
    return parser.parse_args()


if __name__ == "__main__":
    main(parse_arguments())
