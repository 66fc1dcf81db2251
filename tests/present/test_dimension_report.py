"""The checks, findings and report of several dimensions."""

import itertools
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from subscale_samples import subscales

import ogive
from ogive.irt.checks.review import Review
from ogive.studies.subscales.distinctness import _differences
from ogive.studies.subscales.shared_chance import SubscaleReview


def finding(result, words):
    (row,) = result.findings[result.findings["title"].str.contains(words)].to_dict("records")
    return row


def has(result, words):
    return result.findings["title"].str.contains(words).any()


def test_a_misplaced_item_is_moved(run):
    data, table, _ = subscales(1, count=2, sources={"a2": "b"})
    data.to_csv("data.csv", index=False)
    table.to_csv("table.csv", index=False)
    command = ["calibrate", "data.csv", "--no-report"]
    assert "a2 belongs to another" in run(*command, "--dimensions", "table.csv", "--out", "out")[1]
    (advice,) = pd.read_csv("out/findings.csv")["advice"]
    status, printed, errors = run(*command, *shlex.split(" ".join(advice.split("`")[1::2])))
    assert (status, errors) == (0, "")
    assert "none found" in printed
    assert "every pair is distinct" in printed
    assert pd.read_csv("out-revised/items.csv").set_index("item")["dimension"]["a2"] == "b"


def test_placement_against_a_plain_twin():
    data, table, _ = subscales(2, 200, count=2)
    found = ogive.calibrate(data, dimensions=table).checks.placement.set_index("item")
    r = data.corr()
    for item, column in itertools.product(data, ("dimension", "other")):
        rest = [name for name in data if name[0] == found[column][item] and name != item]
        among = np.mean([r[a][b] for a, b in itertools.combinations(rest, 2)])
        shown = found["correlation" if column == "dimension" else "other_correlation"][item]
        assert shown == pytest.approx(r[item][rest].mean() / among**0.5)


def test_a_backward_item_stays_where_it_is():
    data, table, _ = subscales(3, 300, -0.5, count=2)
    result = ogive.calibrate(data.assign(a1=3 - data["a1"]), dimensions=table)
    assert not result.checks.placement["flagged"].any()
    assert finding(result, "runs against")["advice"].fixes == ({"reverse": "a1"},)


@pytest.mark.slow
def test_dimensions_that_are_one_are_joined():
    data, table, _ = subscales(4, 800, length=7, sources={f"b{n}": "a" for n in range(1, 8)})
    result = ogive.calibrate(data, dimensions=table)
    assert finding(result, "are too alike")["dimension"] == "a, b"
    again = ogive.calibrate(data, dimensions=result.revised_dimensions)
    assert again.names == ["a+b", "c"]
    assert list(again.checks.pairs["verdict"]) == ["distinct"]


def test_two_traits_in_one_dimension_are_parted():
    data, table, _ = subscales(5, correlation=0.4, length=5)
    result = ogive.calibrate(data, dimensions=table.replace({"dimension": {"b": "a"}}))
    assert has(result, "a: The test seems to measure more")
    sets = result.revised_dimensions.groupby("dimension")["item"].agg(lambda s: {i[0] for i in s})
    assert sorted(map(sorted, sets)) == [["a"], ["b"], ["c"]]


def test_more_persons_settle_a_pair():
    data, table, _ = subscales(6, 800, 0.8, count=2)
    few, many = (ogive.calibrate(data[:n], dimensions=table) for n in (100, 400))
    assert has(few, "may be too alike")
    assert list(many.checks.pairs["verdict"]) == ["distinct"]
    widths = [(r.checks.pairs["high"] - r.checks.pairs["low"]).item() for r in (few, many)]
    assert widths[1] / widths[0] == pytest.approx(0.5, abs=0.15)


@pytest.mark.slow
def test_a_short_dimension_grows():
    data, table, _ = subscales(7, 2000, 0.75, count=2, length=14, top=1)
    short = ogive.calibrate(data.iloc[:, :16], dimensions=table[:16])
    assert has(short, "b could not be checked")
    assert has(short, "b: The raw subscore says less")
    assert not has(ogive.calibrate(data, dimensions=table), "not be checked|says less")


def test_repairs_keep_to_their_dimension():
    data, table, _ = subscales(8, count=2)
    rng = np.random.default_rng(0)
    for item in data.filter(like="a"):
        data[item] = data[item].mask((data[item] == 1) & (rng.random(len(data)) < 0.85), 0)
    (fix,) = finding(ogive.calibrate(data, dimensions=table), "disordered")["advice"].fixes
    again = ogive.calibrate(data, dimensions=table, **fix)
    assert not has(again, "disordered")
    assert again.steps.groupby("dimension").size().to_dict() == {"a": 12, "b": 18}


def test_more_dimensions_share_the_chance_of_a_false_alarm():
    data, table, _ = subscales(11, 200, count=2)
    data["sex"] = np.tile(["f", "m"], 100)
    subscale = ogive.calibrate(data, dimensions=table).checks.reviews["a"].result
    one, many = Review(subscale, "sex"), SubscaleReview(subscale, "sex", 12)
    limits = {
        "item_fit": "infit_high",
        "dimensionality": "critical",
        "local_dependence": "critical",
    }
    for name, limit in limits.items():
        assert (many[name][limit] >= one[name][limit]).all()
        assert (many[name][limit] > one[name][limit]).any()
    assert list(many["dif"]["p_adjusted"]) == list(np.minimum(12 * one["dif"]["p_adjusted"], 1))


def test_the_report_shows_the_joint_values():
    data, table, _ = subscales(9, 200, count=2)
    table["dimension"] = table["dimension"].replace("a", "<b>a")
    result = ogive.calibrate(data, dimensions=table, scale_mean=50, scale_unit=10, origin="persons")
    page = result.report()
    for item, measure in zip(result.items["item"], result.items["measure"], strict=True):
        assert re.search(rf">{item}<td>200<td>{measure:.2f}<", page)
    assert "<b>a" not in page
    specs = json.loads(re.search(r'id="specs">(.*?)</script>', page)[1])
    assert specs[0]["description"] == "Correlations of the dimensions"
    assert specs[0] == ogive.charts.dimension_correlations(result).spec
    alone = ogive.calibrate(data).estimation.deviance
    assert result.checks.models["deviance"][0] == pytest.approx(alone, abs=0.01)


def test_those_said_to_differ_do_so_in_that_direction():
    data, table, traits = subscales(10, 1500, count=2)
    result = ogive.calibrate(data, dimensions=table)
    rows = result.measures.integration.rows.of_person
    differs = _differences(result)[0][rows, 0] > 1.96
    gaps = (result.persons["measure_a"] - result.persons["measure_b"])[differs]
    assert differs.mean() == pytest.approx(result.checks.pairs["share_differing"].item(), abs=1e-3)
    assert np.mean(np.sign(gaps) == np.sign(traits[:, 0] - traits[:, 1])[differs]) > 0.975


@pytest.mark.slow
@pytest.mark.parametrize(("truth", "wrong"), [(0.5, "alike"), (0.8, "alike"), (1, "distinct")])
def test_the_verdict_on_known_truths(truth, wrong):
    verdicts = []
    for seed in range(40):
        data, table, _ = subscales(seed, 500, truth, count=2, length=8)
        verdicts += list(ogive.calibrate(data, dimensions=table).checks.pairs["verdict"])
    assert wrong not in verdicts
    assert verdicts.count("unsure") <= 2
