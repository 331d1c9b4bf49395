"""A Python object in a config, where YAML would have text: a notebook's class, or an array."""

import contextlib
import copy
import dis
import functools
import hashlib
import io
import pickle
import site
import sys
import sysconfig
import types
import uuid
from collections.abc import Iterator
from pathlib import Path

import cloudpickle

from csbench.core.errors import InputError
from csbench.core.extras import is_torch
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin

_CACHED = type(functools.cache(int))


class Live:
    """Each use gets a copy of `value`, so that no cell sees what another one did to it."""

    def __init__(self, value: Plugin) -> None:
        self.value, self._name = value, type(value).__name__

    def __repr__(self) -> str:
        return f"<{self._name} {self.identity[0]}>"

    def __deepcopy__(self, memo: object) -> "Live":
        return self

    def __getstate__(self) -> dict[str, object]:
        return {"_name": self._name, "pickled": self.pickled}

    @property
    def text(self) -> str:
        """Its own repr, if that is short and says more than an address."""
        shown = repr(self.value)
        is_telling = len(shown) < 200 and "\n" not in shown and " at 0x" not in shown
        return shown if is_telling else f"<{self._name}>"

    def copy(self) -> Plugin:
        # A worker unpickles it only here, within the cell that its imports and errors belong to.
        return copy.deepcopy(self.value) if "value" in vars(self) else pickle.loads(self.pickled)

    @functools.cached_property
    def pickled(self) -> bytes:
        try:
            with _by_value(self._own_modules):
                _Pickler(buffer := io.BytesIO()).dump(self.value)
            return buffer.getvalue()
        except Exception as error:
            raise InputError(
                f"The {self._name} cannot be sent to a worker process ({error}). Create that "
                "member inside its method, or leave out jobs, out, time_limit and scheduler."
            ) from None

    @functools.cached_property
    def identity(self) -> tuple[str, set[str]]:
        """A hash of its state and code that a restart keeps, and the modules that it needs."""
        try:
            digest, modules = self._hashed(self._own_modules)
        except Exception:  # What cannot be read is never taken for something stored.
            return uuid.uuid4().hex, set()
        return digest, modules - {"__main__"} - self._home

    @property
    def _home(self) -> set[str]:
        return _users({str(adapter.attribute(self.value, "__module__"))})

    @functools.cached_property
    def _own_modules(self) -> set[str]:
        """The user's modules that its code uses, as far as their content can be pickled."""
        known = own = self._home
        with contextlib.suppress(Exception):
            while (found := _users(self._hashed(own)[1]) | own) != own:
                known, own = own, found
            return own
        return known

    def _hashed(self, by_value: set[str]) -> tuple[str, set[str]]:
        hasher = _Hasher()
        with _by_value(by_value):
            hasher.dump(self.value)
        return hasher.digest.hexdigest()[:32], hasher.modules


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Plugin) -> object:
        """A cached function would travel by its name, which means nothing in another process."""
        if isinstance(value, _CACHED) and _is_by_value(value.__module__):
            settings = value.cache_parameters()
            return _cached, (value.__wrapped__, settings["maxsize"], settings["typed"])
        return super().reducer_override(value)


def _cached(function: Plugin, maxsize: int | None, typed: bool) -> Plugin:
    return functools.lru_cache(maxsize, typed)(function)


def _is_by_value(module: str) -> bool:
    return module == "__main__" or module in cloudpickle.list_registry_pickle_by_value()


class _Hasher(_Pickler):
    """A pickle without what differs between two runs of one script. It is never loaded."""

    def __init__(self) -> None:
        self.digest, self.modules = hashlib.sha256(), set[str]()
        super().__init__(types.SimpleNamespace(write=self.digest.update), protocol=5)

    def persistent_id(self, value: Plugin) -> object:
        if isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | types.FunctionType):
            self.modules.add(str(value.__module__))
        elif isinstance(value, types.CodeType):
            steps = dis.get_instructions(value)
            self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        elif is_torch(value, "Tensor"):  # Its own pickle holds an address.
            return str(value.dtype), value.requires_grad, value.cdouble().numpy(force=True)
        elif type(value) in (set, frozenset):
            return sorted(value, key=repr)
        elif type(value) is str:  # Pickle notes which equal strings are one object.
            return value.encode(errors="surrogatepass")
        return None

    def reducer_override(self, value: Plugin) -> object:
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return type, (value.__qualname__, value.__bases__), *reduced[2:]  # Less its random id.
        return reduced


def file_of(module: str) -> str:
    """Of a module that is imported; else empty."""
    return adapter.attribute(sys.modules.get(module), "__file__") or ""


def _users(modules: set[str]) -> set[str]:
    files = {name: file_of(name) for name in modules}
    return {
        name
        for name, file in files.items()
        if file.endswith(".py") and not adapter.names_ours(name) and not is_installed(file)
    }


@contextlib.contextmanager
def _by_value(modules: set[str]) -> Iterator[None]:
    """The user's own code travels as it is in memory, whatever its files say now."""
    with contextlib.ExitStack() as stack:
        for name in modules - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def installed_homes() -> list[str]:
    """The folders of Python itself and of its libraries, as against the user's own code."""
    own = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib")]
    return [*own, *site.getsitepackages(), site.getusersitepackages()]


def is_installed(path: str) -> bool:
    return any(Path(path).is_relative_to(home) for home in installed_homes())
