"""The manual's examples run as written, and its links lead somewhere.

Blocks marked python or sh are run in order in an empty folder; a block with file=NAME is saved
under that name first. Blocks marked bash need a cluster or a user's own files, and are not run.
"""

import re
import runpy
import shlex
from pathlib import Path

import nbformat
import pytest
from running import needs_torch, run_script

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)


def as_script(page):
    steps = ["import pathlib, running"]
    for language, name, code in BLOCK.findall(page.read_text()):
        if name:
            steps.append(f"pathlib.Path({name!r}).parent.mkdir(parents=True, exist_ok=True)")
            steps.append(f"pathlib.Path({name!r}).write_text({code!r})")
        elif language == "python":
            steps.append(code)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", "").splitlines()):
                command, *arguments = shlex.split(line, comments=True)
                assert command == "csbench"
                steps.append(f"running.run(pathlib.Path.cwd(), *{arguments!r})")
    return "\n".join(steps) if len(steps) > 1 else None


# The examples of release ccee33d's manual too, where today's are not the same.
RELEASED = sorted((ROOT / "tests/released/manual").glob("*.txt"))
SCRIPTS = {page: script for page in [*PAGES, *RELEASED] if (script := as_script(page))}
EXAMPLES = [
    page
    for page, script in SCRIPTS.items()
    if page in PAGES or not any(script.partition("\n")[2] in SCRIPTS.get(own, "") for own in PAGES)
]


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    if page.name == "networks.md":
        needs_torch()
    (tmp_path / "examples.py").write_text(SCRIPTS[page])
    run_script(tmp_path, "examples.py")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "results/README.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_notebook_is_its_tutorial():
    tutorial = ROOT / "docs/tutorials/my-method.md"
    notebook = nbformat.read(tutorial.with_suffix(".ipynb"), as_version=4)
    nbformat.validate(notebook)
    forms = {"code": "```python\n{}\n```", "markdown": "{}"}
    cells = [forms[cell.cell_type].format(cell.source) for cell in notebook.cells]
    assert "\n\n".join(cells) == tutorial.read_text().strip()


TABLES = runpy.run_path(str(ROOT / "benchmarks/tables.py"))


@pytest.mark.parametrize("page", TABLES["PAGES"], ids=lambda page: page.name)
def test_each_table_and_figure_is_its_own_recorded_result(page):
    text = page.read_text()
    assert text == TABLES["current"](page, text)


def test_each_headline_figure_is_tied_to_a_record():
    text = PAGES[0].read_text()
    headlines = text.split("## Headline results")[1].split("\n## ")[0]
    assert not re.findall(r"\d\.\d", TABLES["FIGURE"].sub("", headlines))
    first, second = (found[0] for found in list(TABLES["FIGURE"].finditer(headlines))[:2])
    swapped = text.replace(first, second.partition("]")[0] + "]" + first.partition("]")[2])
    assert swapped != text == TABLES["current"](PAGES[0], swapped)


def test_the_config_reference_is_made_from_the_configs():
    script = runpy.run_path(str(ROOT / "manual/config_reference.py"))
    assert script["PAGE"].read_text() == script["current_page"]()
