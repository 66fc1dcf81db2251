"""Findings, reports and charts of models with slopes. Advice is followed as it is given."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sloped_faults import FAULTS, MODELS, answers, sample
from support import reference

import ogive


def titles(result):
    return " | ".join(result.findings["title"])


def problems(result):
    return list(result.findings["title"][result.findings["level"] == "problem"])


def fixes(result, words):
    (advice,) = result.findings["advice"][result.findings["title"].str.contains(words)]
    return advice.fixes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "model"),
    [("reversed", "grm"), ("noise", "2pl"), ("wavy", "gpcm"), ("pair", "2pl")],
)
def test_a_fault_among_slopes_is_found_and_mended(fault, model):
    frame = sample(1, model, fault, persons=600, n_items=14)
    result = ogive.calibrate(frame, model=model)
    (title,) = problems(result)
    assert FAULTS[fault] in title
    assert "q3" in title
    assert problems(ogive.calibrate(frame, model=model, **fixes(result, FAULTS[fault])[0])) == []


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_clean_data_with_slopes_are_rarely_blamed(model):
    results = (ogive.calibrate(sample(seed, model), model=model) for seed in range(10))
    assert sum(bool(problems(result)) for result in results) <= 1


def test_steep_items_do_not_make_flat_ones_look_dependent():
    rng = np.random.default_rng(1)
    logits = rng.normal(size=(3000, 1)) * [3.5, 3.5, 3, 0.9, 0.9] + rng.logistic(size=(3000, 5))
    result = ogive.calibrate(np.digitize(logits, [-2, -0.7, 0.7, 2]), model="grm")
    assert np.ptp(result.local_dependence["q3"]) > 0.3
    assert result.local_dependence["excess"].abs().max() < 0.07


@pytest.mark.slow
def test_a_small_sample_is_sent_to_a_simpler_model():
    frame = sample(1, "2pl", persons=60, n_items=8)
    (fix,) = fixes(ogive.calibrate(frame, model="2pl"), "too small")
    assert fix == {"model": "pcm"}
    assert "too small" not in titles(ogive.calibrate(frame, **fix))
    frame = sample(1, "3pl", persons=300, n_items=8)
    (fix,) = fixes(ogive.calibrate(frame, model="3pl"), "too small")
    assert "too small" not in titles(ogive.calibrate(frame, **fix))


@pytest.mark.slow
def test_a_steadied_slope_is_named():
    frame = sample(1, "2pl", persons=300, n_items=8)
    result = ogive.calibrate(frame, model="2pl")
    status = result.items["status"].mask(result.items["item"] == "q2", "steadied")
    result = replace(result, items=result.items.assign(status=status))
    (fix,) = fixes(result, "q2 has a slope that was steadied")
    assert "steadied the slope of q2" in result.report()
    assert "steadied" not in titles(ogive.calibrate(frame, model="2pl", **fix))


def short_scale(shares, persons=1500):
    """Graded items, some of which share more than the trait."""
    rng = np.random.default_rng(1)
    logits = 1.5 * rng.normal(size=(persons, 1)) + rng.logistic(size=(persons, 6))
    for items, size in shares.items():
        logits[:, items] += size * rng.normal(size=(persons, 1))
    return np.digitize(logits, [-2, -0.7, 0.7, 2])


@pytest.mark.slow
def test_a_pair_that_slopes_hide():
    frame = pd.read_csv(reference("slopes/neuroticism.csv")).drop(columns="gender")
    result = ogive.calibrate(frame, model="grm")
    for fix in fixes(result, "mostly because of N1 with N2"):
        assert "fits poorly" not in titles(ogive.calibrate(frame, model="grm", **fix))


def test_the_echoes_of_a_dependent_pair_are_not_blamed():
    result = ogive.calibrate(short_scale({(0, 1): 2.2})[:, :5], model="grm")
    assert result.local_dependence["flagged"].sum() > 1
    assert "i1 and i2 depend on each other" in problems(result)


@pytest.mark.slow
def test_poor_fit_is_mended_pair_by_pair():
    frame = short_scale({(0, 1): 0.7, (2, 3): 0.7, (4, 5): 0.7}, persons=5000)
    result = ogive.calibrate(frame, model="grm")
    (fix,) = fixes(result, "as a whole")
    assert "as a whole" not in titles(ogive.calibrate(frame, model="grm", **fix))


@pytest.mark.slow
def test_unequal_discrimination_points_to_slopes():
    rng = np.random.default_rng(1)
    logits = rng.normal(size=(800, 1)) * np.linspace(0.6, 2.6, 12) + rng.logistic(size=(800, 12))
    frame = (logits > 0).astype(int)
    fix = fixes(ogive.calibrate(frame), "discriminate")[-1]
    assert fix == {"model": "2pl"}
    assert problems(ogive.calibrate(frame, **fix)) == []


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(1)
    abilities = rng.normal(size=600)
    frame = answers(rng, "3pl", abilities, 8).join(
        answers(rng, "grm", abilities, 4).add_suffix("r")
    )
    frame["q5"] = (rng.random(600) < 0.9).astype(int)
    models = {"q1r": "grm", "q2r": "grm", "q6": "2pl"}
    return ogive.calibrate(frame, model="3pl", item_models=models, cuts=0)


def test_the_report_of_a_mixed_test_says_nothing_of_rasch_items(mixed):
    text = re.sub(r"(?s)<(script|style).*?</\1>", "", mixed.report())
    for words in (
        "logits above",
        "logits below",
        "in logits",
        "Infit limit",
        "underfit",
        "unequal slopes",
        "slope 1",
        "rsm",
    ):
        assert words not in text
    for words in ("graded response model (2 items)", "mean -1.4 and SD 0.5", "S-X²", "C2", "D = 1"):
        assert words in text
    saved = set(mixed.diagnostic_tables())
    assert saved >= {"s_x2", "overall_fit"}
    assert not saved & {"item_fit", "discrimination"}


@pytest.mark.parametrize(
    "name", ["wright_map", "category_curves", "expected_scores", "fit_map", "residual_contrast"]
)
def test_a_flat_item_does_not_stretch_a_chart(mixed, name):
    assert abs(mixed.items["measure"][4]) > 13
    domains = re.findall(
        r"'domain': \[(-[\d.]+), ([\d.]+)\]", str(getattr(ogive.charts, name)(mixed).spec)
    )
    assert np.abs(np.array(domains, float)).max(initial=0) < 13
