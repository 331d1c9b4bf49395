"""Composing a job's config with Hydra, with its errors put in a user's terms."""

import contextlib
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from csbench.api.catalogue import BUILT_IN, GROUPS, LATER_CONFIGS, choices
from csbench.core.errors import InputError

_ROOT = "csbench_root"


@dataclass(frozen=True)
class Request:
    """A resolved config, the name chosen in each group, and the values that a sweep gave it."""

    config: dict[str, Any]
    chosen: dict[str, Any]
    swept: dict[str, Any]


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


class Composer:
    """Configs come from the built-in folder and from the user's."""

    def __init__(self, config_dir: Path | None) -> None:
        if config_dir and not config_dir.is_dir():
            raise InputError(f"There is no folder {config_dir} to read configs from.")
        self.user_folder = user_folder = config_dir or Path("conf")
        self.folders = [BUILT_IN]
        if user_folder.is_dir() and user_folder.resolve() != BUILT_IN.resolve():
            self.folders.insert(0, user_folder.resolve())
            _refuse_shadowed_names(user_folder)

    def compose(self, overrides: list[str], swept: dict[str, Any] | None = None) -> Request:
        # Any method takes a label, whether or not its config has one.
        overrides = [re.sub(r"^(?=\w[^=]*\.label=)", "++", override) for override in overrides]
        paths = ",".join(quoted(f"file://{folder}") for folder in self.folders)
        try:
            self._check_choices(overrides)
            with _own_hydra():
                composed = hydra.compose(
                    _ROOT, [*overrides, f"hydra.searchpath=[{paths}]"], return_hydra_config=True
                )
            chosen = dict(composed.hydra.runtime.choices)
            config = OmegaConf.masked_copy(composed, [str(k) for k in composed if k != "hydra"])
            resolved = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
            return Request(resolved, chosen, swept or {})
        except InputError:
            raise
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").partition("/")
            if group == "data" and set(name) & set("./"):
                raise InputError(f"To read a file, write data=file data.path={name}") from None
            known = choices(group, self.folders)
            raise InputError(
                f"Unknown {group} {name!r}.{_suggestion(name, known)} "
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
        if place in ("designers", "decoders"):
            return InputError(f"{key}: list {name} first, as in '{place}=[{name}]'.")
        if place == "data":
            place = f"data={chosen.get('data')}"
        known = [str(k) for k in node if k not in ("_target_", "kind")]
        hint = _suggestion(name, known if parents else [*known, "experiment"])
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
    try:
        with hydra.initialize(config_path=None, job_name="csbench", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


def _refuse_shadowed_names(folder: Path) -> None:
    for group in GROUPS:
        for path in (folder / group).glob("*.yaml"):
            twin = BUILT_IN / group / path.name
            is_released = twin.exists() and path.stem not in LATER_CONFIGS.get(group, ())
            if is_released and twin.read_bytes() != path.read_bytes():
                raise InputError(f"{path} has a built-in's name. Rename it.")


def _suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
