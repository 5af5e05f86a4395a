"""The program of each release still runs."""

import os
import subprocess
import sys

import pytest

from support import ROOT

PROGRAMS = sorted(ROOT.glob("tests/release/*/python/program.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.parents[1].name)
def test_the_program_of_a_release_passes_and_leaves_nothing(client, address, program):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/python/src")}
    subprocess.run([sys.executable, "-B", program, address], env=environment, check=True)
    assert client.list() == []
