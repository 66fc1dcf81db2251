"""The tutorial's five-year programme, run by its commands and judged against the truth."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import simulate

import ogive

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorials" / "programme.md"
LEAKED = {"i056", "i061"}


def run_programme(run, seed):
    """The share of the leaks caught, the scale's drift, its stated error, and the pass rates."""
    ogive.copy_examples("example")
    for block in re.findall(r"(?ms)^```sh\n(.*?)^```", TUTORIAL.read_text("utf-8")):
        for line in block.splitlines():
            words = shlex.split(re.sub(r"--seed (\d)", rf"--seed {seed}\1", line))[1:]
            if words[0] not in ("assemble", "repeat"):
                status, _, errors = run(*words)
                assert status == 0, errors
    link = pd.read_csv("link3/link.csv")
    caught = len(LEAKED - set(link["item"][link["role"] == "anchor"])) / len(LEAKED)
    bank, truth = ogive.load_bank("bank5/bank.json"), pd.read_csv("example/simulated-year5.csv")
    steps = {item.name: item.steps[0] for item in bank.items}
    drift = (truth["item"].map(steps) - truth["difficulty"]).mean()
    rates = []
    for year in range(1, 6):
        persons = pd.read_csv(f"{2020 + year}/persons.csv")
        true = pd.read_csv(f"sitting{year}/truth.csv")["measure"]
        rates.append([(persons["level"] == "Pass").mean(), (true >= 0).mean()])
    return caught, drift, bank.lineage.linking_error, np.array(rates)


def test_leaks_are_caught_the_scale_holds_and_pass_rates_follow_the_truth(run):
    caught, drift, error, rates = run_programme(run, "")
    assert caught == 1
    assert abs(drift) < 1.96 * error < 0.15
    # Measurement error moves a rate towards one half, and a raw score is about 4 points of it.
    assert np.abs(rates[:, 0] - rates[:, 1]).max() < 0.06
    assert (np.diff(rates[:, 0]) > 0).all()


@pytest.mark.slow
def test_the_stated_linking_error_is_the_scales_real_drift(run, tmp_path, monkeypatch):
    outcomes = []
    for seed in range(1, 21):
        (folder := tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(folder)
        outcomes.append(run_programme(run, seed)[:3])
    caught, drift, error = np.transpose(outcomes)
    assert caught.mean() >= 0.95
    # Of 20 intervals that each cover 95%, 16 or fewer do so under 2 times in 100.
    assert (np.abs(drift) < 1.96 * error).sum() >= 17


@pytest.mark.parametrize("model", ["pcm", "2pl"])
@pytest.mark.parametrize("stream", [False, True])
def test_an_anchored_calibration_gives_the_scale_scores_that_scoring_does(model, stream, tmp_path):
    frame, path = simulate(1, 700, (1,) * 12)[0], tmp_path / "second.csv"
    first = ogive.calibrate(frame.iloc[:350, :9], model=model).bank
    bank = ogive.scale_bank(first, mean=500, sd=100, levels="Fail,Pass=500").bank
    frame.iloc[350:, 3:].to_csv(path, index=False)
    second, columns = ogive.calibrate(path, anchors=bank, stream=stream), ["scale_score", "level"]
    scored = ogive.score(path, second.bank).persons
    pd.testing.assert_frame_equal(second.persons[columns], scored[columns])
