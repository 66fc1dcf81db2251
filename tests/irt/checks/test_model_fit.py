"""S-X², M2 and C2: against mirt, against sums over every pattern, and on data that fit."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sloped_faults import designed, sample
from support import assert_close, load_json, reference, simulate

import ogive
from ogive.irt.checks import summed_score_fit
from ogive.irt.checks.takers import Takers
from ogive.irt.scoring.summed_scores import summed_score_chances

DESIGNS = ("plain", "blanks", "booklets", "weights", "groups", "targeted", "regression")


@pytest.mark.parametrize(
    ("name", "file", "items"),
    [
        ("lsat7.2pl", "slopes/lsat7.csv", "item*"),
        ("fims.2pl", "rasch/fims.csv", "M1*"),
        ("sat12.3pl", "slopes/sat12.csv", "item*"),
        ("neuroticism.grm", "slopes/neuroticism.csv", "N*"),
        ("timss.gpcm", "rasch/timss.csv", "M0*"),
    ],
)
def test_the_statistics_are_mirts(name, file, items):
    mirt, model = load_json(reference(f"slopes/{name}.json")), name.split(".")[1]
    key = reference("rasch/fims.key.csv") if "fims" in name else None
    result = ogive.calibrate(reference(file), items=items, key=key, model=model)
    assert list(result.s_x2["df"]) == mirt["s_x2"]["df"]
    assert_close(result.s_x2["s_x2"], mirt["s_x2"]["statistic"], 0.01)
    found, theirs = result.overall_fit.iloc[0], mirt.get("c2") or mirt["m2"]
    assert (found["statistic"], found["df"]) == ("C2" if "c2" in mirt else "M2", theirs["df"])
    assert_close(found["srmsr"], theirs["SRMSR"], 1e-5)
    # Under the other two models mirt's values are not those of the definition, which the next test
    # holds ours to. On lsat7 it gives 11.94 for the 2PL, and 11.70 for the same model as a GPCM.
    if model in ("2pl", "grm"):
        assert_close(found["value"], theirs["M2"], 0.01)
        interval = [theirs[end] for end in ("RMSEA_5", "RMSEA", "RMSEA_95")]
        assert_close(found[["rmsea_low", "rmsea", "rmsea_high"]], interval, 1e-4)


def by_every_pattern(result):
    """The statistic and its freedom, for complete data, N(0, 1) and numerical derivatives."""
    index, model = result.problem.index, result.item_model
    top, nodes = model.categories.top, np.linspace(-7, 7, 81)
    patterns = np.array(list(product(*(range(highest + 1) for highest in top))))

    def moments(scores):
        singles = [scores[:, i] == k + 1 for i, highest in enumerate(top) for k in range(highest)]
        return np.column_stack(singles + [a * b for a, b in combinations(scores.T, 2)])

    def chances(terms):
        by_item = index.model(terms).chances(model.every_item[:, None], nodes)
        return by_item[patterns, model.every_item].prod(axis=1) @ softmax(-(nodes**2) / 2)

    terms, table = index.terms(model), moments(patterns)
    means = chances(terms) @ table
    inverse = np.linalg.inv((table.T * chances(terms)) @ table - np.outer(means, means))
    nudges = 1e-4 * np.eye(len(terms))
    rises = np.array([(chances(terms + d) - chances(terms - d)) @ table for d in nudges]).T
    weighted = inverse @ rises
    form = inverse - weighted @ np.linalg.solve(rises.T @ weighted, weighted.T)
    scores = result.view.matrix.to_dense()[0]
    gaps = moments(scores).mean(axis=0) - means
    return len(scores) * gaps @ form @ gaps, len(gaps) - len(terms)


@pytest.mark.parametrize(("model", "n_items"), [("3pl", 8), ("gpcm", 5), ("grm", 5)])
def test_the_overall_statistic_follows_its_definition(model, n_items):
    result = ogive.calibrate(sample(1, model, persons=1500, n_items=n_items), model=model)
    assert_close(result.overall_fit.iloc[0][["value", "df"]], by_every_pattern(result), 1e-3)


def test_the_transform_gives_lord_and_wingerskys_sums():
    frame, options = designed(1, "targeted", "gpcm", persons=300)
    fit = ogive.calibrate(frame, **options).view
    takers = Takers.of(fit)
    rows = summed_score_fit._rows(takers)
    of_row, chances, _ = summed_score_fit._given_the_sum(fit.model, takers.nodes, rows)
    for row, (stratum, total) in enumerate(zip(rows.strata, rows.sums, strict=True)):
        items, prior = np.flatnonzero(rows.given[stratum]), rows.priors[stratum]
        whole = summed_score_chances(fit.model, takers.nodes, items)[total] @ prior
        rest = np.pad(summed_score_chances(fit.model, takers.nodes, items[1:]), [(2, 2), (0, 0)])
        joint = fit.model.chances(items[:1], takers.nodes) * rest[total + 2 - np.arange(3)]
        assert_close([of_row[row], *chances[row, items[0]]], [whole, *joint @ prior / whole], 1e-9)


def test_counts_equal_repeated_rows():
    frame = sample(1, "2pl", n_items=7)
    counted = frame.value_counts().reset_index(name="n")
    one = ogive.calibrate(frame, model="2pl")
    other = ogive.calibrate(counted, model="2pl", frequencies="n")
    assert_close(one.s_x2["s_x2"], other.s_x2["s_x2"], 1e-3)
    columns = ["value", "df", "rmsea", "srmsr", "persons"]
    assert_close(one.overall_fit[columns], other.overall_fit[columns], 1e-3)


@pytest.mark.parametrize("seeds", [2, pytest.param(30, marks=pytest.mark.slow)])
@pytest.mark.parametrize("design", [*DESIGNS, "anchors"])
def test_data_that_fit_give_chi_squares(design, seeds):
    more = {}
    if design == "anchors":
        bank = ogive.calibrate(designed(99, "plain", persons=30_000)[0], model="2pl").bank
        more = {"anchors": bank, "unanchor": "q1,q2,q3,q4"}
    samples = (designed(seed, design) for seed in range(seeds))
    results = [ogive.calibrate(frame, **options, **more) for frame, options in samples]
    for name, column in (("s_x2", "s_x2"), ("overall_fit", "value")):
        table = pd.concat(getattr(result, name) for result in results)
        total, freedom = table[column].sum(skipna=False), table["df"].sum()
        assert abs(total - freedom) < 3.5 * np.sqrt(2 * freedom)
        assert not table["flagged"].any()


@pytest.mark.parametrize("model", ["pcm", "rsm"])
def test_a_rasch_fit_has_them_on_demand_only(model):
    result = ogive.calibrate(simulate(1, 800, (2,) * 8, shared=True)[0], model=model)
    assert not {"s_x2", "overall_fit"} & {*result.diagnostic_tables(), *result.review._tables}
    found = result.overall_fit.iloc[0]
    assert found["df"] == 16 + 28 - result.estimation.parameters
    assert min(found["p"], result.s_x2["p_adjusted"].min()) > 0.01


def test_unequal_slopes_fail_a_rasch_fit():
    assert ogive.calibrate(sample(1, "2pl")).overall_fit["p"].item() < 1e-6


@pytest.mark.parametrize(
    ("persons", "options", "words"),
    [
        (300, {"method": "cml"}, "MML"),
        (300, {"model": "2pl", "assignment": "adaptive"}, "Earlier answers"),
        (40, {}, "persons"),
    ],
)
def test_a_statistic_that_would_mislead_says_why_it_is_absent(persons, options, words):
    result = ogive.calibrate(sample(1, "2pl", persons=persons, n_items=8), **options)
    for table in (result.s_x2, result.overall_fit):
        assert table["p"].isna().all()
        assert table["note"].str.contains(words).all()
        assert not table["flagged"].any()


def test_three_items_leave_no_freedom():
    result = ogive.calibrate(sample(1, "2pl", n_items=3), model="2pl")
    assert all("freedom" in note for note in (*result.s_x2["note"], *result.overall_fit["note"]))


def test_a_long_test_is_judged_on_a_part():
    found = ogive.calibrate(simulate(1, 400, (1,) * 90)[0]).overall_fit.iloc[0]
    assert "60 of the 90 items" in found["note"]
    assert found["p"] > 0.001
