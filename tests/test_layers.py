"""Imports point only down the layers, and each big library is known to one layer."""

import ast
from pathlib import Path

import pytest

import csbench

PACKAGE = Path(csbench.__file__).parent
METHODS = ["data", "designers", "decoders", "noise", "metrics", "certificate", "theory"]
LAYERS = [["__main__"], ["cli"], ["report"], ["runner"], ["experiments", "checks"], METHODS]
OWNERS = {"hydra": "cli", "omegaconf": "cli", "matplotlib": "report"}
OWNERS |= {"joblib": "runner", "distributed": "runner"}
SHARED = len(LAYERS)


def depth(unit):
    return next((index for index, units in enumerate(LAYERS) if unit in units), SHARED)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute, so that this test can follow them"
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("unit", sorted({p.stem for p in PACKAGE.iterdir()} - {"__init__"}))
def test_imports_point_down(unit):
    for path in [*PACKAGE.glob(f"{unit}.py"), *(PACKAGE / unit).rglob("*.py")]:
        for package, *inside in imports(path):
            assert OWNERS.get(package, unit) == unit, f"{path} imports {package}"
            if package != "csbench" or not inside or inside[0] == unit:
                continue
            target = inside[0]
            assert target not in csbench.__all__, f"{path} hides {target}'s layer"
            is_below = depth(target) > depth(unit) or depth(target) == SHARED
            assert is_below, f"{path} imports {target}"
            assert target not in ("designers", "decoders"), f"{path} imports a concrete method"
