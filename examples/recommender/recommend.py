"""Recommends items from several threads while the model is replaced, and checks every answer.

Each model has more items than the last, at other positions. The callers know only their names.
"""

import argparse
import csv
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

import sparsewire
from item_model import Model, is_best, train

K = 10

History = list[str]


def made_up_histories(users: int = 2000, items: int = 300, tastes: int = 10) -> list[History]:
    """Each user mostly chooses among the items of one taste. Later users have more on offer."""
    rng = np.random.default_rng(0)
    liked = rng.integers(tastes, size=(users, 1)) == np.arange(items) % tastes
    on_offer = np.arange(items) < np.linspace(items / 2, items, users)[:, np.newaxis]
    chosen = on_offer & (rng.random((users, items)) < np.where(liked, 0.2, 0.005))
    return [[f"item-{item}" for item in np.flatnonzero(row)] for row in chosen]


def read_histories(file: Path) -> list[History]:
    chosen = defaultdict(set)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        for user, item, *_ in islice(filter(None, csv.reader(lines)), 1, None):
            chosen[user].add(item)
    return list(map(sorted, chosen.values()))


def serve(
    client: sparsewire.Client,
    models: list[Model],
    histories: list[History],
    arguments: argparse.Namespace,
) -> tuple[dict[str, Model], list[tuple[History, sparsewire.Hits]]]:
    """The model of each version, and the answer to each history. A call that fails raises."""

    def publish(model: Model) -> str:
        return client.put(arguments.name, model.similarities, labels=model.items).version

    by_version = {publish(models[0]): models[0]}
    # Unlike what put returns, it follows the name from version to version.
    current = client.matrix(arguments.name)

    def recommend(history: History) -> tuple[History, sparsewire.Hits]:
        # The user may have chosen an item that is newer than the model.
        return history, current.top_k([history], k=K, exclude=history, skip_unknown=True)

    rng, calls = np.random.default_rng(1), []
    with ThreadPoolExecutor(arguments.threads) as threads:
        for successor in [*models[1:], None]:
            users = rng.integers(len(histories), size=arguments.calls)
            wave = [threads.submit(recommend, histories[user]) for user in users]
            calls += wave
            if successor is not None:
                # Half of the wave is still to be answered as the model changes.
                wave[len(wave) // 2].result()
                by_version[publish(successor)] = successor
    return by_version, [call.result() for call in calls]


def main(arguments: argparse.Namespace) -> None:
    histories = read_histories(arguments.file) if arguments.file else made_up_histories()
    # Each model has learnt from more of the users than the one before.
    users = np.linspace(1, len(histories), arguments.versions + 1, dtype=int)[1:]
    models = [train(histories[:count], arguments.neighbours) for count in users]

    with sparsewire.connect(arguments.server) as client:
        by_version, answers = serve(client, models, histories, arguments)

    for version, count in Counter(hits.version for _, hits in answers).items():
        items = len(by_version[version].items)
        print(f"{arguments.name}@{version[:12]}, with {items} items, gave {count} answers")
    wrong = sum(
        not is_best(by_version[hits.version], history, K, hits.labels[0], hits.scores[0])
        for history, hits in answers
    )
    if wrong:
        sys.exit(f"{wrong} of {len(answers)} answers are not those of the version that they report")
    print(f"No call failed, and all {len(answers)} answers match the version that they report")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        help="CSV with a header row, whose first two columns are user and item; else made up",
    )
    parser.add_argument("--name", default="similar-items", help="of the model on the server")
    parser.add_argument("--neighbours", type=int, default=20, help="that an item keeps")
    parser.add_argument("--versions", type=int, default=4)
    parser.add_argument("--calls", type=int, default=200, help="from one version to the next")
    parser.add_argument("--threads", type=int, default=4)
    parser.add_argument("--server", help="by default $SPARSEWIRE_SERVER or 127.0.0.1:50051")
    return parser.parse_args()


if __name__ == "__main__":
    main(parse_arguments())
