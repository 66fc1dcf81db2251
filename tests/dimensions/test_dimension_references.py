"""Fits of several dimensions, against those of TAM and ConQuest."""

import numpy as np
import pandas as pd
import pytest
from correlated_scales import columns_of, square
from numpy.testing import assert_allclose
from support import load_json, reference

import ogive


def assert_like_tam(result, tam, tolerances, zeros=0.0):
    """zeros: where TAM's origins lie on the result's scales."""
    values, covariance, deviance = tolerances
    zeros = np.broadcast_to(zeros, len(result.names))
    assert result.converged
    assert result.summary["parameters"] == tam["parameters"]
    assert result.summary["deviance"] == pytest.approx(tam["deviance"], abs=deviance)
    assert_allclose(square(result, "covariance"), tam["covariance"], atol=covariance)
    assert_allclose(result.correlations, tam["correlation"], atol=values)
    for (item, name), steps in result.steps.groupby(["item", "dimension"])["difficulty"]:
        assert_allclose(steps - zeros[result.names.index(name)], tam["steps"][item], atol=values)
    assert_allclose(result.reliability["value"], tam["eap_reliability"], atol=0.001)
    eaps, sds = (tam["first_persons"][name] for name in ("eap", "eap_sd"))
    assert_allclose(columns_of(result, "measure")[: len(eaps)] - zeros, eaps, atol=values)
    assert_allclose(columns_of(result, "se")[: len(sds)], sds, atol=values)


def test_wanting_and_doing():
    tam = load_json(reference("dimensions/verbal.2d.json"))["plain"]
    data = reference("rasch/verbal.csv")
    result = ogive.calibrate(data, dimensions=tam["dimensions"], origin="persons")
    assert_like_tam(result, tam, (0.005, 0.01, 0.02))


def test_wanting_and_doing_by_gender():
    tam = load_json(reference("dimensions/verbal.2d.json"))["regression"]
    data = reference("rasch/verbal.csv")
    result = ogive.calibrate(data, dimensions=tam["dimensions"], regress="gender=female")
    estimates = result.regression.set_index("term")["estimate"]
    assert_like_tam(result, tam, (0.005, 0.01, 0.02), estimates["intercept"].to_numpy())
    assert_allclose(estimates["gender=male"], tam["regression"]["male"], atol=0.005)

    grouped = ogive.calibrate(data, dimensions=tam["dimensions"], group="gender")
    means = grouped.populations.set_index("group")["mean"]
    gaps = means["male"].to_numpy() - means["female"].to_numpy()
    assert_allclose(gaps, tam["regression"]["male"], atol=0.005)
    assert any("share one covariance" in note for note in grouped.notes)


def test_three_texts():
    tam = load_json(reference("dimensions/reading.3d.json"))
    data = reference("dimensions/reading.csv")
    result = ogive.calibrate(data, dimensions=tam["dimensions"], origin="persons")
    assert_like_tam(result, tam, (0.01, 0.03, 0.05))


def test_conquest_example():
    folder = reference("dimensions/conquest")
    result = ogive.calibrate(folder / "ex7a.csv", dimensions={"a": "BSMM*", "b": "BSMS*"})
    shown = [
        line.replace("*", " ").split() for line in (folder / "ex7a.shw").read_text().split("\n")
    ]
    items = pd.DataFrame([words[2:4] for words in shown if words[1:] and "BSM" in words[1]][:12])
    assert_allclose(result.items[["measure", "se"]], items.astype(float), atol=0.01)
    assert result.summary["deviance"] == pytest.approx(13244.7295, abs=0.05)
    assert_allclose(result.populations["mean"], [0.800, 1.363], atol=0.01)
    assert_allclose(result.populations["variance"], [1.245, 0.779], atol=0.01)
    assert result.correlations.loc["a", "b"] == pytest.approx(0.802, abs=0.01)
    apart = columns_of(result, "measure") - np.loadtxt(folder / "ex7a.eap")[:, [1, 4]]
    assert np.sqrt(np.mean(apart**2)) < 0.025  # ConQuest's own are simulated
