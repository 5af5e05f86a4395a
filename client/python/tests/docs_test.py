"""The examples on the pages, run as they are written but for the server's address."""

import json
import re
import shutil
import subprocess

import pytest

from support import ROOT, blocks

ADDRESS = "127.0.0.1:50051"
# The example of store.md needs names that a test of its own gives it.
PAGES = ["README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md") if p.name != "store.md")]


def json_values(text):
    """The JSON values that follow each other in `text`."""
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        text = text[end:]
        yield value


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_the_python_examples_run(client, address, page):
    names = {}
    for example in blocks(page, "python"):
        exec(compile(example.replace(ADDRESS, address), page, "exec"), names)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is missing")
def test_the_grpcurl_example_prints_what_the_page_shows(client, address):
    (script,), (shown,) = blocks("docs/rpcs.md", "sh"), blocks("docs/rpcs.md", "json")
    command = ["bash", "-ec", script.replace(ADDRESS, address)]
    *_, reply = json_values(subprocess.check_output(command, text=True))
    assert reply["y"] == json.loads(shown)


def test_the_page_of_rpcs_lists_every_call_and_every_reason():
    page = (ROOT / "docs/rpcs.md").read_text()
    calls = re.findall(r"rpc (\w+)\(", (ROOT / "proto/sparsewire/v1/service.proto").read_text())
    assert calls and all(f"| {call} |" in page for call in calls)
    reasons = re.findall(r'Reason k\w+\{k(\w+), "(\w+)"\}', (ROOT / "core/error.h").read_text())
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \|", page, re.M)
    listed = {(code.title().replace("_", ""), reason) for reason, code in rows}
    assert reasons and listed == set(reasons)
