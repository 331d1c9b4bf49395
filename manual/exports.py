"""Tells the API reference which names a package has that loads them on first use."""

import importlib

import griffe


class LazyExports(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: object) -> None:
        for name in ("data", "decoders", "designers", "noise"):
            pkg[name].exports = list(importlib.import_module(f"csbench.{name}").__all__)
