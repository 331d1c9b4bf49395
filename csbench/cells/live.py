"""A Python object in a config, where YAML would have text: a notebook's class, or an array."""

import contextlib
import copy
import dis
import functools
import hashlib
import pickle
import site
import sys
import sysconfig
import types
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from csbench.core.errors import InputError


class Live:
    """Each use gets a copy of `value`, so that no cell sees what another one did to it."""

    def __init__(self, value: Any) -> None:
        self.value, self._name = value, type(value).__name__

    def __repr__(self) -> str:
        return f"<{self._name} {self.identity[0]}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"_name": self._name, "pickled": self.pickled}

    @property
    def text(self) -> str:
        """Its own repr, if that is short and says more than an address."""
        shown = repr(self.value)
        is_telling = len(shown) < 200 and "\n" not in shown and " at 0x" not in shown
        return shown if is_telling else f"<{self._name}>"

    def copy(self) -> Any:
        # A worker unpickles it only here, within the cell that its imports and errors belong to.
        return copy.deepcopy(self.value) if "value" in vars(self) else pickle.loads(self.pickled)

    @functools.cached_property
    def pickled(self) -> bytes:
        try:
            with _by_value(self._own_modules):
                return cloudpickle.dumps(self.value)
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
        return digest, modules - {"__main__"} - _users({getattr(self.value, "__module__", "")})

    @functools.cached_property
    def _own_modules(self) -> set[str]:
        """The user's modules that its code uses, as far as their content can be pickled."""
        known = own = _users({getattr(self.value, "__module__", "")})
        with contextlib.suppress(Exception):
            while (found := _users(self._hashed(own)[1]) | own) != own:
                known, own = own, found
            return own
        return known

    def _hashed(self, by_value: set[str]) -> tuple[str, set[str]]:
        digest = hashlib.sha256()
        hasher = _Hasher(types.SimpleNamespace(write=digest.update), protocol=5)
        with _by_value(by_value):
            hasher.dump(self.value)
        return digest.hexdigest()[:32], hasher.modules


class _Hasher(cloudpickle.Pickler):
    """A pickle without what differs between two runs of one script. It is never loaded."""

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | types.FunctionType):
            self.modules.add(str(value.__module__))
        elif isinstance(value, types.CodeType):
            steps = dis.get_instructions(value)
            self.modules |= {step.argval for step in steps if step.opname == "IMPORT_NAME"}
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        elif type(value) in (set, frozenset):
            return sorted(value, key=repr)
        elif type(value) is str:  # Pickle notes which equal strings are one object.
            return value.encode(errors="surrogatepass")
        return None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return type, (value.__qualname__, value.__bases__), *reduced[2:]  # Less its random id.
        return reduced


def _users(modules: set[str]) -> set[str]:
    files = {name: getattr(sys.modules.get(name), "__file__", None) or "" for name in modules}
    return {
        name
        for name, file in files.items()
        if file.endswith(".py") and name.partition(".")[0] != "csbench" and not is_installed(file)
    }


@contextlib.contextmanager
def _by_value(modules: set[str]) -> Iterator[None]:
    """The user's own code travels as it is in memory, whatever its files say now."""
    with contextlib.ExitStack() as stack:
        for name in modules:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def installed_homes() -> list[str]:
    """The folders of Python itself and of its libraries, as against the user's own code."""
    own = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib")]
    return [*own, *site.getsitepackages(), site.getusersitepackages()]


def is_installed(path: str) -> bool:
    return any(Path(path).is_relative_to(home) for home in installed_homes())
