"""Candidates are chosen on validation signals; priors and noise levels reach those who ask."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from running import assert_same_rows, run

import csbench
from csbench import InputError
from csbench.data import File
from csbench.pipeline.task import Trial

SIGNALS = np.random.default_rng(0).standard_normal((80, 16)).cumsum(axis=1)
QUICK = {"data": SIGNALS, "rows": 6, "snr_db": 10, "trials": 2, "designers": ["gaussian"]}
RIDGE = """
import numpy as np, csbench
class Ridge:
    def __init__(self, strength=1.0):
        self.strength = strength
    def decode(self, matrix, y, sigma, train):
        assert self.strength >= 0, "a negative strength"
        cross = train.T @ train @ matrix.T / len(train)
        inverse = np.linalg.inv(matrix @ cross + self.strength * sigma**2 * np.eye(len(matrix)))
        return csbench.Recovery(y @ inverse @ cross.T, ("ok",) * len(y))
"""
exec(RIDGE, plug_in := {"__name__": "__main__"})
Ridge = plug_in["Ridge"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_winner_is_recorded_and_scored_as_if_it_had_been_given(tmp_path):
    np.save("x.npy", SIGNALS)
    (tmp_path / "mine.py").write_text(RIDGE)
    command = "experiment=recovery data=file data.path=x.npy rows=6 snr_db=10 trials=2 decoders=[] "
    command += "designers=[gaussian] +decoders.r._target_=mine.Ridge report=false out=o "
    command += "+decoders.r.strength={candidates:[1000,1,300]}"
    assert "strength=1" in run(tmp_path, *command.split())
    assert "0 to compute" in run(tmp_path, *command.split())
    tuned = csbench.load_results("o")
    fixed = csbench.run("recovery", **QUICK, decoders=[Ridge(1)]).trials
    assert list(tuned["tuned"]) == ["strength=1"] * 2
    assert list(tuned["mse"]) == list(fixed["mse"])
    assert (tuned["mse_validation"] != tuned["mse"]).all()


def test_no_test_signal_has_a_say_and_no_rehearsal_learns_from_its_validation_signals():
    seen = []

    class Spy(Ridge):
        def decode(self, matrix, y, sigma, train):
            seen.append((train, y @ np.linalg.pinv(matrix).T))
            return super().decode(matrix, y, sigma, train)

    def tuned(test):
        settings = QUICK | {"rows": 16, "snr_db": np.inf, "trials": 1}
        settings["data"] = csbench.Dataset(SIGNALS[:60], test=test)
        return csbench.run("recovery", **settings, decoders={"r": [Spy(0), Spy(9)]}).trials

    first, second = tuned(SIGNALS[60:]), tuned(-9 * SIGNALS[60:])
    assert first["mse_validation"][0] == second["mse_validation"][0]
    assert [(len(train), len(signals)) for train, signals in seen[:3]] == [(45, 15)] * 2 + [
        (60, 20)
    ]
    together = np.sort(np.vstack(seen[0]), axis=0)
    np.testing.assert_allclose(together, np.sort(SIGNALS[:60], axis=0), atol=1e-9)


def test_validation_windows_share_no_sample_with_training_or_test_ones():
    np.save("ramp.npy", np.arange(900.0))
    data, trial = File("ramp.npy", window=30, stride=3).signals(False), Trial(0, 0, 0.25, None)
    sides = (*replace(trial, validation=0.25).sides(data), trial.sides(data)[1])
    parts = [set(side.vectors.ravel()) for side in sides]
    assert sum(map(len, parts)) == len(set.union(*parts)) > 850


def test_designers_are_tuned_in_ric_and_any_score_can_choose():
    of = {"pca": {"of": {"candidates": ["secants", "signals"]}}}
    rows = csbench.run("ric", data=SIGNALS, rows=4, trials=2, designers=of, jobs=2).trials
    for row in rows.to_dict("records"):
        fixed = {"pca": {"of": row["tuned"].removeprefix("of=")}}
        alone = csbench.run("ric", data=SIGNALS, rows=4, trials=2, designers=fixed).trials
        assert row["ric_test"] == alone["ric_test"][row["trial"]]

    def faintness(signals, recovered):
        return np.abs(recovered).mean(axis=1)

    settings = QUICK | {"decoders": {"r": [Ridge(1), Ridge(1000)]}, "scores": [faintness]}
    for score, winner in (
        ("psnr_db", "Ridge (strength=1)"),
        ("faintness", "Ridge (strength=1000)"),
    ):
        assert set(csbench.run("recovery", **settings, choose_by=score).trials["tuned"]) == {winner}


def test_a_failing_candidate_is_named_and_left_out():
    decoders = {"some": [Ridge(-1), Ridge(1)], "all": [Ridge(-1), Ridge(-2)]}
    with pytest.warns(
        UserWarning, match=r"Left out of the choice: Ridge \(strength=-1\).*negative"
    ):
        rows = csbench.run("recovery", **QUICK, decoders=decoders).trials
    assert list(rows["status"]) == ["ok", "ok", "error", "error"]


@pytest.mark.parametrize(
    ("experiment", "candidates", "words"),
    [
        ("ric", ["secants", "neither"], "of must be one of"),
        ("ric", [], "a list of candidates"),
        ("theory", ["secants", "signals"], "sweep it with --multirun"),
    ],
)
def test_wrong_candidates_are_refused_before_any_work(experiment, candidates, words):
    with pytest.raises(InputError, match=words):
        csbench.run(experiment, designers={"pca": {"of": {"candidates": candidates}}})


@dataclass(frozen=True)
class Mean:
    def learn(self, train):
        with open("learned.log", "a") as log:
            log.write(f"{len(train.signals)}\n")
        return {"mean": train.signals.mean(axis=0)}


class Informed:
    learner = Mean()

    def design(self, secants, rows, energy, seed, sigma=None, prior=None):
        assert np.array_equal(prior["mean"], secants.signals.mean(axis=0))
        return csbench.Design(secants.signals[:rows], {"status": repr(sigma)})

    def decode(self, matrix, y, sigma, train, prior=None):
        return csbench.Recovery(np.tile(prior["mean"], (len(y), 1)), ("ok",) * len(y))


def test_a_prior_is_learned_once_a_trial_and_a_designer_is_told_the_true_noise_level():
    settings = QUICK | {"rows": [4, 6], "snr_db": [0, 30], "decoders": [Informed(), "lmmse"]}
    settings["designers"] = [Informed(), "pca"]
    rows = csbench.run("recovery", **settings).trials
    assert Path("learned.log").read_text() == "60\n60\n"
    told, guesses = rows.query("designer == 'Informed'"), rows.query("decoder == 'Informed'")
    assert list(told["designer_status"].astype(float)) == list(told["sigma"])
    assert rows.groupby("designer")["matrix"].nunique().to_dict() == {"Informed": 8, "pca": 4}
    np.testing.assert_allclose(guesses["mse"], guesses["mse_mean_guess"])
    parallel = csbench.run("recovery", **settings, jobs=2).trials
    assert_same_rows(*(table.filter(regex="^(?!.*seconds)") for table in (rows, parallel)))


@pytest.mark.parametrize("noise", ["own_snr", "before_sensing"])
def test_no_designer_is_told_a_noise_level_that_depends_on_its_design(noise):
    with pytest.raises(InputError, match="depends on the design"):
        csbench.run("recovery", **QUICK | {"designers": [Informed()]}, noise=noise)
