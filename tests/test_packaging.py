import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_on_its_own_configs_outside_the_checkout(tmp_path):
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = (
        "import sys; sys.path.insert(0, 'site')\n"
        "from csbench.cli import help, main\n"
        "assert help.BUILT_IN.parts[-3:] == ('site', 'csbench', 'conf')\n"
        "sys.exit(main.main('experiment=figure1 rows=[5,10] trials=2 out=o'.split()))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert (tmp_path / "o" / "report.html").exists()
