"""The one error that users are meant to read."""

import difflib


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command line shows only that."""


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
