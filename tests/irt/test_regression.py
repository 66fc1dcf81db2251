"""Latent regression and plausible values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp
from support import ORACLES, assert_close, load_json, make_steps, respond, simulate

import ogive
from ogive import InputError


def two_groups(seed=1, persons=6000, tops=(1,) * 6):
    rng = np.random.default_rng(seed)
    boy, year = rng.random(persons) < 0.5, rng.normal(2010, 2, persons).round()
    truth = 0.8 * boy + 0.2 * (year - 2010) + rng.normal(0, 0.8, persons)
    frame = respond(rng, truth, make_steps(rng, tops))
    return frame.assign(
        id=[f"p{n}" for n in range(persons)], sex=np.where(boy, "m", "f"), year=year
    ), truth


def test_the_regression_matches_tam():
    tam = load_json(ORACLES / "tam.json")["regression"]
    frame = pd.read_csv(ORACLES / "simulated.csv").join(
        pd.read_csv(ORACLES / "simulated-fields.csv")
    )
    result = ogive.calibrate(frame.assign(age=frame["age"] - 12), items="q*", regress="age,region")
    table = result.regression.set_index("term")["estimate"]
    assert_close(table[["intercept", "age", "region=north", "region=west"]], tam["means"], 1e-4)
    assert_close(table["residual variance"], tam["variances"], 1e-4)
    assert_close(result.steps["difficulty"], tam["steps"], 1e-4)
    assert_close(result.summary["deviance"], tam["deviance"], 1e-3)
    whole = result.persons["eap"].var(ddof=0) + (result.persons["eap_se"] ** 2).mean()
    assert result.summary["population_variance"] == pytest.approx(whole)
    assert_close(result.persons[["eap", "eap_se"]][:25].T, [tam["eap"], tam["eap_se"]], 1e-4)


def test_its_errors_come_from_the_numerical_curvature():
    frame = two_groups(2, 300, (1,) * 4)[0]
    result = ogive.calibrate(frame, regress="year", group="sex", anchors={"q1": 0})
    scores, boy, nodes = (
        frame.filter(like="q").to_numpy(),
        (frame["sex"] == "m").to_numpy(int),
        np.linspace(-9, 9, 181),
    )
    year = (frame["year"] - frame.groupby("sex")["year"].transform("mean")).to_numpy()

    def log_likelihood(values):
        logits = nodes - np.append(0, values[:3])[:, None]
        prior = stats.norm.logpdf(
            nodes, (values[3:5][boy] + values[5] * year)[:, None], np.sqrt(values[6:][boy])[:, None]
        )
        return logsumexp(
            scores @ logits - np.logaddexp(0, logits).sum(axis=0) + prior, axis=1
        ).sum()

    fitted = result.regression[2:]
    at = np.hstack([result.items["measure"][1:], result.populations["mean"], fitted["estimate"]])
    steps = 1e-3 * np.eye(8)
    curvature = [
        [
            sum(s * t * log_likelihood(at + s * a + t * b) for s in (-1, 1) for t in (-1, 1))
            for a in steps
        ]
        for b in steps
    ]
    errors = np.sqrt(np.linalg.inv(-np.array(curvature) / 4e-6).diagonal())
    assert_close(
        np.hstack([result.items["se"][1:], result.populations["mean_se"], fitted["se"]]),
        errors,
        1e-4,
    )


def test_plausible_values_keep_the_variance_and_with_regression_the_group_difference():
    frame, truth = two_groups(persons=20_000)
    boy = (frame["sex"] == "m").to_numpy()

    def figures(**options):
        values = (
            ogive.calibrate(frame, plausible_values=5, **options)
            .persons.filter(like="pv")
            .to_numpy()
        )
        return values[boy].mean() - values[~boy].mean(), values.var()

    true = truth[boy].mean() - truth[~boy].mean(), truth.var()
    assert_close(figures(regress="sex,year"), true, 0.05)
    shrunken, variance = figures(exclude="year")
    assert shrunken < 0.6 * true[0]
    assert variance == pytest.approx(true[1], abs=0.05)


@pytest.mark.parametrize("scores", [(0, 0, 0), (1, 0, 1)])
def test_plausible_values_follow_the_exact_posterior(scores):
    bank, nodes = (
        pd.DataFrame({"item": list("abc"), "difficulty": [-3.0, 0, 1]}),
        np.linspace(-8, 8, 4001),
    )
    drawn = ogive.score(
        pd.DataFrame([scores] * 2000, columns=list("abc")), bank, plausible_values=100
    ).persons.filter(like="pv")
    logits = nodes - bank[["difficulty"]].to_numpy()
    density = np.exp(np.array(scores) @ logits - np.logaddexp(0, logits).sum(axis=0) - nodes**2 / 2)
    cumulative = (density.cumsum() - density / 2) / density.sum()
    assert (
        stats.kstest(drawn.to_numpy().ravel(), lambda x: np.interp(x, nodes, cumulative)).pvalue
        > 0.01
    )


def test_the_bank_keeps_the_regression_and_scores_in_parts(tmp_path):
    frame = two_groups(persons=900)[0]
    options = {"plausible_values": 2, "seed": 3, "estimator": "eap"}
    result = ogive.calibrate(
        frame, regress="year", group="sex", scale_mean=500, scale_unit=100, **options
    )
    assert "Latent regression" in result.report()
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == result.bank
    whole, part = (
        ogive.score(responses, tmp_path / "bank.json", **options).persons
        for responses in (frame, frame[700:])
    )
    assert_close(whole["measure"], result.persons["measure"], 1e-4)
    assert_close(whole["pv2"], result.persons["pv2"], 2)
    pd.testing.assert_frame_equal(part, whole[700:].reset_index(drop=True), check_exact=True)
    without = ogive.score(frame.drop(columns="year"), result.bank, estimator="eap")
    assert "leaves out the regression" in " ".join(without.notes)
    assert without.persons["measure"].nunique() == 14


def test_numbered_levels_take_a_reference():
    frame = two_groups(persons=500)[0].drop(columns="year")
    words = ogive.calibrate(frame, regress="sex").regression
    coded = ogive.calibrate(
        frame.assign(sex=frame["sex"].map({"f": 7, "m": 3})), regress="SEX=7"
    ).regression
    assert coded["term"].tolist() == ["intercept", "sex=7", "sex=3", "residual variance"]
    assert_close(coded["estimate"], words["estimate"], 1e-7)


@pytest.mark.parametrize(
    ("column", "options", "words"),
    [
        (np.nan, {}, "never varies"),
        (["?", *range(299)], {}, "not a number, in row 1"),
        (5.5, {}, "never varies"),
        ("a", {}, "same for everyone"),
        (["a", "b"] * 150, {"group": "x"}, "follows from"),
        (["a", "b"] * 150, {"regress": "x=c"}, "but x has a, b"),
        (["a", "b"] * 150, {"method": "jmle"}, "only to --method mml"),
        (["a", "b"] * 150, {"plausible_values": 1000}, "from 1 to 100"),
    ],
)
def test_a_field_that_cannot_serve_is_refused(column, options, words):
    with pytest.raises(InputError, match=words):
        ogive.calibrate(simulate(1)[0].assign(x=column), **{"regress": "x"} | options)


def test_plausible_values_of_unrelated_tests_are_unrelated():
    first, second = (
        ogive.calibrate(simulate(seed, 3000, (1,) * 7)[0], plausible_values=1).persons["pv1"]
        for seed in (1, 2)
    )
    assert abs(first.corr(second)) < 0.06


def test_what_would_silently_spoil_a_regression_or_its_draws_is_refused():
    frame = two_groups(persons=400)[0].drop(columns="year")
    coded = frame.assign(sex=np.where(frame.index < 9, 99, frame["sex"] == "m"))
    with pytest.raises(InputError, match="sex holds 99, a code of --missing, in 9 rows"):
        ogive.calibrate(coded, regress="sex", missing=99)
    graded = frame.assign(grade=7 + frame.index % 3)
    assert ogive.calibrate(graded, regress="grade", missing=9).converged
    perfect = frame.filter(like="q").sum(axis=1) == 6
    with pytest.raises(InputError, match="everyone with sex=x has the same extreme score"):
        ogive.calibrate(frame.assign(sex=frame["sex"].mask(perfect, "x")), regress="sex")
    with pytest.raises(InputError, match="a row for each person"):
        ogive.calibrate(frame.assign(n=2), frequencies="n", plausible_values=2)
