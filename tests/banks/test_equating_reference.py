"""Equating against published results: Kolen and Brennan's ACT forms, Huynh and Meyer, and PISA."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, load_json, reference

import ogive


def act(**options):
    new, old = (reference(f"equating/act_{form}.items.csv") for form in "xy")
    return ogive.equate(new, old, scaling_constant=1.7, screen="none", **options)


def published():
    return load_json(reference("equating/act.json"))


def posterior():
    weights = published()["weights"]["posterior_symmetric"]
    return pd.DataFrame({"point": weights["points"], "new": weights["x"], "old": weights["y"]})


def assert_constants(result, expected):
    rows = [
        row for row in result.constants.itertuples() if row.method.replace("-", "_") in expected
    ]
    assert len(rows) >= 2
    for row in rows:
        wanted = expected[row.method.replace("-", "_")]
        assert_close([row.slope, row.intercept], [wanted["A"], wanted["B"]], 0.0005)


@pytest.mark.parametrize(("anchors", "unanchor"), [("all_12", None), ("without_c27", "c27")])
@pytest.mark.parametrize("weights", ["uniform", "normal", "posterior_symmetric"])
def test_constants_are_plinks(anchors, unanchor, weights):
    grid = {
        "uniform": {"grid_weights": "uniform", "grid_points": 40},
        "normal": {},
        "posterior_symmetric": {"quadrature": posterior(), "symmetric": True},
    }[weights]
    assert_constants(act(unanchor=unanchor, **grid), published()["plink"][anchors][weights])


def test_constants_are_those_of_stuirt_and_equateirt():
    assert_constants(act(quadrature=posterior(), symmetric=True), published()["STUIRT"])
    points, weights = np.polynomial.hermite_e.hermegauss(30)
    hermite = pd.DataFrame({"point": points, "new": weights, "old": weights})
    assert_constants(act(quadrature=hermite), published()["equateIRT"])


def test_equivalents():
    table = act(method="mean-sigma", unanchor="c27", quadrature=posterior()).conversion
    expected = published()["equivalents"]
    assert table["raw_score"].tolist() == expected["score"]
    for scores in expected["true_score"].values():
        assert_close(table["true_score"], scores, 0.005)
    assert_close(table["observed_score"], expected["observed_score"]["Equating Recipes"], 0.005)
    assert_close(table["observed_score"][1:], expected["observed_score"]["plink"][1:], 0.005)


def test_robust_z_is_huynh_and_meyers():
    table = pd.read_csv(reference("equating/drift.csv"), index_col="item")
    expected = load_json(reference("equating/drift.json"))["quartiles_linear"]
    new, old = (
        table.filter(like=f"_{year}").set_axis(list("abc"), axis=1).reset_index()
        for year in ("new", "old")
    )
    result = ogive.equate(new, old, scaling_constant=1.7, screen="robust-z")
    assert_close(result.link["slope_z"], expected["slope_z"], 0.001)
    assert_close(result.link["difficulty_z"], expected["difficulty_z"], 0.001)
    for reason in ("slope", "difficulty"):
        flagged = result.link["item"][result.link["reason"].str.contains(reason)]
        assert flagged.tolist() == expected[f"{reason}_flagged"]


def test_the_linking_errors_of_pisa():
    table = pd.read_csv(reference("equating/pisa_link.csv"), index_col="item")
    expected = load_json(reference("equating/pisa_link.json"))
    banks = table["study1"].to_dict(), table["study2"].to_dict()
    result = ogive.equate(*banks, testlets=table["testlet"], screen="none")
    summary, recomputed = result.summary, expected["recomputed"]
    assert summary["slope"] == 1
    assert_close(summary["intercept"], expected["sirt"]["shift"], 0.0001)
    assert_close(result.link["displacement"].std(), expected["sirt"]["sd"], 0.0001)
    assert_close(summary["linking_error_by_item"], expected["sirt"]["link_error"], 0.0001)
    assert_close(summary["linking_error"], recomputed["link_error_jackknife_by_testlet"], 0.0001)
    assert_close(result.link["difficulty_z"], recomputed["robust_z"], 0.0001)
    screened = ogive.equate(*banks, screen="robust-z")
    assert screened.summary["removed"] == recomputed["flagged_at_1_96"]


def test_the_act_forms_from_their_responses(run):
    for form in "xy":
        data = reference(f"equating/act_{form}.csv")
        assert run("calibrate", data, "--model", "3pl", "--no-diagnostics", "--out", form)[0] == 0
    assert run("equate", "x/bank.json", "y/bank.json", "--no-report", "--out", "linked")[0] == 0
    summary, book = load_json("linked/summary.json"), published()["plink"]["all_12"]["normal"]
    # The book's estimates are BILOG's, so the two links agree only within the linking error.
    assert abs(summary["intercept"] - book["stocking_lord"]["B"]) < summary["linking_margin"]
