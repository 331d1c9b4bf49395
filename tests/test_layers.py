"""Imports point only down the layers, and each big library is known to one room."""

import ast
from pathlib import Path

import pytest

import csbench

PACKAGE = Path(csbench.__file__).parent
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")
# Rooms on one line do not import each other. A room that is on no line fails the test.
LAYERS = [
    "__main__",
    "cli",
    "exports",
    "api",
    "experiments",
    "report runner",
    "cells results",
    "pipeline checks",
    "designers decoders predictors data noise theory",
    "networks",
    "solvers",
    "fitting priors",
    "constraints",
    "secants operators files",
    "plugins",
    "core",
]
DEPTH = {room: depth for depth, line in enumerate(LAYERS) for room in line.split()}
OWNERS = {"hydra": "api cli", "omegaconf": "api", "matplotlib": "report"}
OWNERS |= {"joblib": "runner", "distributed": "runner", "torch": "networks"}
every_module = pytest.mark.parametrize(
    "path", MODULES, ids=lambda path: path.relative_to(PACKAGE).as_posix()
)


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute, so that this test can follow them"
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@every_module
def test_imports_point_down(path):
    room = Path(path.relative_to(PACKAGE).parts[0]).stem
    assert room in DEPTH
    for package, *inside in imports(path):
        assert room in OWNERS.get(package, room).split(), f"it imports {package}"
        if package == "csbench" and inside and inside[0] not in (room, "__version__"):
            assert DEPTH[inside[0]] > DEPTH[room], f"it imports {inside[0]}"
            is_concrete = inside[0] in ("designers", "decoders") and len(inside) > 1
            assert not is_concrete, "it imports a concrete method"


@every_module
def test_nothing_reaches_into_private_members(path):
    def is_private(name):
        return name.startswith("_") and not name.endswith("__")

    attributes = [node for node in nodes(path) if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if getattr(node.value, "id", None) in ("self", "cls")}
    own |= {n.attr for n in attributes if getattr(n.value, "func", None) and "super" in ast.dump(n)}
    documented = {"_replace", "_fields", "_asdict", "_exit", "_reader"}
    assert {node.attr for node in attributes if is_private(node.attr)} <= own | documented
    assert not [name for parts in imports(path) for name in parts if is_private(name)]
