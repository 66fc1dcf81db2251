"""Findings on raters, against faults that were planted in simulated essays."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted_raters import FAULTS, blamed, checks_of, essays, rates

from ogive import InputError, calibrate
from ogive.present.raters.findings import rater_findings

CRITERIA = ["c1", "c2", "c3", "c4", "c5"]


def titles(table):
    return [finding.title for finding in rater_findings(checks_of(table))]


@pytest.mark.parametrize(
    ("fault", "title"),
    [
        ("erratic", "Rater r0 is erratic"),
        ("erratic by essay", "Rater r0 is erratic"),
        ("central", "Rater r0 keeps to the middle"),
        ("halo", "Rater r0 shows halo"),
        ("criterion bias", "Signs of bias by criterion in rater r0"),
        ("group bias", "Signs of bias by group in rater r0"),
        ("top", "Rater r0 gave only the top"),
    ],
)
def test_work_that_is_rated_again_is_clear(fault, title):
    table, sound = essays(fault), essays()
    theirs = table["rater"] == "r0"
    if fault == "top":
        table.loc[theirs, CRITERIA] = 4
    assert [found[: len(title)] for found in titles(table)] == [title]
    assert titles(pd.concat([table[~theirs], sound[theirs].assign(rater="new")])) == []


def test_measures_allow_for_a_severe_rater():
    table = essays("severe", each=400).drop(columns="group")
    result = calibrate(table, facets="rater", id="person")
    assert list(result.findings["title"]) == ["Rater r0 is severe"]
    drew = result.persons["person"].isin(table["person"][table["rater"] == "r0"])
    averages = result.persons.groupby(drew)[["observed_average", "fair_average"]].mean()
    raw, fair = averages.diff().iloc[1]
    assert raw < -0.15
    assert abs(fair) < 0.1


def test_early_and_late_names_allow_for_drift():
    table = essays("drift")
    assert titles(table) == ["Rater r0 has drifted over time"]
    is_late = table["date"].str.split("/").str[0].astype(int) > 10
    table.loc[is_late & (table["rater"] == "r0"), "rater"] = "r0 late"
    assert not any("drifted" in title for title in titles(table))


def test_both_of_a_fixed_pair_are_named_for_drift():
    table = essays("drift", raters=2, each=400)
    table["date"] = table["date"][table["rater"] == "r0"].to_numpy().repeat(2)
    assert list(checks_of(table).raters["trend"]) == ["harsher", "kinder"]


def test_better_work_late_on_is_no_drift():
    table = essays()
    table["date"] = table.groupby("person")["c1"].transform("sum") + np.arange(len(table)) // 2 % 5
    assert set(checks_of(table).raters["trend"]) == {""}


@pytest.mark.parametrize(("kept", "title"), [(5, "too rare"), (300, "disordered")])
def test_joining_a_category_to_its_neighbour(kept, title):
    table = essays()
    scores = table[CRITERIA].to_numpy(copy=True).ravel()
    scores[np.flatnonzero(scores == 2)[kept:]] = 1
    table[CRITERIA] = scores.reshape(-1, 5)
    assert any(title in found for found in titles(table))
    table[CRITERIA] -= (table[CRITERIA] >= 2).astype(int)
    assert not any(title in found for found in titles(table))


def test_a_fit_that_did_not_converge_blames_nobody():
    checks = checks_of(essays("halo"))
    optimum = checks.fit.optimum
    stopped = replace(optimum, convergence=replace(optimum.convergence, converged=False))
    found = rater_findings(replace(checks, fit=replace(checks.fit, optimum=stopped)))
    assert [finding.title for finding in found] == ["The estimation did not converge"]


def test_joint_estimation_finds_the_same():
    assert blamed(checks_of(essays("central"), "jmle")) == {("r0", "central")}


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "Day %j",
    ],
)
def test_dates_as_people_write_them(form):
    table = essays(raters=3, each=40)
    days = np.arange(len(table)) % 40
    table["date"] = (pd.Timestamp("2026-02-20 13:05") + pd.to_timedelta(days, "D")).strftime(form)
    times = checks_of(table, time="date").times.of_row
    assert np.unique_inverse(times)[1].tolist() == days.tolist()


def test_a_date_that_is_none_is_named():
    table = essays(raters=3, each=20)
    table.loc[3, "date"] = "soon"
    assert checks_of(table).times is None
    with pytest.raises(InputError, match="'soon'"):
        assert checks_of(table, time="date").times


def test_pages_name_one_rater_and_no_person():
    table = essays("halo", raters=4, each=60).drop(columns="group")
    table["rater"] = table["rater"].replace("r1", "<b>r1")
    result = calibrate(table, facets="rater", id="person")
    pages = [page.split("<body>")[1].split("<script")[0] for _, page in result.each_page()]
    assert sorted(re.findall(r"\b[rp]\d+\b", page) for page in pages) == [
        [f"r{n}"] for n in range(4)
    ]
    assert "<b>r1" not in "".join([*pages, result.report()])


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_nine_times_in_ten(fault):
    assert rates(fault, 50)[0] >= 0.9


@pytest.mark.slow
def test_sound_raters_are_seldom_blamed():
    assert rates(None, 200)[1] <= 0.1
