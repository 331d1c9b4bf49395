import numpy as np
import pytest
import scipy.sparse
from running import SMALL, rows_of, run

import csbench
from csbench import InputError, checks
from csbench.api.catalogue import BUILT_IN
from csbench.api.config import Composer
from csbench.plugins.parts import Part


def node_of(path):
    group = path.parent.name
    node = (
        Composer(None).compose_with({"experiment": "recovery", group: path.stem}, {}).config[group]
    )
    return node.get(path.stem, node)


def built_in(path, tmp_path):
    node = node_of(path)
    node |= {"effort": 0.1} if "effort" in node else {}
    if "path" in node:
        node["path"] = str(tmp_path / "array.npy")
        np.save(node["path"], np.random.default_rng(0).standard_normal((6, 16)))
    if path.stem == "mask":
        np.save(node["path"], [[1] * 3 + [0] * 5 + [1] + [0] * 5 + [1] * 2])
        node["centred"] = False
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
        assert set(node_of(path)) == {"_target_", *vars(part)}


def configs(group):
    paths = sorted((BUILT_IN / group).glob("*.yaml"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


SIGNALS = np.random.default_rng(0).standard_normal((12, 16))


@configs("designers")
def test_every_designer_names_a_wrong_argument(path, tmp_path):
    designer = built_in(path, tmp_path)
    right = {"secants": csbench.Secants(SIGNALS), "rows": 6, "energy": 3.0, "seed": 0}
    wrong = {"secants": [SIGNALS, None], "rows": [0, 2.5, "6"], "energy": [-1, np.nan, "rows"]}
    for name, values in (wrong | {"seed": [-1, 0.5, "0"]}).items():
        for value in values:
            with pytest.raises(InputError, match=name):
                designer.design(**right | {name: value})


@configs("decoders")
def test_every_decoder_names_a_wrong_argument_and_takes_sparse_ones(path, tmp_path):
    decoder, matrix = built_in(path, tmp_path), np.eye(6, 16) + np.eye(6, 16, 3)
    right = {"matrix": matrix, "y": SIGNALS[:2] @ matrix.T, "sigma": 0.1, "train": SIGNALS}
    wrong = {
        "matrix": [csbench.Design(matrix), matrix[0], None],
        "y": [None, SIGNALS],
        "sigma": [-1, None, np.ones(2)],
        "train": [csbench.Secants(SIGNALS), SIGNALS[:, :5], "digits"],
    }
    for name, values in wrong.items():
        for value in values:
            with pytest.raises(InputError, match=name):
                decoder.decode(**right | {name: value})
    sparse = {name: scipy.sparse.csr_array(right[name]) for name in ("matrix", "y", "train")}
    found, expected = decoder.decode(**right | sparse).signals, decoder.decode(**right).signals
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.coo_array])
def test_a_sparse_matrix_is_a_matrix(form, tmp_path):
    matrix = np.eye(6, 16)
    assert csbench.Secants(form(SIGNALS)).ric(form(matrix)) == csbench.Secants(SIGNALS).ric(matrix)
    csbench.Design(form(matrix)).save(tmp_path / "phi.npy")
    assert np.array_equal(np.load(tmp_path / "phi.npy"), matrix)
    assert csbench.theory.perturbation_bound(0, 0.5, form(matrix)) == 0.5
    for model in (csbench.noise.OwnSnr(), csbench.noise.BeforeSensing()):
        sparse, dense = (model.measure(m, SIGNALS, SIGNALS, 9, 0) for m in (form(matrix), matrix))
        assert np.array_equal(sparse.y, dense.y)
    checks.check_designer(Designer(lambda shape: csbench.Design(form(np.eye(*shape) / 9))))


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


def test_a_users_config_wins_over_a_built_in_of_its_name(tmp_path):
    (tmp_path / "conf" / "designers").mkdir(parents=True)
    (tmp_path / "conf/designers/pca.yaml").write_text("pca:\n  _target_: mine.Pca\n")
    assert "mine.Pca" in run(tmp_path, "--cfg", "experiment=ric")
