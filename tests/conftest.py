import pytest
from hypothesis import HealthCheck, settings
from running import PROBES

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


@pytest.fixture(scope="session")
def squares():
    return csbench.translating_squares()


@pytest.fixture
def project(tmp_path):
    """A user's folder with a plug-in in it."""
    (tmp_path / "probes.py").write_text(PROBES)
    return tmp_path
