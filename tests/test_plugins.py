import numpy as np
import pytest
import yaml
from running import SMALL, rows_of, run

import csbench
from csbench import InputError, checks
from csbench.cli.help import BUILT_IN
from csbench.parts import Part


def built_in(path, tmp_path):
    node = yaml.safe_load(path.read_text().replace("${oc.select:nonnegative,false}", "false"))
    node = node.get(path.stem, node)
    if "path" in node:
        node["path"] = str(tmp_path / "array.npy")
        np.save(node["path"], np.random.default_rng(0).standard_normal((6, 16)))
    return Part.from_config(path.stem, node).build()


CHECKS = {
    "designers": checks.check_designer,
    "decoders": checks.check_decoder,
    "data": checks.check_data,
}


@pytest.mark.parametrize(
    "path",
    [path for group in CHECKS for path in sorted((BUILT_IN / group).glob("*.yaml"))],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_every_built_in_keeps_the_contract(path, tmp_path):
    part = built_in(path, tmp_path)
    CHECKS[path.parent.name](part)
    if path.parent.name != "data":
        assert set(yaml.safe_load(path.read_text())[path.stem]) == {"_target_", *vars(part)}


class Designer:
    def __init__(self, answer):
        self.answer = answer

    def design(self, secants, rows, energy, seed):
        return self.answer((rows, secants.dimension))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (np.ones, "must return csbench.Design"),
        (lambda shape: csbench.Design(np.ones(shape).T), "must have shape"),
        (lambda shape: csbench.Design(np.full(shape, np.nan)), "finite"),
        (lambda shape: csbench.Design(np.zeros(shape)), "all zeros"),
        (lambda shape: csbench.Design(np.ones(shape)), "past the budget"),
        (lambda shape: csbench.Design(np.random.default_rng().random(shape) / 99), "One seed"),
    ],
)
def test_the_designer_check_catches_each_broken_promise(answer, words):
    with pytest.raises(InputError, match=words):
        checks.check_designer(Designer(answer))


def test_the_decoder_check_catches_a_decoder_that_mixes_its_batch():
    class Mixing:
        def decode(self, matrix, y, sigma, train):
            return csbench.Recovery((y + y.mean(axis=0)) @ matrix, ("ok",) * len(y))

    with pytest.raises(InputError, match="rest of its batch"):
        checks.check_decoder(Mixing())


@pytest.mark.parametrize(
    ("source", "status", "words"),
    [
        (None, 2, "no module 'mine'"),
        ("import absent_library", 2, "No module named 'absent_library'"),
        ("def broken(:", 2, "SyntaxError"),
        ("x = 1\ny = 1 / 0", 2, "mine.py, line 2"),
        ("class Other: pass", 2, "no class 'Mine'"),
        ("class Mine: pass", 2, "no method design()"),
        (
            "import csbench\nclass Mine:\n    def design(self, secants, rows, energy, seed):\n"
            "        return csbench.Design(secants.signals[:rows].T)",
            1,
            "must have shape (rows, n) = (5, 64), not (64, 5)",
        ),
        (
            "class Mine:\n    def design(self, secants, rows, energy, seed):\n"
            "        secants.signals[:] = 0",
            1,
            "read-only",
        ),
    ],
)
def test_a_broken_plug_in_is_reported_with_its_cause(tmp_path, source, status, words):
    if source:
        (tmp_path / "mine.py").write_text(source)
    arguments = [*SMALL, "+designers.mine._target_=mine.Mine", "rows=5", "out=o"]
    assert words in run(tmp_path, *arguments, status=status)
    if status == 1:
        assert rows_of(tmp_path / "o").query("status != 'ok'")["designer"].tolist() == ["mine"] * 2


def test_a_users_config_cannot_be_silently_shadowed_by_a_built_in(tmp_path):
    (tmp_path / "conf" / "designers").mkdir(parents=True)
    (tmp_path / "conf/designers/pca.yaml").write_text("pca:\n  _target_: mine.Pca\n")
    assert "Rename it" in run(tmp_path, "experiment=ric", status=2)
