import inspect
import pydoc

import pytest

import sparsewire

CALLS = [
    method
    for api in (sparsewire, sparsewire.aio)
    for kind in (api.Client, api.Matrix)
    for _, method in inspect.getmembers(kind, lambda each: hasattr(each, "__signature__"))
]


@pytest.mark.parametrize(
    ("name", "keyword", "result"),
    [
        ("solve", "rtol", sparsewire.Solution),
        ("pagerank", "seeds", sparsewire.Ranking),
        ("top_k", "by_label", sparsewire.Hits),
    ],
)
def test_a_signature_has_the_keywords_and_the_result(client, name, keyword, result):
    for owner in (client, client.put("a", [[1]])):
        signature = inspect.signature(getattr(owner, name))
        assert signature.parameters[keyword].kind is inspect.Parameter.KEYWORD_ONLY
        assert signature.return_annotation is result and "self" not in signature.parameters


def test_help_shows_no_plumbing():
    assert sparsewire.Matrix.multiply in CALLS
    for method in CALLS:
        page = pydoc.render_doc(method)
        assert not any(word in page for word in ("**options", "Generator", "-> ~")), page


def test_an_unknown_keyword_names_the_method_and_its_keywords(either_client, address):
    client, finish = either_client(address)
    with pytest.raises(TypeError, match=r"^Client\.solve\(\) .* 'tol'; its keywords .* op, .*rtol"):
        client.solve([[1]], [1], tol=1e-6)
    a = finish(client.put("a", [[2]]))
    with pytest.raises(TypeError, match=r"^Matrix\.solve\(\) .* 'tol'; its keywords .* rtol, "):
        a.solve([1], tol=1e-6)
    assert finish(a.solve(b=[1], rtol=1e-6)).x == [0.5]
    finish(client.delete("a"))
