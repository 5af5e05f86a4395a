"""The recommender and the keyword search under examples/."""

import math
import runpy
import sys

import numpy as np
import pytest
from scipy import sparse

from support import ROOT


@pytest.fixture
def run(client, address, monkeypatch, capsys):
    """Runs a script as from the command line, and gives the lines that it printed."""

    def run(script, *arguments):
        path = ROOT / "examples" / script
        monkeypatch.syspath_prepend(path.parent)
        monkeypatch.setattr(sys, "argv", [str(path), "--server", address, *map(str, arguments)])
        runpy.run_path(str(path), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


@pytest.fixture
def item_model(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/recommender")
    import item_model

    return item_model


def test_the_model_keeps_the_nearest_other_items(item_model, rng):
    ratings = rng.random((30, 8)) + 0.1
    unit = ratings / np.linalg.norm(ratings, axis=0)
    cosines = unit.T @ unit - np.eye(8)
    cosines[cosines < np.sort(cosines)[:, [-3]]] = 0
    np.testing.assert_allclose(item_model.train(ratings, 3).toarray(), cosines, rtol=1e-6)


def test_the_check_of_the_recommender_refuses_a_wrong_answer(item_model):
    model, seen = sparse.csr_array([[9.0, 3, 2, 1]] * 4), sparse.csr_array([[1.0, 0, 0, 0]])
    assert item_model.is_best(model, seen, 2, [1, 2], [3, 2])
    for wrong in (([0, 1], [9, 3]), ([1, 3], [3, 1]), ([1, 3], [3, 2]), ([1], [3])):
        assert not item_model.is_best(model, seen, 2, *wrong)


def test_every_recommendation_is_that_of_its_version(run):
    *versions, verdict = run("recommender/recommend.py", "--versions", 3, "--calls", 40)
    assert len(versions) == 3 and verdict.startswith("No call failed, and all 120 answers match")


def test_the_search_finds_built_in_documents(run):
    lines = run("search/bm25_search.py", "Sparse graph", "zebra")
    assert "A graph is a sparse matrix" in lines[1] and lines[4:] == ["zebra: nothing found"]


def test_the_search_scores_the_lines_of_a_file_by_bm25(run, tmp_path):
    (tmp_path / "lines").write_text("red fish\n\nblue blue fish swim\nred\n")
    _, line = run("search/bm25_search.py", "--file", tmp_path / "lines", "blue")
    score = math.log(1 + 3.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 1.75))
    assert line.strip() == f"{score:.3f}  line 3: blue blue fish swim"
