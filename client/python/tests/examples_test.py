"""The recommender, the keyword search and the PageRank under examples/."""

import math
import runpy
import sys

import networkx as nx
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
    np.testing.assert_allclose(item_model.nearest(ratings, 3).toarray(), cosines, rtol=1e-6)


def test_a_model_knows_the_items_of_its_users(item_model):
    items, similarities = item_model.train([["pen", "ink"], [], ["pen", "cap"]], 5)
    assert items == ["cap", "ink", "pen"]
    np.testing.assert_allclose(similarities.toarray()[1], [0, 0, 0.5**0.5], rtol=1e-6)


def test_the_check_of_the_recommender_refuses_a_wrong_answer(item_model):
    model, seen = item_model.Model(list("abcd"), sparse.csr_array([[9.0, 3, 2, 1]] * 4)), ["a", "z"]
    assert item_model.is_best(model, seen, 2, "bc", [3, 2])
    for wrong in (("ab", [9, 3]), ("bd", [3, 1]), ("bd", [3, 2]), ("bz", [3, 2]), ("b", [3])):
        assert not item_model.is_best(model, seen, 2, *wrong)


def test_every_recommendation_is_that_of_its_version(run):
    *versions, verdict = run("recommender/recommend.py", "--versions", 3, "--calls", 40)
    assert len(versions) == 3 and verdict.startswith("No call failed, and all 120 answers match")
    assert len({line.partition(", ")[2].split()[1] for line in versions}) == 3


@pytest.mark.parametrize("rest", ["", ",5,2020"])
def test_the_recommender_reads_two_columns_below_a_header(run, client, tmp_path, rest):
    rows = f"user,item{rest}\nann,pen{rest}\nann,ink\nann,pen\n\nbo,café{rest}\nbo,pen\n"
    (tmp_path / "chosen").write_text(rows, encoding="utf-8-sig")
    *_, verdict = run(
        "recommender/recommend.py", tmp_path / "chosen", "--versions", 2, "--calls", 8
    )
    assert verdict.startswith("No call failed")
    assert client.matrix("similar-items").labels().rows.tolist() == ["café", "ink", "pen"]


def test_the_search_finds_built_in_documents(run):
    lines = run("search/bm25_search.py", "Sparse graph", "zebra")
    assert "A graph is a sparse matrix" in lines[1] and lines[4:] == ["zebra: nothing found"]


def test_the_search_scores_the_lines_of_a_file_by_bm25(run, tmp_path):
    (tmp_path / "lines").write_text("red fish\n\nblue blue fish swim\nred\n")
    _, line = run("search/bm25_search.py", "--file", tmp_path / "lines", "blue")
    score = math.log(1 + 3.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 1.75))
    assert line.strip() == f"{score:.3f}  line 3: blue blue fish swim"


def assert_ranked_as_by_networkx(lines, edges, seeds):
    expected = nx.pagerank(nx.DiGraph(edges), personalization=seeds, max_iter=1000, tol=1e-14)
    printed = [line.split() for line in lines]
    scores = [float(score) for score, _ in printed]
    assert scores == sorted(scores, reverse=True)
    assert {node: float(score) for score, node in printed} == pytest.approx(expected, abs=1e-4)


def test_the_built_in_graph_is_ranked_as_by_networkx(run):
    edges = runpy.run_path(str(ROOT / "examples/pagerank/rank.py"))["EDGES"]
    lines = run("pagerank/rank.py", "ada", "hal", "-k", 99)
    assert_ranked_as_by_networkx(lines, edges, {"ada": 1, "hal": 1})
    with pytest.raises(SystemExit, match=r'UNKNOWN_LABEL.*"zed"'):
        run("pagerank/rank.py", "zed")


@pytest.mark.parametrize("nodes", ["w x y z", "0 1 2 3", "7 9000000000 12 500"])
def test_an_edge_list_is_ranked_by_the_names_in_it(run, cli, tmp_path, nodes):
    w, x, y, z = nodes.split()
    edges = [(w, x), (x, y), (y, w), (y, z), (w, y)]
    (tmp_path / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in edges))
    cli("put", "graph", tmp_path / "edges.csv")
    assert_ranked_as_by_networkx(run("pagerank/rank.py", "--graph", "graph", x), edges, {x: 1})
