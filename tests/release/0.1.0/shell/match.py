"""Checks that the JSON on standard input has at least what the argument describes.

The argument is a Python expression. In it a dict allows more keys, a list that ends in ... allows
more elements, a type allows any of its values, and ... alone allows anything.
"""

import json
import sys

CALL = {
    "name": str,
    "version": str,
    "kernel": str,
    "batch_size": int,
    "queue_seconds": float,
    "compute_seconds": float,
}
VERSION = {
    "version": str,
    "format": str,
    "dtype": str,
    "shape": list,
    "batch": ...,
    "rows": int,
    "columns": int,
    "row_labels": ...,
    "column_labels": ...,
    "entries": int,
    "stored_bytes": int,
    "create_time": str,
}
NAME = {"name": str, "generation": int, "current": ..., "versions": [VERSION, ...]}
RECEIPT = VERSION | {"name": str, "generation": int, "staged": bool}
FILE = {"output": str, "format": str, "dtype": str, "shape": list, "batch": ..., "entries": int}
CONVERGED = {
    "converged": True,
    "convergence": [{"stop": "converged", "iterations": int, "residual": float}],
}
ERROR = {"code": str, "reason": ..., "message": str, "request_id": ...}
SHARED = {
    "CALL": CALL,
    "VERSION": VERSION,
    "NAME": NAME,
    "RECEIPT": RECEIPT,
    "FILE": FILE,
    "CONVERGED": CONVERGED,
    "ERROR": ERROR,
}


def matches(got: object, wanted: object) -> bool:
    if wanted is ...:
        return True
    if isinstance(wanted, type):
        return type(got) is wanted or (wanted is float and type(got) is int)
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            key in got and matches(got[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        if not isinstance(got, list):
            return False
        if wanted[-1:] == [...]:
            wanted, got = wanted[:-1], got[: len(wanted) - 1]
        return len(got) == len(wanted) and all(map(matches, got, wanted))
    if isinstance(wanted, int | float) and not isinstance(wanted, bool):
        return isinstance(got, int | float) and abs(got - wanted) < 1e-5
    return got == wanted


if __name__ == "__main__":
    sys.exit(0 if matches(json.load(sys.stdin), eval(f"({sys.argv[1]})", SHARED)) else 1)
