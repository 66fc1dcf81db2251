"""DIF under models with slopes: against mirt, against refits, and on simulated truth."""

import re

import numpy as np
import pandas as pd
import pytest
from sloped_groups import two_groups
from support import assert_close, load_json, reference

import ogive
from ogive import diagnostics
from ogive.irt.checks.dif_curves import Respondents, StudiedItem
from ogive.irt.checks.dif_posteriors import Members, Scale
from ogive.irt.checks.dif_tests import is_flagged
from ogive.present.advice import worded
from ogive.present.calibration.findings_dif import differences
from ogive.present.calibration.report_dif import dif_section
from ogive.present.page import Report

PLANTED = {"shifts": (0.8, 0), "factors": (1, 0.4)}


def fitted(frame, model, **options):
    return ogive.calibrate(frame, model=model, tolerance=1e-4, **options)


def flagged(table, column):
    return list(table["item"][table[column] != "A"])


@pytest.fixture(scope="module")
def neuroticism():
    data = reference("slopes/neuroticism.csv")
    equal = ogive.calibrate(data, model="grm", group="gender")
    free = ogive.calibrate(data, model="grm", split="N5:gender")
    return equal, free, load_json(reference("slopes/neuroticism.groups.json"))


@pytest.fixture(scope="module")
def planted():
    frame = two_groups(1, "2pl", (1500, 1500), 10, **PLANTED)
    return frame, fitted(frame, "2pl", dif="side")


def test_two_groups_and_a_split_item_match_mirt(neuroticism):
    equal, free, mirt = neuroticism
    for result, expected in ((equal, mirt["all_equal"]), (free, mirt["N5_free"])):
        assert result.estimation.parameters == expected["parameters"]
        assert_close(result.estimation.log_likelihood, expected["log_likelihood"], 0.02)
        second = result.populations.iloc[1]
        assert_close(
            [second[n] for n in expected["group_2"]], [*expected["group_2"].values()], 0.005
        )
        items = [*expected["items"].values(), *filter(None, [expected.get("N5_in_group_2")])]
        assert_close(result.items["slope"], [item["a"] for item in items], 0.005)
        assert_close(result.steps["difficulty"], np.ravel([item["b"] for item in items]), 0.005)
    test = ogive.compare_models(equal, free).iloc[0]
    assert_close([test["chi_square"], test["df"]], [*mirt["likelihood_ratio"].values()], 0.04)


def test_one_fit_foretells_mirts_refit_with_the_same_anchors(neuroticism):
    equal, _, mirt = neuroticism
    fit, anchors = equal.view, np.arange(5) < 4
    scale, classes = Scale.of(fit), fit.data.classes("gender")[0]
    given = []
    for rows in (np.flatnonzero(classes == number) for number in (0, 1)):
        members = Members(fit, scale, rows, np.ones(len(rows)))
        given.append(Respondents(members.placed(anchors), *members.answers[4]))
    found = StudiedItem(fit.model, 4, scale).difference(given, is_anchor=False)
    slopes = mirt["N5_free"]["items"]["N5"]["a"], mirt["N5_free"]["N5_in_group_2"]["a"]
    # The anchors are not refitted, and Wald's statistic equals the ratio only in the limit.
    assert_close([found.reference_slope, found.focal_slope], slopes, 0.02)
    assert found.overall_chi_square == pytest.approx(mirt["likelihood_ratio"]["statistic"], 0.05)
    assert found.overall_df == mirt["likelihood_ratio"]["df"]


def test_only_the_item_that_mirt_freed_has_large_dif(neuroticism):
    equal, free, _ = neuroticism
    table = diagnostics.dif(equal, "gender=1").set_index("item")
    assert list(table.index[table["class"] == "C"]) == ["N5"]
    assert table["contrast"]["N5"] < 0
    assert list(diagnostics.dif(free, "gender")["item"]) == ["N1", "N2", "N3", "N4"]


@pytest.mark.parametrize("model", ["2pl", "gpcm"])
def test_the_score_test_of_an_anchor_is_near_the_likelihood_ratio(model):
    frame = two_groups(2, model, (1200, 800), 6, shifts=(0.05,))
    equal = fitted(frame, model, group="side")
    row = diagnostics.dif(equal, "side").iloc[0]
    test = ogive.compare_models(equal, fitted(frame, model, split="q1:side")).iloc[0]
    assert row["anchor"]
    assert row["overall_df"] == test["df"]
    assert_close(np.sqrt(row["overall_chi_square"]), np.sqrt(test["chi_square"]), 0.1)


def test_each_kind_is_found_in_its_own_item(planted):
    table = planted[1].dif
    assert (flagged(table, "class"), flagged(table, "nonuniform_class")) == (["q1"], ["q2"])
    assert list(table["item"][~table["anchor"]]) == ["q1", "q2"]
    # The unit is the SD of both groups together, which is the root of 1.25.
    assert table["low"][0] < 0.8 / 1.25**0.5 < table["high"][0]
    assert table["focal_slope"][1] / table["reference_slope"][1] == pytest.approx(0.4, abs=0.12)
    assert table["nonuniform"][1] > 0 > table["score_effect"][0]


def test_a_large_shift_in_a_small_group_is_not_taken_for_a_slope():
    frame = two_groups(3, "2pl", (8000, 1500), 8, gap=0, shifts=(1.5,))
    table = diagnostics.dif(fitted(frame, "2pl"), "side")
    assert (flagged(table, "class"), flagged(table, "nonuniform_class")) == (["q1"], [])


def test_dif_in_a_third_of_the_items_leaves_the_rest_clean():
    frame = two_groups(4, "2pl", (2500, 2500), 12, shifts=(0.8,) * 4)
    table = diagnostics.dif(fitted(frame, "2pl"), "side")
    assert list(table["item"][is_flagged(table)]) == ["q1", "q2", "q3", "q4"]
    assert table["contrast"][4:].abs().max() < 0.15


def test_dif_in_most_items_is_said_to_be_uncertain():
    frame = two_groups(9, "2pl", (2500, 2500), 6, shifts=(1.2, -1.2, 0.8, -0.8))
    first, *_ = differences(fitted(frame, "2pl", dif="side").review, ())
    assert "uncertain which are at fault" in repr(first)


def test_the_advice_mends_both_kinds(planted):
    frame, result = planted
    found = list(differences(result.review, ()))
    assert [finding.items for finding in found] == [("q1",), ("q2",)]
    splits = [re.search(r"split\W+(\w+:side)", worded(one.advice))[1] for one in found]
    mended = fitted(frame, "2pl", split=splits, dif="side")
    assert not list(differences(mended.review, ()))
    assert ogive.compare_models(fitted(frame, "2pl", group="side"), mended)["p"][0] < 1e-9


def test_the_section_shows_the_flagged_items(planted):
    page = Report("", "", None, {}, list(dif_section(planted[1].review))).html()
    assert "Tested by side: DIF in q1, q2." in page
    assert "Mantel χ²" not in page


def test_counts_equal_repeated_rows_and_units_only_rescale():
    frame = two_groups(5, "2pl", (300, 300), 5, shifts=(1,))
    counted = frame.value_counts().rename("n").reset_index()
    plain = diagnostics.dif(ogive.calibrate(frame, model="2pl"), "side=a")
    result = ogive.calibrate(counted, model="2pl", frequencies="n", scale_mean=50, scale_unit=10)
    table = diagnostics.dif(result, "side=a")
    assert_close(table[["contrast", "se"]] / 10, plain[["contrast", "se"]], 1e-3)
    same = ["focal_n", "log_odds", "chi_square", "nonuniform", "score_effect"]
    assert_close(table[same], plain[same], 0.01)


def test_sampling_weights_and_missing_answers_widen_the_errors(planted):
    frame, result = planted
    rng, items = np.random.default_rng(0), frame.drop(columns="side")
    holed = items.mask(rng.random(items.shape) < 0.3)
    holed = holed.assign(side=frame["side"], w=rng.choice([100, 500], len(frame)))
    table = diagnostics.dif(fitted(holed, "2pl", weights="w"), "side")
    assert flagged(table, "class") == ["q1"]
    # Such weights have a design effect of 13/9, and 70% of the answers are left.
    assert table["focal_n"].mean() == pytest.approx(1500 * 0.7 * 9 / 13, rel=0.05)
    assert 1.3 < (table["se"] / result.dif["se"]).median() < 1.7


def test_odd_items_and_a_small_class_give_finite_results():
    frame = two_groups(6, "grm", (40, 12), 8)
    frame["q1"] = frame["q1"].replace(2, 1)
    frame["q2"] = frame["q2"].mask((frame["side"] == "b") & (frame["q2"] > 1), 1)
    frame["q3"] = 4 - frame["q3"]
    table = diagnostics.dif(fitted(frame, "grm"), "side")
    assert len(table) == 8
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert table["overall_df"][0] == 4


def test_a_flat_item_has_a_bounded_contrast():
    frame = two_groups(7, "2pl", (1000, 1000), 8, gap=0)
    frame["q1"] = np.random.default_rng(0).binomial(1, np.where(frame["side"] == "a", 0.62, 0.38))
    row = diagnostics.dif(fitted(frame, "2pl"), "side").iloc[0]
    assert row["class"] == "C"
    assert_close(row["log_odds"], 2 * np.log(0.62 / 0.38), 0.25)
    assert row["contrast"] == pytest.approx(row["log_odds"] / 0.3, rel=0.02)


def test_three_items_are_too_few():
    assert diagnostics.dif(fitted(two_groups(8, "2pl", n_items=3), "2pl"), "side").empty


def test_andersens_test_is_left_out(planted):
    assert diagnostics.andersen(planted[1], "side").empty


@pytest.mark.slow
@pytest.mark.parametrize("model", ["2pl", "3pl", "grm"])
def test_groups_an_sd_apart_raise_no_more_alarms_than_chance(model):
    frames = (two_groups(seed, model, n_items=15, sd=1.2) for seed in range(100, 130))
    tables = [diagnostics.dif(fitted(frame, model), "side") for frame in frames]
    assert sum(is_flagged(table).any() for table in tables) <= 4
    shares = (pd.concat(tables)[["p", "nonuniform_p", "overall_p"]] < 0.05).mean()
    # Three standard errors of a share of 450 tests.
    assert_close(shares, [0.05] * 3, 0.031)
