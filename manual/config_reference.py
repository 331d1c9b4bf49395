"""Write docs/reference/config.md from the configs in conf/, their comments and their classes."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from pydoc import locate

import yaml

CONF = Path(__file__).parents[1] / "conf"
PAGE = CONF.parent / "docs/reference/config.md"
KEY = re.compile(r"( *)(\w+): ?(.*?)(?: +# (.*))?")
HEAD = """# Config reference

`manual/config_reference.py` makes this page from the files in `conf/`. Set a key as `KEY=VALUE`, or
as a keyword of `csbench.run`. [Runs and sweeps](../running.md) says how.
"""
GROUPS = {"data": "data=", "noise": "noise=", "designers": "", "decoders": "", "predictors": ""}


def keys(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each key with its dotted name, its default and its comment."""
    parents: list[str] = []
    for line in re.sub(r",\n +", ", ", path.read_text()).splitlines():
        if found := KEY.fullmatch(line):
            indent, name, default, comment = found.groups("")
            parents[len(indent) // 2 :] = [name]
            if name not in ("defaults", "kind", "_target_") and (default or comment):
                yield ".".join(parents), default, comment


def table(rows: list[tuple[str, str, str]]) -> str:
    defaults = {"???": "required", "": ""}
    lines = [
        f"| `{key}` | {defaults.get(default, f'`{default}`')} | {meaning.replace(' | ', '; ')} |"
        for key, default, meaning in rows
    ]
    return "\n".join(["| key | default | meaning |", "|---|---|---|", *lines]) if rows else ""


def summary(path: Path) -> str:
    return " ".join(re.findall(r"^# ([^@].*)", path.read_text(), re.MULTILINE))


def experiment(path: Path) -> Iterator[str]:
    """A key with no comment has the meaning that it has elsewhere."""
    shared = ("recovery", "ric", "_designs")
    others = [CONF / "designers/file.yaml", *(path.with_stem(name) for name in shared)]
    meanings = {key.rpartition(".")[2]: own for file in others for key, _, own in keys(file) if own}
    yield f"### `{path.stem}`"
    yield summary(path)
    listed = yaml.safe_load(path.read_text()).get("defaults", [])
    if bases := [name for name in listed if isinstance(name, str) and name != "_self_"]:
        yield f"It has the keys of {' and '.join(f'[`{name}`](#{name})' for name in bases)}."
    choices = [
        (group.rpartition("/")[2], yaml.safe_dump([names], default_flow_style=True)[1:-2])
        for choice in listed
        if isinstance(choice, dict)
        for group, names in choice.items()
    ]
    rows = [
        (group, names, f"see [{group}](#{group})" * (group in GROUPS)) for group, names in choices
    ]
    yield table(
        rows
        + [
            (key, value, own or meanings.get(key.rpartition(".")[2], ""))
            for key, value, own in keys(path)
        ]
    )


def part(path: Path, group: str) -> Iterator[str]:
    """A method of a family has that family's keys, some with defaults of its own."""
    family = re.search(r"/(families/\w+)@", path.read_text())
    files = [CONF / f"{family[1]}.yaml", path] if family else [path]
    settings: dict[str, tuple[str, str]] = {}
    for key, default, comment in (row for file in files for row in keys(file)):
        key = key.removeprefix(f"{path.stem}.")
        settings[key] = default, comment or settings.get(key, ("", ""))[1]
    target = re.findall(r"_target_: (\S+)", files[0].read_text())[0]
    about = summary(path) or str(inspect.getdoc(locate(target))).split("\n\n")[0]
    yield f"### `{GROUPS[group]}{path.stem}`"
    yield f"`{target}`. {' '.join(about.split())}"
    yield table([(key, *rest) for key, rest in settings.items()])


def paragraphs() -> Iterator[str]:
    yield from (HEAD.rstrip(), "## Every run", table([*keys(CONF / "config.yaml")]))
    yield "## Experiments"
    yield "Choose one with `experiment=NAME`. Those that start with `_` only hold shared keys."
    for path in sorted((CONF / "experiment").glob("*.yaml")):
        yield from experiment(path)
    for group, prefix in GROUPS.items():
        yield f"## {group.capitalize()}"
        yield (
            f"Their keys are `{group}.KEY`."
            if prefix
            else (f"List them as `'{group}=[NAME,NAME]'`. Their keys are `{group}.NAME.KEY`.")
        )
        for path in sorted((CONF / group).glob("*.yaml")):
            yield from part(path, group)


def current_page() -> str:
    return "\n\n".join(filter(None, paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(current_page())
