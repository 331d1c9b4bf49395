"""Composing a job's config with Hydra, with its errors put in a user's terms."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
import hydra.version
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from csbench.api.catalogue import BUILT_IN, GROUPS, choices
from csbench.core.errors import InputError, suggestion
from csbench.core.types import Config
from csbench.plugins.roles import ROLE_KEYS

_ROOT = "csbench_root"
_built_in_choices: dict[tuple[str, ...], Any] = {}


@dataclass(frozen=True)
class Request:
    """A resolved config, the name chosen in each group, and the values that a sweep gave it.

    `given` holds the top-level keys that the user set.
    """

    config: Config
    chosen: Config
    swept: Config
    given: frozenset[str]


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


class Composer:
    """Configs come from the built-in folder and from the user's, which wins."""

    def __init__(self, config_dir: Path | None) -> None:
        if config_dir and not config_dir.is_dir():
            raise InputError(f"There is no folder {config_dir} to read configs from.")
        self.user_folder = user_folder = config_dir or Path("conf")
        self.folders = [BUILT_IN]
        if user_folder.is_dir() and user_folder.resolve() != BUILT_IN.resolve():
            self.folders.insert(0, user_folder.resolve())

    def compose(self, overrides: list[str], swept: Config | None = None) -> Request:
        """From the command line's KEY=VALUE."""
        # Any method takes a label, whether or not its config has one.
        overrides = [re.sub(r"^(?=\w[^=]*\.label=)", "++", override) for override in overrides]
        with self._explaining(overrides):
            return _request(*self._composed(overrides), overrides, swept or {})

    def compose_with(self, choices: Config, values: Config) -> Request:
        """From the names of configs by group, and Python values by dotted key."""
        overrides = [
            f"{group}=[{','.join(map(quoted, names))}]"
            if isinstance(names, list)
            else f"{group}={quoted(str(names))}"
            for group, names in choices.items()
        ]
        with self._explaining(overrides):
            # Composing takes most of a small run's time, and the built-in files do not change.
            known = _built_in_choices if self.folders == [BUILT_IN] else {}
            if (key := tuple(overrides)) not in known:
                composed, chosen = self._composed(overrides)
                known[key] = OmegaConf.to_container(composed), chosen
            plain, chosen = known[key]
            config = OmegaConf.create(plain, flags={"allow_objects": True})
            for name, value in values.items():
                OmegaConf.update(config, name, _literal(value), merge=False)
            return _request(config, chosen, [*choices, *values], {})

    def _composed(self, overrides: list[str]) -> tuple[DictConfig, Config]:
        self._check_choices(overrides)
        paths = ",".join(quoted(f"file://{folder}") for folder in self.folders)
        with _own_hydra():
            composed = hydra.compose(
                _ROOT, [*overrides, f"hydra.searchpath=[{paths}]"], return_hydra_config=True
            )
        own = [str(key) for key in composed if key != "hydra"]
        return OmegaConf.masked_copy(composed, own), dict(composed.hydra.runtime.choices)

    @contextlib.contextmanager
    def _explaining(self, overrides: list[str]) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").partition("/")
            if group == "data" and (set(name) & set("./") or Path(name).exists()):
                raise InputError(f"To read a file, write data=file data.path={name}") from None
            known = choices(group, self.folders)
            raise InputError(
                f"Unknown {group} {name!r}.{suggestion(name, known)} "
                f"Choose from: {', '.join(known)}."
            ) from None
        except yaml.YAMLError as error:
            raise InputError(
                f"A config is not valid YAML: {' '.join(str(error).split())}"
            ) from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            raise self._explained(error, overrides) from None

    def _check_choices(self, overrides: list[str]) -> None:
        """Hydra breaks on a group's value that is not a name."""
        for override in OverridesParser.create().parse_overrides(overrides):
            if (group := override.key_or_group) not in GROUPS or override.is_delete():
                continue
            value = override.value()
            names = value if isinstance(value, list) and group.endswith("s") else [value]
            if not all(isinstance(name, str) for name in names) and not isinstance(value, dict):
                known = ", ".join(choices(group, self.folders))
                raise InputError(f"{override.input_line} names no config. Choose from: {known}.")

    def _explained(self, error: Exception, overrides: list[str]) -> InputError:
        unknown = re.search(r"Could not override '([^']+)'", str(error))
        others = [o for o in overrides if unknown and o.partition("=")[0] != unknown[1]]
        if not unknown or others == overrides:
            lines = [str(cause).splitlines()[0] for cause in (error, error.__cause__) if cause]
            return InputError(": ".join(dict.fromkeys(lines)))
        request = self.compose(others)
        node, chosen = request.config, request.chosen
        place, key = f"experiment={chosen['experiment']}", unknown[1]
        *parents, name = key.split(".")
        for depth, parent in enumerate(parents):
            if not isinstance(node.get(parent), dict):
                name = parent
                break
            node, place = node[parent], ".".join(parents[: depth + 1])
        if place in ROLE_KEYS:
            return InputError(f"{key}: list {name} first, as in '{place}=[{name}]'.")
        if place == "data":
            place = f"data={chosen.get('data')}"
        known = [str(k) for k in node if k not in ("_target_", "kind")]
        hint = suggestion(name, known if parents else [*known, "experiment"])
        if key == "data.path":
            hint = " To read a file, add data=file."
        return InputError(
            f"{place} has no key {name!r}.{hint} Its keys: {', '.join(known) or 'none'}."
        )


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application too, and gets its own Hydra back."""
    # The root is no file, so that the user's folder can come first, whatever else it holds.
    ConfigStore.instance().store(_ROOT, OmegaConf.load(BUILT_IN / "config.yaml"))
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    their_version = hydra.version.getbase()
    try:
        with hydra.initialize(config_path=None, job_name="csbench", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs
        hydra.version.VersionBase.instance().version_base = their_version


def _request(config: DictConfig, chosen: Config, keys: list[str], swept: Config) -> Request:
    resolved = cast(Config, OmegaConf.to_container(config, resolve=True))
    given = frozenset(re.split(r"[.=]", key.lstrip("+~"))[0] for key in keys)
    return Request(resolved, chosen, swept, given)


def _literal(value: object) -> object:
    """Text from Python is never an interpolation."""
    if isinstance(value, list):
        return list(map(_literal, value))
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
