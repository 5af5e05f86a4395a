import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse import linalg

from support import sparse_matrix

N = 40


@pytest.fixture
def local(rng):
    root = sparse_matrix(rng, (N, N))
    return sparse.csr_array(root @ root.T + sparse.diags(100.0 + np.arange(N)))


@pytest.fixture(params=["pinned", "following"])
def served(request, client, local):
    pinned = client.put("a", local)
    return pinned if request.param == "pinned" else client.matrix("a")


@pytest.mark.parametrize("solver", ["cg", "gmres", "bicg", "bicgstab", "minres", "lsqr", "lsmr"])
def test_a_solver_agrees_with_a_local_run(served, local, rng, solver):
    b, solve = rng.standard_normal(N), getattr(linalg, solver)
    assert_allclose(solve(served, b)[0], solve(local, b)[0], atol=1e-7)


def test_a_real_matrix_solves_for_a_complex_b(served, local, rng):
    b = rng.standard_normal(N) + 1j * rng.standard_normal(N)
    assert_allclose(local @ linalg.cg(served, b, rtol=1e-10)[0], b, atol=1e-8)


def test_the_eigensolvers_find_the_spectrum(served, local, rng):
    largest = np.linalg.eigvalsh(local.toarray())[-3:]
    start = rng.standard_normal((N, 3))
    assert_allclose(linalg.eigsh(served, 3, v0=start[:, 0])[0], largest)
    assert_allclose(linalg.lobpcg(served, start, tol=1e-4, maxiter=200)[0][::-1], largest)


def test_svds_takes_a_complex_rectangle(client, rng):
    local = sparse_matrix(rng, (N, 25), complex)
    values = linalg.svds(client.put("a", local), 3, v0=rng.standard_normal(25))[1]
    assert_allclose(sorted(values), np.linalg.svd(local.toarray())[1][2::-1])


def test_a_matrix_takes_part_in_the_algebra_of_operators(served, local, rng):
    assert linalg.aslinearoperator(served) is served
    shift, x = linalg.aslinearoperator(np.eye(N)), rng.standard_normal((N, 2))
    operator = served.H @ served + 2 * served - shift @ served.T
    assert_allclose(operator @ x, (local.T @ local + local) @ x)
    assert_allclose(operator.H @ x[:, 0], (local.T @ local + local) @ x[:, 0])
    assert_allclose(served.dot(x), local @ x)
