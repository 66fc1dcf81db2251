"""Conditional maximum likelihood, against psychotools and against its definition."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import (
    ORACLES,
    assert_close,
    load_json,
    make_steps,
    reference,
    respond,
    simulate,
    steps_of,
)

import ogive
from ogive import InputError, diagnostics


@pytest.mark.parametrize("model", ["pcm", "rsm"])
def test_verbal_aggression_matches_psychotools(model):
    expected = load_json(reference("rasch/verbal.cml.json"))[model]
    result = ogive.calibrate(reference("rasch/verbal.csv"), model=model, method="cml")
    assert_close(result.steps["difficulty"], np.hstack(list(expected["steps"].values())), 0.002)
    assert_close(result.summary["log_likelihood"], expected["conditional_loglik"], 1e-4)


@pytest.mark.parametrize("case", ["dichotomous", "rsm", "pcm"])
def test_booklets_match_psychotools(case):
    expected = load_json(ORACLES / "psychotools.json")[case]
    result = ogive.calibrate(
        ORACLES / "booklets.csv",
        items=expected["items"],
        model=case.replace("dichotomous", "pcm"),
        method="cml",
    )
    assert_close(result.steps["difficulty"], expected["steps"], 1e-4)
    assert_close(result.items["se"], expected["se"], 1e-4)
    assert_close(result.summary["log_likelihood"], expected["log_likelihood"], 1e-5)


def log_symmetric(cumulative):
    """By the textbook recursion, in logs."""
    logs = np.zeros(1)
    for item_cumulative in cumulative:
        shifted = [
            np.pad(logs - value, (k, len(item_cumulative) - 1 - k), constant_values=-np.inf)
            for k, value in enumerate(item_cumulative)
        ]
        logs = np.logaddexp.reduce(shifted)
    return logs


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tops", "spread"), [((1,) * 300, 2.0), ((4,) * 300, 1.0), ((12,) * 6, 0.3)]
)
def test_long_tests_lose_no_precision(tops, spread):
    rng = np.random.default_rng(1)
    frame = respond(
        rng, rng.normal(0, 2.5 if len(tops) > 9 else 0.8, 400), make_steps(rng, tops, spread)
    )
    result = ogive.calibrate(frame, method="cml", model="rsm")
    frame = frame.loc[:, result.items["status"].eq("estimated").to_numpy()]
    cumulative = [
        np.append(0, item_steps.cumsum())
        for name, item_steps in zip(result.items["item"], steps_of(result), strict=True)
        if name in frame
    ]
    logs, raw, scores = log_symmetric(cumulative), frame.sum(axis=1), frame.to_numpy()
    expected = (
        -sum(item_cumulative[scores[:, i]].sum() for i, item_cumulative in enumerate(cumulative))
        - logs[raw].sum()
    )
    assert result.converged
    assert result.summary["log_likelihood"] == pytest.approx(expected, abs=1e-6)
    # At the solution, an item's score is what the raw scores lead one to expect.
    rest = np.pad(log_symmetric(cumulative[1:]), tops[0], constant_values=-np.inf)
    due = sum(
        k * np.exp(rest[raw - k + tops[0]] - value - logs[raw]).sum()
        for k, value in enumerate(cumulative[0])
    )
    assert due == pytest.approx(scores[:, 0].sum(), abs=1e-5)


@pytest.mark.slow
@given(st.integers(0, 999), st.booleans())
def test_conditional_fit_equals_a_count_of_all_patterns(seed, gap):
    frame = simulate(seed, 250, (1, 2, 1, 2, 1), missing=0.15)[0]
    frame["q2"] = frame["q2"].replace({1: 0} if gap else {})
    result = ogive.calibrate(frame, method="cml", assignment="random")
    weights = {
        item.name: dict(
            zip(
                item.categories,
                np.exp(-np.append(0, np.cumsum(np.diff(item.categories) * item.steps))),
                strict=True,
            )
        )
        for item in result.bank.items
    }
    sums = {name: np.zeros(4) for name in frame}
    for pattern, count in frame.value_counts(dropna=False).items():
        row = pd.Series(pattern, frame.columns).dropna()
        same = np.array(
            [
                pattern
                for pattern in product(*(weights[n] for n in row.index))
                if sum(pattern) == row.sum()
            ]
        )
        chances = [
            np.prod([weights[n][x] for n, x in zip(row.index, pattern, strict=True)])
            for pattern in same
        ]
        for (name, score), column in zip(row.items(), same.T, strict=False):
            mean, variance = (
                np.average(column, weights=chances),
                np.cov(column, aweights=chances, bias=True),
            )
            if np.ptp(column):
                sums[name] += count * np.array(
                    [(score - mean) ** 2, variance, (score - mean) ** 2 / variance, 1]
                )
    squares, variances, standardised, counts = np.transpose(list(sums.values()))
    assert_close(
        result.items[["infit", "outfit"]].T, [squares / variances, standardised / counts], 1e-8
    )


def test_anchors_and_counts():
    frame = simulate(2, 800, (1, 2) * 3)[0]
    free = ogive.calibrate(frame, method="cml")
    counted = ogive.calibrate(frame.value_counts().reset_index(), method="cml", frequencies="count")
    assert_close(counted.steps[["difficulty", "se"]], free.steps[["difficulty", "se"]], 1e-7)
    steps = steps_of(free)
    moved = ogive.calibrate(frame, method="cml", anchors={"q1": steps[0] + 2, "q2": steps[1] + 2})
    assert_close(moved.steps["difficulty"], free.steps["difficulty"] + 2, 1e-6)
    assert_close(moved.items["displacement"][:2], 0, 1e-6)
    off = ogive.calibrate(
        frame,
        method="cml",
        anchors={f"q{n + 1}": item_steps + 0.3 * (n == 2) for n, item_steps in enumerate(steps)},
    )
    assert_close(off.items["displacement"][2], -0.3, 0.02)


def test_it_is_right_on_a_short_test_whatever_the_population():
    rng = np.random.default_rng(1)
    steps = make_steps(rng, (1,) * 5)
    frame = respond(rng, rng.choice([-2, 3], 100_000, p=[0.7, 0.3]), steps)
    assert_close(ogive.calibrate(frame, method="cml").items["measure"], np.hstack(steps), 0.04)


def test_subsets_are_refused_by_name():
    frame = simulate(1, 200, (1,) * 6)[0].astype(float)
    frame.iloc[:100, :3] = frame.iloc[100:, 3:] = np.nan
    with pytest.raises(InputError, match=r"CML has no solution.*q1, q2, q3"):
        ogive.calibrate(frame, method="cml")


def test_andersens_statistic_matches_psychotools():
    frame = pd.read_csv(ORACLES / "booklets.csv").filter(like="d")
    result = ogive.calibrate(
        frame.assign(half=np.where(frame.sum(axis=1) > 4, "high", "low")), method="cml"
    )
    row = diagnostics.andersen(result, "half").iloc[1]
    assert (row["chi_square"], row["df"]) == (
        pytest.approx(load_json(ORACLES / "psychotools.json")["andersen"], abs=1e-3),
        11,
    )


@pytest.mark.slow
def test_andersens_test_holds_its_level_and_finds_unequal_slopes():
    def p(frame):
        return diagnostics.andersen(ogive.calibrate(frame, method="cml"))["p"][0]

    assert (
        stats.kstest([p(simulate(seed, 400, (1,) * 6)[0]) for seed in range(60)], "uniform").pvalue
        > 0.01
    )
    rng = np.random.default_rng(0)
    frame = respond(
        rng, rng.normal(size=(800, 1)) * np.linspace(0.2, 2.2, 8), make_steps(rng, (1,) * 8)
    )
    assert p(frame) < 1e-4
    assert "Andersen" in ogive.calibrate(frame, method="cml").report()
