"""The bearer token. No message here quotes it."""

import codecs
import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from sparsewire._error import Error, invalid

_LONGEST_TOKEN = 4096
_LARGEST_FILE = 1 << 20
_FRESH_SECONDS = 1.0


class Token:
    """One that was given, or else whatever a file holds, which may change."""

    def __init__(self, text: str | None, path: str | os.PathLike[str] | None) -> None:
        if text and path:
            raise invalid("INVALID_FIELD", "give a token or a token file, not both")
        self._text = _read(Path(path)) if path else _checked("the token", text)
        # A pipe can be read only once.
        self._path = Path(path).absolute() if path and Path(path).is_file() else None
        self._read_at = time.monotonic()

    def header(self) -> tuple[str, str]:
        if self._path and time.monotonic() - self._read_at > _FRESH_SECONDS:
            # The file may be in the middle of being replaced.
            with suppress(Error):
                self._text = _read(self._path)
            self._read_at = time.monotonic()
        return "authorization", f"Bearer {self._text}"

    def expire(self) -> None:
        """Has the next call read the file again."""
        self._read_at = -math.inf


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE)
    except OSError as failure:
        # A path that leads nowhere may be the token itself.
        raise invalid("INVALID_FILE", f"cannot read the token file: {failure.strerror}") from None
    text = content.removeprefix(codecs.BOM_UTF8).decode("ascii", "replace")
    return _checked(f"the token in {str(path)!r}", text)


def _checked(what: str, text: object) -> str:
    if not isinstance(text, str):
        fault = "must be a str"
    elif not (token := text.strip()):
        fault = "is empty"
    elif re.search(r"[^!-~\s]", token, re.ASCII):
        fault = "has a character that is not printable ASCII, as text in UTF-16 does"
    elif re.search(r"\s", token):
        fault = "has a space or a second line, but must stand alone"
    elif len(token) > _LONGEST_TOKEN:
        fault = f"has more than {_LONGEST_TOKEN} characters"
    else:
        return token
    raise invalid("INVALID_FIELD", f"{what} {fault}")
