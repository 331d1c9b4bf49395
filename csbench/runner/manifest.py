"""manifest.json: what a folder holds, and what made it."""

import contextlib
import importlib.metadata
import json
import os
import platform
import subprocess
from pathlib import Path
from typing import Any

import csbench
from csbench.core.atomic import write_atomically
from csbench.core.errors import InputError
from csbench.runner.identity import NUMERICAL_LIBRARIES, PACKAGE, code_digest

FORMAT_VERSION = 1
NAME = "manifest.json"


def read(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / NAME).read_bytes())
        version = int(manifest["csbench_format"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} is not a csbench run: it has no {NAME} of ours.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{folder} has format {version}. Upgrade csbench to read it.")
    return manifest


def write(folder: Path, content: dict[str, Any]) -> None:
    # JSON has no infinity, which snr_db can be: it is stored as the text "inf".
    strict = json.loads(
        json.dumps({"csbench_format": FORMAT_VERSION, **content}, default=repr),
        parse_constant=lambda name: str(float(name)),
    )
    write_atomically(folder / NAME, json.dumps(strict, indent=2) + "\n")


def provenance() -> dict[str, Any]:
    versions = {name: importlib.metadata.version(name) for name in NUMERICAL_LIBRARIES}
    return {
        "versions": {"csbench": csbench.__version__, "python": platform.python_version()}
        | versions,
        "commit": _commit(),
        "code_hash": code_digest(),
        "machine": {
            "system": platform.platform(),
            "processor": platform.machine(),
            "cores": os.cpu_count(),
        },
    }


def _commit() -> str | None:
    """csbench's commit, if it runs from a checkout or was installed from a git URL."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if (PACKAGE.parent / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=True)
            return done.stdout.strip()
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        origin = importlib.metadata.distribution("csbench").read_text("direct_url.json")
        return json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
    return None
