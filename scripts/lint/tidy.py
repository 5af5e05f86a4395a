"""Runs clang-tidy on each C++ file of a build that is not already known to be clean.

A clean result is remembered under a hash of all that decides it: the bytes of the file and of every
header that it includes, its flags, the configuration and the tool's version. The hash does not
depend on where the checkout or the build is, so they all share one cache.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIDY = ["clang-tidy-22", "--quiet"]
SCAN = ["clang-scan-deps-22", "--format=experimental-full"]
# Warnings are the compiler's business, and CI's -Werror would split the cache in two. Only Eigen
# uses OpenMP, whose header clang lacks.
UNWANTED = {"-Werror", "-fopenmp"}


@dataclass(frozen=True)
class Unit:
    source: Path
    arguments: list[str]


def read_units(build: Path) -> list[Unit]:
    """The project's own C++ files. The commands for CUDA are nvcc's, which clang cannot take."""
    # The scanner would look for clang's own headers beside the build's compiler.
    headers = subprocess.check_output(["clang-22", "-print-resource-dir"], text=True).strip()
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        source = Path(entry["file"])
        if source.suffix == ".cc" and not source.is_relative_to(build):
            arguments = [word for word in shlex.split(entry["command"]) if word not in UNWANTED]
            units[source] = Unit(source, [*arguments, f"-resource-dir={headers}"])
    return list(units.values())


def write_database(units: list[Unit], build: Path, database: Path) -> None:
    entries = [
        {"directory": str(build), "file": str(unit.source), "arguments": unit.arguments}
        for unit in units
    ]
    database.write_text(json.dumps(entries))


def scan_inputs(database: Path, jobs: int) -> dict[Path, set[Path]]:
    """For each source, itself and every header that it reaches."""
    command = [*SCAN, f"--compilation-database={database}", "-j", str(jobs)]
    scan = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if scan.returncode != 0:
        sys.exit("clang-tidy: cannot follow the includes above")
    return {
        Path(unit["input-file"]): {Path(os.path.normpath(path)) for path in unit["file-deps"]}
        for translation in json.loads(scan.stdout)["translation-units"]
        for unit in translation["commands"]
    }


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    return subprocess.check_output([*TIDY, "--version"], text=True)


def cache_key(unit: Unit, inputs: set[Path], build: Path) -> str:
    def portable(text: str) -> str:
        return text.replace(str(build), "<build>").replace(str(ROOT), "<root>")

    configs = {folder / ".clang-tidy" for folder in unit.source.parents}
    files = inputs | {path for path in configs if path.is_relative_to(ROOT) and path.exists()}
    contents = sorted((portable(str(path)), digest(path)) for path in files)
    facts = [tool_version(), TIDY, [portable(word) for word in unit.arguments], contents]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def check(unit: Unit, inputs: set[Path], database: Path, marker: Path) -> bool:
    """Prints what clang-tidy finds, or else makes `marker`. Returns whether the file is clean."""
    start = time.monotonic()
    command = [*TIDY, f"-p={database.parent}", str(unit.source)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    clean = run.returncode == 0
    verdict = "clean" if clean else f"FAILED\n{run.stdout}"
    seconds = time.monotonic() - start
    print(f"{seconds:5.1f} s  {unit.source.relative_to(ROOT)}: {verdict}", flush=True)
    # A file that was edited meanwhile is no longer the one that the key describes.
    if clean and all(digest(path) == digest.__wrapped__(path) for path in inputs):
        marker.touch()
    return clean


def select(units: list[Unit], inputs: dict[Path, set[Path]], files: list[Path]) -> list[Unit]:
    """The units that are among `files` or include one of them. No files means all."""
    for file in files:
        if not any(file in reached for reached in inputs.values()):
            print(f"clang-tidy: skipped {file}, which is part of no C++ file in this build")
    return [unit for unit in units if not files or not inputs[unit.source].isdisjoint(files)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build's folder")
    parser.add_argument("--cache", type=Path, required=True, help="the folder of clean results")
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("files", type=Path, nargs="*", help="sources or headers")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        database = Path(scratch, "compile_commands.json")
        units = read_units(options.build)
        write_database(units, options.build, database)
        inputs = scan_inputs(database, options.jobs)
        units = select(units, inputs, [file.resolve() for file in options.files])
        markers = {
            unit.source: options.cache / cache_key(unit, inputs[unit.source], options.build)
            for unit in units
        }
        unknown = [unit for unit in units if not markers[unit.source].exists()]
        print(f"clang-tidy: {len(units) - len(unknown)} cached, {len(unknown)} to run", flush=True)
        results = pool.map(
            lambda unit: check(unit, inputs[unit.source], database, markers[unit.source]), unknown
        )
        return 1 if list(results).count(False) else 0


if __name__ == "__main__":
    sys.exit(main())
