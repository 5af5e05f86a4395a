"""Checks that #include lines go only in the directions that the architecture allows.

Run from the project's root, with the files to check as arguments.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

CORE = {"core/io", "core"}
BELOW_OPS = {"server/scheduler", "server/catalog", "server/store", "kernels", *CORE}
BELOW_RPC = {"server/access", "server/ops", "server/telemetry", "proto", *BELOW_OPS}

# What each layer may include besides itself, as docs/architecture.md draws it. Tests may include
# anything.
MAY_USE: Mapping[str, set[str]] = {
    "core": set(),
    "core/io": {"core"},
    "proto": {"core"},
    "kernels": {"core"},
    "client/cpp": {"proto", "core"},
    "client/cli": {"client/cpp", "proto", *CORE},
    "server/access": {"core"},
    "server/telemetry": {"core"},
    "server/store": CORE,
    "server/catalog": {"server/store", "kernels", *CORE},
    "server/scheduler": {"kernels", "core"},
    "server/ops": BELOW_OPS,
    "server/rpc": BELOW_RPC,
    "server": {"server/rpc", *BELOW_RPC},
}

# These have roots of their own, and are built against the installed headers.
USERS_PROJECTS = ("examples/", "tests/packages/", "tests/release/")


@dataclass(frozen=True)
class Ban:
    """Headers that some files must not include, even through the project's other headers."""

    files: str
    headers: str
    reason: str


WIRE_HEADERS = r"grpc(pp|\+\+)?/.*|google/protobuf/.*|.*\.pb\.h"
BANS = [
    # gRPC and Protobuf bring Abseil with them.
    Ban(r".*\.cuh?", rf"absl/.*|{WIRE_HEADERS}", "CUDA files include no Abseil"),
    Ban(
        r"client/cpp/(client|types)\.h",
        WIRE_HEADERS,
        "the SDK's public headers show no gRPC or generated type",
    ),
]

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')

# The text of each file, by its path from the root.
Sources = Mapping[str, str]


def includes(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def layer_of(path: str) -> str:
    """The innermost layer that holds `path`. A new folder of server/ is a layer of its own."""
    folders = PurePosixPath(path).parent.parts
    inner = "/".join(folders[:2])
    return inner if inner in MAY_USE or inner.startswith("server/") else "/".join(folders[:1])


def wrong_directions(path: str, sources: Sources) -> Iterator[str]:
    layer = layer_of(path)
    if path.startswith(USERS_PROJECTS):
        return
    if layer not in MAY_USE and layer != "tests":
        yield f"{path}:1: its folder has no entry in MAY_USE, in scripts/lint/includes.py"
        return
    for line, header in includes(sources[path]):
        beside = PurePosixPath(path).parent / header
        if ".." in beside.parts or str(beside) in sources:
            yield f"{path}:{line}: name {header} by its path from the project's root"
        elif layer != "tests" and (header in sources or header.startswith("sparsewire/")):
            used = layer_of(header) if header in sources else "proto"
            if used != layer and used not in MAY_USE[layer]:
                yield f"{path}:{line}: {layer}/ may not use {used}/, but includes {header}"


def route_to(banned: str, header: str, sources: Sources, seen: set[str]) -> list[str]:
    """A chain of includes from `header` to one that matches `banned`; empty if there is none."""
    if re.fullmatch(banned, header):
        return [header]
    if header in sources and header not in seen:
        seen.add(header)
        for _, inner in includes(sources[header]):
            if route := route_to(banned, inner, sources, seen):
                return [header, *route]
    return []


def broken_bans(path: str, sources: Sources) -> Iterator[str]:
    for ban in BANS:
        if re.fullmatch(ban.files, path):
            for line, header in includes(sources[path]):
                if route := route_to(ban.headers, header, sources, set()):
                    yield f"{path}:{line}: {ban.reason}, but this includes {' -> '.join(route)}"


def faults(sources: Sources) -> list[str]:
    checks = (wrong_directions, broken_bans)
    return [fault for path in sources for check in checks for fault in check(path, sources)]


if __name__ == "__main__":
    found = faults({path: Path(path).read_text(encoding="utf-8") for path in sys.argv[1:]})
    sys.exit("\n".join(found) or None)
