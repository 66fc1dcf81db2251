"""`summarise`, against R's survey package, published figures and plain slow twins."""

from importlib import resources

import numpy as np
import pandas as pd
import pytest
from sampled_schools import sampled_schools
from scipy.linalg import hadamard
from support import ORACLES, assert_close, load_json, reference

import ogive
from ogive import InputError
from ogive.core.columns.surveys import ESTIMATES


def rows_of(result, variable=None):
    table = result.estimates
    table = table[table["variable"] == (variable or table["variable"][0])]
    return table.set_index(["group", "statistic"])


def assert_as_in(rows, expected, places):
    for name, figures in expected.items():
        row, sign = rows.loc[places[name][:2]], places[name][2]
        assert_close(sign * row["estimate"], figures["estimate"], 0.001)
        for column in ("se", "sampling_variance", "imputation_variance"):
            assert_close(row[column], figures[column], 0.001)


TIMSS_PLACES = {
    "mean": ("all", "mean", 1),
    "girls": ("1", "mean", 1),
    "boys": ("0", "mean", 1),
    "boys_minus_girls": ("1 - 0", "mean_difference", -1),
    "sd": ("all", "sd", 1),
    "percent_550_or_more": ("all", "percent_550_or_more", 1),
}


@pytest.mark.parametrize(
    ("scheme", "key"), [("jackknife", "jackknife"), (None, "jackknife_both_halves")]
)
def test_timss(scheme, key):
    path, expected = reference("dimensions/timss_pv.csv"), reference("dimensions/timss_pv.json")
    result = ogive.summarise(path, by="female", cuts=550, replicates=scheme)
    for variable, subject in (("ASMMAT", "mathematics"), ("ASSSCI", "science")):
        assert_as_in(rows_of(result, variable), load_json(expected)[key][subject], TIMSS_PLACES)


def test_timss_as_published():
    expected = load_json(reference("dimensions/timss_pv.json"))
    path = reference("dimensions/timss_pv.csv")
    assert "jackknife-2011" in ogive.summarise(path).notes[0]
    result = ogive.summarise(path, by="female", cuts=550, replicates="jackknife-2011")
    for variable, subject in (("ASMMAT", "mathematics"), ("ASSSCI", "science")):
        rows = rows_of(result, variable)
        for name, figures in expected["jackknife"][subject].items():
            se = rows.loc[TIMSS_PLACES[name][:2], "se"]
            assert_close(se, figures["se_first_value_only"], 0.001)
        for name, published in expected["published"][subject].items():
            row = rows.loc[TIMSS_PLACES[name][:2]]
            assert [round(abs(row["estimate"])), round(row["se"], 1)] == published


@pytest.mark.parametrize("stem", ["W_FSTR", "w_fsturwt"])
def test_pisa(stem):
    frame = pd.read_csv(reference("dimensions/pisa_pv.csv"))
    result = ogive.summarise(
        frame.rename(columns=lambda n: n.replace("W_FSTR", stem)), by="ST03Q01"
    )
    places = {
        "mean": ("all", "mean", 1),
        "girls": ("1", "mean", 1),
        "boys": ("2", "mean", 1),
        "boys_minus_girls": ("2 - 1", "mean_difference", 1),
    }
    assert_as_in(rows_of(result), load_json(reference("dimensions/pisa_pv.json"))["fay"], places)


@pytest.mark.parametrize("design", ["clusters", "simple", "jk1"])
def test_errors_are_those_of_the_survey_package(design):
    pupils = pd.read_csv(resources.files("ogive.examples") / "simulated-schools.csv")
    pupils["y"] = pupils.filter(regex="^m").sum(axis=1) + pupils["school"] / 100
    without = {f"w{n}": pupils["TOTWGT"] * (pupils["school"] != n) * 60 / 59 for n in range(1, 61)}
    options = {
        "clusters": {"cluster": "school"},
        "simple": {"replicates": "none"},
        "jk1": {"replicates": "jk1,w*"},
    }[design]
    data = pd.concat([pupils, pd.DataFrame(without)], axis=1)
    rows = rows_of(
        ogive.summarise(data, values="y", by="sex", cuts=10, regress="ses,sex", **options)
    )
    for expected in pd.read_csv(ORACLES / "survey.csv").query("design == @design").itertuples():
        found = rows.loc[expected.group, expected.statistic]
        assert found["estimate"] == pytest.approx(expected.estimate, abs=1e-6)
        assert found["se"] == pytest.approx(expected.se, rel=1e-5), expected


@pytest.fixture(scope="module")
def pupils():
    frame, truth = sampled_schools(3, schools=14, items=0, questions=0)
    noise = np.random.default_rng(0).normal(0, 0.4, (2, 3, len(truth)))
    draws = {
        f"pv{n + 1}_{scale}": truth + noise[s, n] for s, scale in enumerate("ab") for n in range(3)
    }
    return frame.assign(**draws)


def halved(pupils, kept):
    """Balanced replicates, in which the dropped half keeps this share of its weight."""
    signs = hadamard(8)[:, pupils["JKZONE"]] * (2 * pupils["JKREP"].to_numpy() - 1)
    return pupils["TOTWGT"].to_numpy() * (1 + (1 - kept) * signs)


def with_replicates(pupils, weights):
    columns = {f"repwt{n}": column for n, column in enumerate(weights, 1)}
    return pupils.drop(columns=["JKZONE", "JKREP"]).assign(**columns)


@pytest.mark.parametrize(("scheme", "kept"), [("brr", 0), ("fay", 0.3)])
def test_balanced_replicates_against_a_plain_twin(pupils, scheme, kept):
    weights = halved(pupils, kept)
    result = ogive.summarise(
        with_replicates(pupils, weights), replicates=scheme, fay=kept or None, cuts=[0, 1]
    )
    twins = {
        ("a", "sd"): lambda a, b, w: np.sqrt(np.cov(a, aweights=w, ddof=0)),
        ("a", "percent_below_0"): lambda a, b, w: 100 * np.average(a < 0, weights=w),
        ("a", "percent_0_to_1"): lambda a, b, w: 100 * np.average((a >= 0) & (a < 1), weights=w),
        ("a with b", "correlation"): lambda a, b, w: (
            np.cov(a, b, aweights=w)[0, 1] / np.sqrt(np.cov(a, b, aweights=w).diagonal().prod())
        ),
    }
    for (variable, statistic), twin in twins.items():
        whole, *replicates = (
            np.array([twin(pupils[f"pv{n}_a"], pupils[f"pv{n}_b"], w) for n in (1, 2, 3)])
            for w in (pupils["TOTWGT"], *weights)
        )
        sampling = np.mean((replicates - whole) ** 2) / (1 - kept) ** 2
        row = rows_of(result, variable).loc["all", statistic]
        assert_close(row["estimate"], whole.mean(), 1e-9)
        assert_close(row["se"], np.sqrt(sampling + 4 / 3 * whole.var(ddof=1)), 1e-9)


@pytest.mark.parametrize("design", ["zones", "weights", "clusters"])
def test_countries_are_samples_of_their_own(pupils, design):
    one = with_replicates(pupils, halved(pupils, 0)) if design == "weights" else pupils
    options = {"zones": {}, "weights": {"replicates": "brr"}, "clusters": {"cluster": "school"}}
    both = pd.concat([one.assign(CNT="A"), one.assign(CNT="B")])
    variances = rows_of(ogive.summarise(both, by="CNT", **options[design]))["sampling_variance"]
    alone = rows_of(ogive.summarise(one, **options[design]))["sampling_variance"]["all", "mean"]
    assert variances["A", "mean"] == pytest.approx(alone)
    assert variances["B - A", "mean_difference"] == pytest.approx(2 * alone)
    # Only to the first order, since a replicate also moves one country's share of the weight.
    assert variances["all", "mean"] == pytest.approx(alone / 2, rel=0.05)


def test_every_column_is_declared(pupils):
    assert list(ogive.summarise(pupils).estimates) == [column.name for column in ESTIMATES.columns]


def test_the_last_field_is_compared_within_the_others(pupils):
    rows = rows_of(ogive.summarise(pupils.assign(rich=pupils["ses"] > 0), by="rich,sex"))
    girls, boys = (rows["estimate"][f"rich=True, sex={sex}", "mean"] for sex in ("girl", "boy"))
    difference = rows["estimate"]["rich=True, sex=girl - sex=boy", "mean_difference"]
    assert difference == pytest.approx(girls - boys)


def test_a_group_in_one_cluster_gets_no_error(pupils):
    data = with_replicates(pupils, halved(pupils, 0.5)).join(pupils[["JKZONE", "JKREP"]])
    for options in ({"cluster": "school"}, {}, {"replicates": "jackknife"}, {"replicates": "fay"}):
        result = ogive.summarise(data, by="school", **options)
        assert np.isnan(rows_of(result)["se"]["4", "mean"])
        assert any("too few clusters" in note for note in result.notes)


def test_a_code_for_not_assessed_is_no_score(pupils):
    coded = pupils.copy()
    coded.loc[:4, ["pv1_a", "pv2_a", "pv3_a"]] = 9997
    found, expected = (rows_of(ogive.summarise(data))["estimate"] for data in (coded, pupils[5:]))
    assert_close(found, expected, 1e-9)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda p: p.drop(columns=["JKZONE", "JKREP"]), {}, "sampled by school"),
        (lambda p: p.rename(columns={"TOTWGT": "weight"}), {}, "how much each row counts"),
        (lambda p: p.drop(columns="TOTWGT"), {}, "no weight that is known"),
        (lambda p: p.assign(measure=p["pv1_a"]), {"values": "measure"}, "has plausible values"),
        (lambda p: with_replicates(p, halved(p, 0)), {}, "need their scheme"),
        (lambda p: with_replicates(p, halved(p, 0.5)), {"replicates": "brr"}, "do not vary as"),
    ],
)
def test_a_doubt_stops_the_run_and_its_advice_works(pupils, change, options, words):
    with pytest.raises(InputError, match=words) as stop:
        ogive.summarise(change(pupils), **options)
    assert stop.value.fixes
    for fix in stop.value.fixes:
        assert rows_of(ogive.summarise(change(pupils), **options | fix))["se"]["all", "mean"] > 0


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda p: p.drop(columns="JKREP"), {}, "Found: JKZONE"),
        (lambda p: p.assign(JKREP=p["JKREP"] + 1), {}, "JKREP needs 0 or 1"),
        (lambda p: p.assign(TOTWGT=-p["TOTWGT"]), {}, "weight of 0 or more"),
        (lambda p: p.filter(regex="^(?!pv)"), {}, "no column is named like a plausible value"),
        (lambda p: p, {"values": "sex"}, "not a number"),
        (lambda p: p, {"percentiles": "50,100"}, "between 0 and 100"),
        (lambda p: p, {"fay": 0.5}, "does not apply"),
        (lambda p: p, {"cluster": "school", "replicates": "brr"}, "does not apply"),
    ],
)
def test_what_cannot_be_used_is_refused(pupils, change, options, words):
    with pytest.raises(InputError, match=words):
        ogive.summarise(change(pupils), **options)


@pytest.mark.slow
def test_intervals_cover_the_truth():
    sd = np.sqrt(0.15**2 + 3 * 0.4**2 + 0.8**2)
    truths = {
        ("all", "mean"): 0,
        ("all", "sd"): sd,
        ("all", "p75"): 0.6745 * sd,
        ("girl - boy", "mean_difference"): 0.3,
        ("girl - boy", "p50_difference"): 0.3,
    }
    covered = []
    for seed in range(400):
        frame, truth = sampled_schools(seed, items=0, questions=0)
        rows = rows_of(ogive.summarise(frame.assign(y=truth), values="y", by="sex"))
        covered.append([rows["low"][r] < true < rows["high"][r] for r, true in truths.items()])
    print(np.mean(covered, axis=0))
    assert_close(np.mean(covered, axis=0), [0.95] * len(truths), 0.033)  # three standard errors
