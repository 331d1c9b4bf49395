"""The configs that there are to choose from. It imports nothing slow."""

from collections.abc import Sequence
from pathlib import Path

from csbench.plugins.roles import ROLE_KEYS

# A wheel holds the configs inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
GROUPS = ("experiment", "data", *ROLE_KEYS, "noise", "scores")


def choices(group: str, folders: Sequence[Path]) -> list[str]:
    names = {path.stem for folder in folders for path in (folder / group).glob("[!_.]*.yaml")}
    return sorted(names)
