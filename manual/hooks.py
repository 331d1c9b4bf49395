"""MkDocs hooks. The site has the repository's layout, so a link works in both."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
CONTENT = (
    "*.md",
    "CITATION.cff",
    "docs/**/*.*",
    "results/**/*.*",
    "benchmarks/**/*.csv",
    "manual/*.css",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = (path.relative_to(ROOT) for pattern in CONTENT for path in ROOT.glob(pattern))
    return Files([*theme, *(File(str(path), str(ROOT), config.site_dir, False) for path in paths)])


def on_page_markdown(markdown: str, **_: object) -> str:
    return re.sub(r"^(```\w+) file=(\S+)", r'\1 title="\2"', markdown, flags=re.MULTILINE)
