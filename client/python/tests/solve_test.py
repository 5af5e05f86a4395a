import pickle

import grpc
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import linalg

from sparsewire import Batch, _solving
from sparsewire._convergence import Convergence
from sparsewire._intent import Effect, Intent
from support import assert_same, methods, refused, watch
from systems import definite, dominant, normal, residual

N = 60


@pytest.mark.parametrize("preconditioner", [None, "jacobi"])
@pytest.mark.parametrize("method", ["cg", "bicgstab"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_a_solve_agrees_with_scipy(client, rng, dtype, method, preconditioner):
    local = (definite if method == "cg" else dominant)(rng, N, dtype)
    b, rtol = normal(rng, N, dtype), 1e-5 if dtype in ("f4", "c8") else 1e-8
    a = client.put("a", local)
    solved = a.solve(b, method=method, preconditioner=preconditioner)
    assert (solved.x.dtype, solved.x.shape, solved.version) == (dtype, (N,), a.version)
    assert solved.converged is True and solved.stop == "converged" and solved.x.flags.writeable
    assert solved.residual <= rtol
    assert solved.residual == pytest.approx(residual(local, solved.x, b), abs=rtol / 20)
    exact = linalg.spsolve(local.astype(complex), b)
    assert np.linalg.norm(solved.x - exact) <= 20 * rtol * np.linalg.norm(exact)

    steps, jacobi = [], preconditioner and sparse.diags_array(1 / local.diagonal())
    getattr(linalg, method)(local, b, rtol=rtol, M=jacobi, callback=steps.append)
    assert abs(solved.iterations - len(steps)) <= 2


def test_each_right_hand_side_has_its_own_ending(client, rng):
    local, b = definite(rng, N), np.asfortranarray(normal(rng, (N, 3)))
    b[:, 1] = 0
    a = client.put("a", local)
    solved = a.solve(b, rtol=1e-12)
    np.testing.assert_allclose(solved.x, linalg.spsolve(local, b), atol=1e-10)
    assert solved.stop == ("converged",) * 3 and solved.converged.tolist() == [True] * 3
    assert (solved.iterations > 0).tolist() == [True, False, True]
    assert a.solve(b[:, :1]).residual.shape == (1,)
    assert a.solve(b[:, :0]).x.shape == a.solve(1j * b[:, :0]).x.shape == (N, 0)


def test_every_view_of_a_matrix_and_an_inline_one_can_be_solved(client, rng):
    local, b = dominant(rng, N, complex), normal(rng, N, complex)
    a = client.put("a", local)
    for view, matrix in [(a.T, local.T), (a.H, local.conj().T), (a.H.T, local.conj())]:
        x = view.solve(b, method="bicgstab").x
        assert residual(matrix, x, b) <= 1e-8
        assert view.solve(b, method="bicgstab", x0=x).iterations == 0
    assert residual(local.T, client.solve(local, b, method="bicgstab", op="transpose").x, b) <= 1e-8
    np.testing.assert_allclose(client.solve([[2, 0], [0, 4]], [2, 2]).x, [1, 0.5])


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32"])
def test_b_and_x0_are_cast(client, dtype):
    a = client.put("a", 2 * np.eye(3), dtype=dtype)
    assert_same(a.solve([2, 4, 6], x0=np.arange(1.0, 4)).x, np.array([1, 2, 3], "f4"))
    assert_same(a.solve([2j, 4, 6], x0=[1j, 2, 3]).x, np.array([1j, 2, 3], "c8"))
    with refused("DTYPE_MISMATCH", "b[1] is 1e+300"):
        a.solve([1, 1e300, 1])
    with refused("DTYPE_MISMATCH", "x0[0] is 1j"):
        a.solve([1, 1, 1], x0=[1j, 0, 0])


@pytest.mark.parametrize("shape", [(N,), (N, 3)])
@pytest.mark.parametrize("imaginary", [0, 1e-3, 1])
def test_a_complex_b_on_a_real_matrix_has_the_residual_of_the_whole(client, rng, shape, imaginary):
    local, b = definite(rng, N), normal(rng, shape) + 1j * imaginary * normal(rng, shape)
    a = client.put("a", local)
    solved = a.solve(b)
    assert (solved.x.dtype, solved.x.shape) == (complex, shape) and np.all(solved.converged)
    assert np.all(residual(local, solved.x, b) <= 1e-8)
    short = a.solve(b, max_iterations=3, accept_unconverged=True)
    np.testing.assert_allclose(short.residual, residual(local, short.x, b), rtol=1e-9)
    assert np.shape(short.iterations) == shape[1:] and np.all(short.iterations == 3)
    assert not np.any(short.converged)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
@pytest.mark.parametrize(
    ("stop", "of_part", "size", "whole"),
    [
        ("max_iterations", 0.5, 1, ("max_iterations", 0.5 / np.sqrt(2))),
        ("stagnated", 0.5, 1e-12, ("converged", 5e-13)),
        ("breakdown", np.nan, 1e-12, ("breakdown", np.nan)),
    ],
)
def test_a_part_that_fails_counts_by_its_size(stop, of_part, size, whole, scale):
    parts = [Convergence("converged", 9, 0), Convergence(stop, 4, of_part)]
    end = _solving._combined(parts, scale * np.array([[1, size]]), 1e-8)
    assert end == (whole[0], 9, pytest.approx(whole[1], rel=1e-9, abs=0, nan_ok=True))


def test_a_failure_to_converge_raises_with_the_work_so_far(client, rng):
    a, b = client.put("a", definite(rng, N)), normal(rng, N)
    with refused("NOT_CONVERGED", "after 1 iteration. Try ") as failure:
        a.solve(b, max_iterations=1)
    error = pickle.loads(pickle.dumps(failure.value))
    assert error.code == grpc.StatusCode.FAILED_PRECONDITION
    accepted = a.solve(b, max_iterations=1, accept_unconverged=True)
    assert (accepted.converged, accepted.stop, accepted.iterations) == (False, "max_iterations", 1)
    np.testing.assert_allclose(error.result.x, accepted.x)
    with refused("NOT_CONVERGED", "it broke down"):
        client.solve([[0, 1], [1, 0]], [1, 0])
    with refused("NOT_CONVERGED", "rounding keeps it from getting closer"):
        client.solve(definite(rng, N, "f4"), b, rtol=1e-12)


JACOBI, MORE = 'preconditioner="jacobi"', "a higher max_iterations"
X0 = "another x0 (or the matrix may be singular)"
BICGSTAB = 'method="bicgstab" (if the matrix is not symmetric and definite)'


@pytest.mark.parametrize("store_as", [None, "x"])
@pytest.mark.parametrize(
    ("dtype", "options", "ways"),
    [
        ("f8", {"max_iterations": 1}, [JACOBI, BICGSTAB, MORE]),
        ("f8", {"max_iterations": 1, "preconditioner": "jacobi"}, [BICGSTAB, MORE]),
        ("f8", {"max_iterations": 1, "method": "bicgstab"}, [JACOBI, X0, MORE]),
        ("f4", {"rtol": 1e-12}, ["the matrix in f64", "a larger rtol"]),
        ("c8", {"rtol": 1e-12}, ["the matrix in c128", "a larger rtol"]),
        ("f8", {"rtol": 1e-20}, ["a larger rtol"]),
        (None, {}, [JACOBI, BICGSTAB]),
        (None, {"method": "bicgstab"}, [JACOBI, X0]),
    ],
)
def test_a_failure_says_what_to_try(client, rng, dtype, options, ways, store_as):
    a, b = (definite(rng, N, dtype), normal(rng, N)) if dtype else ([[0, 1], [1, 0]], [1, 0])
    with refused("NOT_CONVERGED", f". Try {', or '.join(ways)}. Pass accept_unconverged=True"):
        client.solve(a, b, store_as=store_as, **options)


@pytest.mark.parametrize("columns", [1, [1], [0, 1, 2]])
def test_the_client_words_a_failure_as_the_server_does(client, rng, columns):
    a, b = client.put("a", definite(rng, N)), (normal(rng, (N, 3)) * [0, 1, 1])[:, columns]
    with refused("NOT_CONVERGED") as ours:
        a.solve(b, max_iterations=2)
    with refused("NOT_CONVERGED") as theirs:
        a.solve(b, max_iterations=2, store_as="x")
    assert ours.value.message == theirs.value.message and theirs.value.result is None


@pytest.mark.parametrize("dtype", [float, complex])
def test_x_is_stored_only_if_it_has_converged_or_is_accepted(client, rng, dtype):
    local, b = definite(rng, N), normal(rng, N, dtype)
    a = client.put("a", local)
    with refused("NOT_CONVERGED"):
        a.solve(b, max_iterations=2, store_as="x")
    assert client.list("x") == []
    begun = a.solve(b, max_iterations=2, store_as="x", accept_unconverged=True)
    assert (begun.stop, begun.x.name, begun.x.shape) == ("max_iterations", "x", (N,))
    solved = a.solve(client.put("b", b), x0=begun.x, store_as="x")
    assert solved.converged and residual(local, solved.x.get(), b) <= 1e-8
    with refused("GENERATION_MISMATCH"):
        a.solve(b, store_as="x", if_generation=0)


def test_a_matrix_that_follows_its_name_keeps_up(client):
    client.put("a", np.eye(2))
    a = client.matrix("a")
    moved = client.put("a", 2 * np.eye(2), dtype="c64")
    solved = a.solve([2, 4])
    assert solved.version == moved.version
    np.testing.assert_allclose(solved.x, np.array([1, 2], "c8"), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("options", "reason", "text"),
    [
        ({"method": "gmres"}, "INVALID_FIELD", "method 'gmres' is not one of cg, bicgstab"),
        ({"preconditioner": "ilu"}, "INVALID_FIELD", "preconditioner 'ilu'"),
        ({"preconditioner": np.eye(3)}, "INVALID_FIELD", "must be 'jacobi'"),
        ({"preconditioner": "jacobi"}, "INVALID_FIELD", "[1, 1] is 0"),
        ({"rtol": -1}, "INVALID_FIELD", "rtol is -1"),
        ({"rtol": "1e-8"}, "INVALID_FIELD", "rtol is '1e-8'"),
        ({"max_iterations": -1}, "INVALID_FIELD", "max_iterations is -1"),
        ({"max_iterations": 2.5}, "INVALID_FIELD", "max_iterations is 2.5"),
        ({"b": np.ones(4)}, "SHAPE_MISMATCH", "3 rows"),
        ({"b": [1j, np.nan, 1]}, "INVALID_FIELD", "b[1] is (nan+0j), but must be finite"),
        ({"b": Batch(np.ones((3, 3)))}, "SHAPE_MISMATCH", "b is a batch"),
        ({"b": sparse.eye_array(3)}, "INVALID_FIELD", "must be a plain dense array"),
        ({"x0": np.ones((3, 2))}, "SHAPE_MISMATCH", "x0 has shape (3, 2), but b has (3,)"),
        ({"x0": [0, 0, np.inf]}, "INVALID_FIELD", "x0[2] is inf"),
        ({"stage": True}, "INVALID_FIELD", "need store_as"),
    ],
)
def test_a_refusal_names_the_values(client, options, reason, text):
    with refused(reason, text):
        client.put("a", np.diag([1, 0, 1])).solve(**{"b": np.ones(3), **options})


def test_only_a_square_matrix_of_floats_is_solved(client):
    with refused("SHAPE_MISMATCH", "square"):
        client.solve(np.ones((2, 3)), np.ones(2))
    with refused("DTYPE_MISMATCH", "i8"):
        client.put("a", np.eye(2), dtype="i8").solve([1, 1])
    with pytest.raises(TypeError, match="'maxiter'"):
        client.solve(np.eye(2), np.ones(2), maxiter=5)


def test_either_client_iterates_within_its_transfer_timeout(address, client, either_client):
    either, finish = either_client(address, transfer_timeout=0)
    client.put("a", np.eye(2))
    a = finish(either.matrix("a"))
    finish(a @ np.ones(2))
    for call in (lambda: a.solve([1, 2]), a.pagerank):
        with refused("", "timeout has passed"):
            finish(call())
    np.testing.assert_allclose(finish(a.solve([1, 2], timeout=60)).x, [1, 2])
    np.testing.assert_allclose(finish(either.solve(np.eye(2), [1j, 2], timeout=60)).x, [1j, 2])
    np.testing.assert_allclose(finish(a.pagerank(timeout=60)).scores, [0.5, 0.5])


def test_a_solve_may_be_repeated_unless_it_overwrites_its_operand(client):
    a, x = client.put("a", np.eye(2)), client.put("x", np.ones(2))
    rpcs = watch(client)
    a.solve(x)
    a.solve(x, store_as="y")
    a.solve([1, 2], x0=x, store_as="x")
    assert methods(rpcs) == ["Solve"] * 3
    assert [rpc.intent for rpc in rpcs] == [Intent("a", effect) for effect in Effect]
