"""Plug-ins' source code: read once, hashed into the cells' identities, and sent to the workers.

Every process imports a plug-in from this snapshot. So the code that ran is the code that was
hashed, even if the file is edited meanwhile, and a worker needs no copy of the file.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.abc
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from csbench.core.types import TARGET
from csbench.plugins import adapter
from csbench.plugins.objects import Live, is_installed
from csbench.plugins.parts import OBJECT, Part


@dataclass(frozen=True)
class Source:
    path: str | None
    code: bytes
    folders: list[str] | None


class Snapshot(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, folders: Sequence[str]) -> None:
        """`folders` are searched for plug-ins, after everything that is installed."""
        self.folders = list(folders)
        self._sources: dict[str, Source] = {}
        self._digests: dict[tuple[str, bool], str] = {}

    def install(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
            self._added = [folder for folder in self.folders if folder not in sys.path]
            sys.path += self._added
            importlib.invalidate_caches()

    def close(self) -> None:
        """Leave the process as it was, so that its next run reads the files again."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)
            sys.path[:] = [folder for folder in sys.path if folder not in self._added]
        for name in self._sources:
            if adapter.attribute(sys.modules.get(name), "__loader__") is self:
                del sys.modules[name]

    def read(self, node: object) -> None:
        """Read the source of every plug-in in a config, before anything imports it."""
        self.install()
        if isinstance(node, dict) and OBJECT not in node:
            self._digest(str(node.get(TARGET, "")).rpartition(".")[0], is_plugin=True)
        for value in node.values() if isinstance(node, dict) else ():
            self.read(value)

    def digest_of(self, part: Part) -> list[str]:
        """Hashes of a part's module, and of the modules that its objects need."""
        objects = [value for value in part.settings.values() if isinstance(value, Live)]
        needed = sorted({module for value in objects for module in value.identity[1]})
        own = [] if OBJECT in part.settings else [self._digest(part.module, is_plugin=True)]
        return own + [self._digest(module, is_plugin=False) for module in needed]

    def _digest(self, module: str, is_plugin: bool) -> str:
        """Of a module and all the user's modules that it imports. Libraries count by version."""
        if module and (module, is_plugin) not in self._digests:
            found: dict[str, str] = {}
            self._follow(module, module.partition(".")[0] if is_plugin else "", found)
            text = repr(sorted(found.items()))
            self._digests[module, is_plugin] = hashlib.sha256(text.encode()).hexdigest()
        return self._digests.get((module, is_plugin), "")

    def _follow(self, name: str, plugin: str, found: dict[str, str]) -> None:
        package = name.partition(".")[0]
        if name in found or adapter.names_ours(name) or package in sys.stdlib_module_names:
            return
        if package != plugin and _is_library(package):
            found[package] = _version(package)
            return
        if "." in name:
            self._follow(name.rpartition(".")[0], plugin, found)
        if name in found or (spec := _locate(name)) is None:
            return
        folders = spec.submodule_search_locations
        path = spec.origin if spec.has_location else None
        source = self._sources.get(name) or Source(
            path, Path(path).read_bytes() if path else b"", None if folders is None else [*folders]
        )
        found[name] = hashlib.sha256(source.code).hexdigest()
        if path is None or path.endswith(".py"):
            self._sources[name] = source
            for imported in _imports(source.code, spec.parent or ""):
                self._follow(imported, plugin, found)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if (source := self._sources.get(name)) is None:
            return None
        spec = ModuleSpec(name, self, origin=source.path)
        spec.has_location = source.path is not None
        spec.submodule_search_locations = source.folders
        return spec

    def exec_module(self, module: ModuleType) -> None:
        source = self._sources[module.__name__]
        exec(compile(source.code, source.path or module.__name__, "exec"), vars(module))


def _locate(name: str) -> ModuleSpec | None:
    """Find a module without running it or its packages."""
    parent, _, child = name.rpartition(".")
    if not parent:
        with contextlib.suppress(ValueError):
            return importlib.util.find_spec(name)
        return None
    package = _locate(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    found = PathFinder.find_spec(child, list(package.submodule_search_locations))
    if found is None:
        return None
    spec = ModuleSpec(name, None, origin=found.origin)
    spec.has_location = found.has_location
    if found.submodule_search_locations is not None:
        spec.submodule_search_locations = list(found.submodule_search_locations)
    return spec


def _imports(code: bytes, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return  # The import itself reports this, with its place.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _is_library(package: str) -> bool:
    if (spec := _locate(package)) is None:
        return False
    return is_installed(spec.origin or next(iter(spec.submodule_search_locations or []), ""))


@functools.cache
def _version(package: str) -> str:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    names = importlib.metadata.packages_distributions().get(package, [])
    return " ".join(map(importlib.metadata.version, sorted(set(names))))
