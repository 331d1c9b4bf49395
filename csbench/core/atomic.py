"""Writes that leave either the old file or the whole new one."""

import os
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def as_bytes(content: bytes | str) -> bytes:
    """UTF-8. A file's name or an error's text can hold surrogates, which are spelled out."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_atomically(path: Path, content: bytes | str) -> None:
    partial = f"{path}{PARTIAL_SUFFIX}"
    try:
        with open(partial, "wb") as file:
            file.write(as_bytes(content))
        os.replace(partial, path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise
