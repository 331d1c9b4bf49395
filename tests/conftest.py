import re

import pytest
from hypothesis import HealthCheck, settings
from running import NO_WORKERS, PROBES, needs_torch

import csbench

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# These are about workers, or about what only workers notice.
WITH_WORKERS = ("test_api", "test_cli", "test_parallel", "test_plugins", "test_resuming")


@pytest.fixture(autouse=True)
def _workers_only_where_they_matter(request, monkeypatch):
    if request.path.stem not in WITH_WORKERS:
        monkeypatch.setenv(NO_WORKERS, "1")


@pytest.fixture(autouse=True)
def _brief_training_in_tests_of_every_method(request, monkeypatch):
    if re.search(r"[-[/](network|Network|end_to_end)\b(?!\.md)", request.node.name):
        needs_torch()
        monkeypatch.setattr("csbench.networks.training.EPOCHS", 0.25)


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.delenv(NO_WORKERS)


@pytest.fixture(scope="session")
def squares():
    return csbench.translating_squares()


@pytest.fixture
def project(tmp_path):
    """A user's folder with a plug-in in it."""
    (tmp_path / "probes.py").write_text(PROBES)
    return tmp_path
