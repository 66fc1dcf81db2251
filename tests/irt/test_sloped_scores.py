"""Scores on items with slopes, against mirt, a slow twin and the truth of simulations."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import cumulative_simpson
from scipy.optimize import brentq
from scipy.stats import norm
from sloped_banks import answers, chances, covered, made_bank, sloped_item, small_study
from support import assert_close, reference, simulate

import ogive
from ogive.irt.bank import Bank, Population

NODES = np.linspace(-8, 8, 641)
ESTIMATES = [f"{name}{se}" for name in ("mle", "wle", "eap", "map") for se in ("", "_se")]
MIXED = ["2pl", "3pl", "gpcm", "grm"]


def slopes_of(item, measures):
    """The first derivative of the chances, by a complex step."""
    return chances(item, measures + 1e-20j).imag * 1e20


class Twin:
    """One person's equations, written out."""

    def __init__(self, bank, row):
        self.answered = [(item, int(row[item.name])) for item in bank.items if row[item.name] >= 0]

    def rise(self, at):
        return sum((slopes_of(item, at) / chances(item, at))[k] for item, k in self.answered)

    def information(self, at):
        return sum((slopes_of(i, at) ** 2 / chances(i, at)).sum(axis=0) for i, _ in self.answered)

    def warm(self, at):
        bend = 0
        for item, _ in self.answered:
            second = (slopes_of(item, at + 1e-4) - slopes_of(item, at - 1e-4)) / 2e-4
            bend += (slopes_of(item, at) * second / chances(item, at)).sum(axis=0)
        return self.rise(at) + bend / (2 * self.information(at))

    def mode(self, at):
        return self.rise(at) - at

    def peak(self, rise):
        """The highest, or None if that is at an end."""
        best = cumulative_simpson(rise(NODES), initial=0).argmax()
        if best in {0, len(NODES) - 1}:
            return None
        return np.array([brentq(lambda x: rise(np.array([x]))[0], *NODES[[best - 1, best + 1]])])

    def likelihood(self):
        return np.prod([chances(item, NODES)[k] for item, k in self.answered], axis=0)


def moments(likelihood):
    weights = likelihood * norm.pdf(NODES) / (likelihood @ norm.pdf(NODES))
    return weights @ NODES, np.sqrt(weights @ (NODES - weights @ NODES) ** 2)


def scored(frame, bank, **options):
    return ogive.score(frame, bank, items=list(frame), **options).persons


def assert_as_twin(frame, bank):
    for (_, row), person in zip(frame.iterrows(), scored(frame, bank).itertuples(), strict=True):
        twin = Twin(bank, row)
        wle, mode, mle = map(twin.peak, (twin.warm, twin.mode, twin.rise))
        assert_close([person.eap, person.eap_se], moments(twin.likelihood()), 1e-6)
        assert_close([person.wle, person.wle_se], [*wle, *twin.information(wle) ** -0.5], 1e-6)
        curvature = (twin.mode(mode - 1e-5) - twin.mode(mode + 1e-5)) / 2e-5
        assert_close([person.map, person.map_se], [*mode, *curvature**-0.5], 1e-6)
        if person.mle_held:
            assert mle is None or abs(mle[0]) > abs(person.mle)
            continue
        assert_close(person.mle, mle, 1e-6)
        assert_close(person.mle_se * twin.information(mle) ** 0.5, 1, 1e-6)
        squares, variances = np.zeros((2, len(twin.answered)))
        for n, (item, score) in enumerate(twin.answered):
            each = chances(item, mle)[:, 0]
            residuals = np.arange(len(each)) - each @ np.arange(len(each))
            squares[n], variances[n] = residuals[score] ** 2, each @ residuals**2
        assert_close(person.infit * variances.sum() / squares.sum(), 1, 1e-6)
        assert_close(person.outfit / (squares / variances).mean(), 1, 1e-6)


@pytest.mark.parametrize(
    ("models", "missing"),
    [(["2pl"] * 8, 0), (["2pl", "gpcm"] * 3, 0.2), (["3pl"] * 8, 0), (MIXED * 20, 0.92)],
)
def test_every_estimator_and_fit_against_a_slow_twin(models, missing):
    rng = np.random.default_rng(len(models))
    bank = made_bank(rng, models)
    falling = replace(bank.items[0], shapes=(-0.8, bank.items[0].guess))
    bank = replace(bank, items=(falling, *bank.items[1:]))
    frame = answers(rng, bank, rng.normal(0, 1.3, 14))
    assert_as_twin(frame.mask(rng.random(frame.shape) < missing).dropna(how="all"), bank)


def test_the_highest_of_several_peaks_is_taken():
    steps = [-1.5, -1.2, -1, 1.8, 2, 2.2]
    items = [sloped_item(f"q{n}", "3pl", 2.5, [step], 0.1) for n, step in enumerate(steps)]
    bank = Bank(tuple(items), Population(0, 1))
    frame = pd.DataFrame(product([0, 1], repeat=6), columns=bank.names)[3::4]
    peaks = [
        (np.diff(np.sign(Twin(bank, row).rise(NODES))) < 0).sum() for _, row in frame.iterrows()
    ]
    assert max(peaks) > 1
    assert_as_twin(frame, bank)


def test_a_pattern_below_chance_is_held_at_the_measure_of_the_lowest():
    rng = np.random.default_rng(1)
    bank = made_bank(rng, ["3pl"] * 20)
    frame = answers(rng, bank, rng.normal(-2, 1, 300))
    frame.iloc[0] = 0
    persons = scored(frame, bank)
    held, lowest = persons[persons["mle_held"]], persons["mle"][0]
    assert (held["raw_score"] > 0).sum() > 20
    assert_close(held["mle"], lowest, 1e-9)
    assert persons["mle"].min() > lowest - 1e-9
    known = [replace(item, shapes=(item.slope, 0.0)) for item in bank.items]
    weighted = sum(item.slope * chances(item, np.array([lowest]))[1] for item in known)
    assert_close(weighted / np.mean([item.slope for item in known]), 0.3, 1e-7)
    assert persons["wle"].min() > -5


def test_turning_an_item_round_changes_no_measure_or_status():
    rng = np.random.default_rng(2)
    bank = made_bank(rng, ["2pl", "gpcm", "grm"])
    frame = pd.DataFrame(product(range(2), range(5), range(5)), columns=bank.names)
    turned = [replace(i, shapes=(-i.slope, 0.0), steps=i.steps[::-1]) for i in bank.items[1:]]
    other = scored(
        frame.assign(q2=4 - frame["q2"], q3=4 - frame["q3"]),
        replace(bank, items=(bank.items[0], *turned)),
    )
    columns = [*ESTIMATES, "status", "mle_held", "infit", "outfit"]
    pd.testing.assert_frame_equal(other[columns], scored(frame, bank)[columns], rtol=0, atol=1e-6)


def test_an_item_without_a_slope_changes_no_measure_and_stretches_no_table():
    rng = np.random.default_rng(3)
    bank = made_bank(rng, ["2pl"] * 10)
    wider = replace(bank, items=(*bank.items, sloped_item("flat", "2pl", 1e-8, [-1e8])))
    frame = answers(rng, wider, rng.normal(size=100))
    with_it, without = scored(frame, wider), scored(frame.drop(columns="flat"), bank)
    inner = ~without["mle_held"]
    assert_close(with_it[ESTIMATES][inner], without[ESTIMATES][inner], 1e-6)
    assert with_it["mle"].abs().max() < 6
    assert ogive.information_table(wider)["measure"].abs().max() < 12


def test_a_score_does_not_depend_on_who_else_is_in_the_file():
    rng = np.random.default_rng(4)
    bank = made_bank(rng, MIXED * 8)
    frame = answers(rng, bank, rng.normal(0, 1.5, 200)).astype(float)
    frame.iloc[3:, 2:] = frame.iloc[3:, 2:].mask(rng.random((197, 30)) < 0.98)
    everyone = scored(frame, bank)[[*ESTIMATES, "infit", "outfit_z"]]
    for rows in (slice(3), slice(1, 40)):  # complete, and dense where the whole is sparse
        assert_close(scored(frame[rows], bank)[list(everyone)], everyone[rows], 1e-9)


def test_the_map_of_a_rasch_bank_is_there_only_if_asked_for():
    frame, _, _ = simulate(5, 250, (1, 1, 2, 3, 1), missing=0.1)
    usual, result = ogive.calibrate(frame), ogive.calibrate(frame, estimator="map")
    assert "map" not in usual.persons
    same = usual.persons.columns.drop(["measure", "se"])
    pd.testing.assert_frame_equal(result.persons[same], usual.persons[same], check_exact=True)
    assert "map" in result.score_table
    persons = scored(frame, replace(result.bank, population=Population(0, 1)), estimator="map")
    for n in range(10):
        twin = Twin(result.bank, frame.iloc[n])
        assert_close(persons["measure"][n], twin.peak(twin.mode), 1e-6)


def test_the_summed_score_table_against_every_pattern():
    bank = made_bank(np.random.default_rng(6), ["2pl", *MIXED])
    form = bank.items[1:]
    likelihoods = np.zeros((11, len(NODES)))
    for pattern in product(*(item.categories for item in form)):
        curves = [chances(item, NODES)[k] for item, k in zip(form, pattern, strict=True)]
        likelihoods[sum(pattern)] += np.prod(curves, axis=0)
    table = ogive.score_table(bank, "q2,q3,Q4,q5", scale_mean=50, scale_unit=10)
    assert table["raw_score"].tolist() == list(range(11))
    expected = np.array([moments(likelihood) for likelihood in likelihoods]) * 10 + [50, 0]
    assert_close(table[["measure", "se"]], expected, 1e-5)
    with pytest.raises(ogive.InputError, match="names q9, but the bank has q1"):
        ogive.score_table(bank, ["q1", "q9"])


@pytest.mark.parametrize("model", ["pcm", *MIXED])
def test_a_saved_bank_gives_the_tables_of_its_calibration(model, tmp_path):
    rng = np.random.default_rng(7)
    truth = made_bank(rng, ["gpcm" if model == "pcm" else model] * 8)
    frame = answers(rng, truth, rng.normal(size=400)) + (model == "grm")
    frame["easy"] = frame.max(axis=None)
    result = ogive.calibrate(frame, model=model, items=list(frame), plausible_values=5, seed=1)
    assert "score_table.csv" in ogive.save(result, tmp_path, diagnostics=False)
    stored = tmp_path / "bank.json"
    pd.testing.assert_frame_equal(ogive.score_table(stored), result.score_table)
    assert_close(ogive.information_table(stored), result.information, 1e-9)
    persons = result.persons
    assert_close(scored(frame, stored)["eap_se"], persons["eap_se"], 1e-9)
    assert persons["measure"].equals(persons["wle" if model == "pcm" else "eap"])
    assert_close(
        result.items["point_measure"][:8], frame.iloc[:, :8].corrwith(persons["measure"]), 1e-9
    )
    if model != "pcm":
        assert_close(persons.filter(like="pv").to_numpy().var(), 1, 0.12)


def test_each_booklet_has_its_summed_score_table():
    rng = np.random.default_rng(8)
    frame = answers(rng, made_bank(rng, ["2pl"] * 12), rng.normal(size=1500)).astype(float)
    frame.iloc[:750, :3] = frame.iloc[750:, 8:] = np.nan
    result = ogive.calibrate(frame, model="2pl")
    assert result.forms["form"].nunique() == 2
    for name, items in result.forms.groupby("form")["item"]:
        table = result.score_table[result.score_table["form"] == name]
        assert_close(table["eap"], ogive.score_table(result.bank, list(items))["eap"], 1e-9)


def reference_responses(name):
    if name not in {"fims", "timss"}:
        return pd.read_csv(reference(f"slopes/{name}.csv"))
    frame = pd.read_csv(reference(f"rasch/{name}.csv"))
    if name == "timss":
        return frame
    key = pd.read_csv(reference("rasch/fims.key.csv"), index_col=0)["key"]
    return (frame[key.index] == key).astype(int)


@pytest.mark.parametrize(
    "fit", ["lsat7.2pl", "fims.2pl", "timss.gpcm", "sat12.3pl", "neuroticism.grm"]
)
def test_scores_reliability_and_information_match_mirt(fit):
    expected = json.loads(reference(f"slopes/{fit}.json").read_text())
    name, model = fit.split(".")
    frame = reference_responses(name)[list(expected["items"])]
    result, first = (
        ogive.calibrate(frame, model=model, items=list(frame)),
        expected["first_persons"],
    )
    theirs = {"eap_se": "eap_sd", "wle_se": "wle_se_information"}
    if model == "3pl":  # mirt's WLE is not Warm's there, so neither is its error
        theirs = {"eap_se": "eap_sd", "wle": "wle_warm"}
    for column in {"eap", "map", "map_se", "wle", *theirs}:
        values = first[theirs.get(column, column)]
        assert_close(result.persons[column][: len(values)], values, 0.005)
    assert_close(result.summary["reliability"]["EAP"], expected["eap_reliability"], 0.001)
    table, curve = result.information, expected["test_information"]
    found = np.interp(curve["theta"], table["measure"], table["information"])
    assert_close(found / curve["information"], 1, 0.005)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["2pl", "grm"])
def test_intervals_cover_on_a_bank_from_100_persons(model):
    shares = [covered(*small_study(seed, model, 100)) for seed in range(900, 930)]
    assert 0.93 < np.mean(shares) < 0.97
