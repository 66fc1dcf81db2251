"""Reporting scales, the tables of forms, and scoring on them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from sloped_pools import chances, graded, item, mixed, three_parameter

import ogive
from ogive.banks.reporting.scale_scores import with_scale_scores
from ogive.core.columns.verbs import TABLES_OF
from ogive.irt.bank import Bank, Population, Units
from ogive.irt.reporting_scale import Level, ReportingScale

USUAL = {"mean": 500, "sd": 100, "lowest": 200, "highest": 800, "levels": "Fail,Pass=500,Top=600"}
SCALED = ["scale_score", "scale_sem", "scale_low", "scale_high", "level"]


def rasch():
    items = [item(f"q{n}", "pcm", [step]) for n, step in enumerate(np.linspace(-2, 2, 30))]
    return Bank((*items, item("rated", "pcm", [-1, 1], lowest=1)), Population(0.3, 1.44))


BANKS = {"rasch": rasch, "3pl": three_parameter, "grm": graded, "mixed": mixed}


def sitting(bank, persons=300):
    return ogive.generate(bank, persons, seed=1).tables()["responses"]


def test_the_three_ways_to_set_a_scale_hold_in_any_units():
    bank = replace(rasch(), units=Units(50, 10))
    by_moments = ogive.scale_bank(bank, mean=500, sd=100).scale
    assert by_moments.scores(np.array([0.3, 1.5])).tolist() == [500, 600]
    by_points = ogive.scale_bank(bank, fixed_points="70=90,54=70").scale
    assert by_points.scores(np.array([0.4, 2])).tolist() == [70, 90]
    cut = ogive.scale_bank(bank, mean=500, sd=100, levels="Fail,Pass", cuts=65)
    assert cut.scale.levels == (Level("Fail"), Level("Pass", 600))
    assert cut.tables()["levels"]["measure"][1] == pytest.approx(65 - 0.5 * 12 / 100)


@pytest.mark.parametrize("make", BANKS.values())
def test_zero_to_100_spans_the_raw_scores(make):
    scaled = ogive.scale_bank(make(), zero_to_100=True)
    table = ogive.form_tables(scaled.bank).score_table
    logits = scaled.bank.units.logit(table["measure"].iloc[[0, -1]])
    ends = scaled.scale.intercept + scaled.scale.slope * logits
    assert ends.tolist() == pytest.approx([0, 100], abs=1e-8)
    assert table["scale_score"].is_monotonic_increasing


@pytest.mark.parametrize(("rounding", "start"), [(1, 500), (10, 500), (0.1, 500.3), (0.25, 499.75)])
def test_a_level_agrees_with_the_printed_score_and_the_cut(rounding, start):
    levels = (Level("Fail"), Level("Pass", start))
    scale = ReportingScale(intercept=471.3, slope=97.1, rounding=rounding, levels=levels)
    logits = scale.cuts[0] + np.arange(-500, 500) * 1e-4
    scores = scale.scores(logits)
    printed = np.array([float(scale.printed(score)) for score in scores])
    assert scale.level_numbers(scores).tolist() == (printed >= start).tolist()
    assert (printed >= start).tolist() == [False] * 500 + [True] * 500


@pytest.mark.parametrize("make", BANKS.values())
def test_scoring_agrees_with_the_table_whatever_the_units_estimator_or_population(make):
    bank = ogive.scale_bank(make(), **USUAL).bank
    form = list(bank.names[1:])
    data = sitting(bank).drop(columns=bank.names[0])
    data.loc[0, form] = [one.codes[0] for one in bank.items[1:]]
    data.loc[1, form] = [one.codes[1] for one in bank.items[1:]]
    table = ogive.form_tables(bank, items=form).score_table.set_index("raw_score")
    later = replace(bank, population=Population(2, 0.5))
    persons = ogive.score(data, later, estimator="eap", scale_mean=50, scale_unit=-10).persons
    expected = table.loc[persons["raw_score"], SCALED].reset_index(drop=True)
    pd.testing.assert_frame_equal(persons[SCALED], expected, rtol=1e-6)
    assert persons[SCALED].notna().all(axis=None)


@pytest.mark.parametrize("make", [three_parameter, graded])
def test_with_slopes_a_raw_score_gets_the_measure_that_expects_it(make):
    bank = ogive.scale_bank(make(), **USUAL).bank
    table = ogive.form_tables(bank, scale_mean=0, scale_unit=1).score_table

    def moments(measure):
        each = [chances(one, np.array([measure])).ravel() for one in bank.items]
        means = np.array([p @ np.arange(len(p)) for p in each])
        return means.sum(), sum(p @ np.arange(len(p)) ** 2 for p in each) - means @ means

    for raw in range(10, len(table) - 1, 6):
        root = brentq(lambda measure, raw=raw: moments(measure)[0] - raw, -9, 9)
        gradient = (moments(root + 1e-5)[0] - moments(root - 1e-5)[0]) / 2e-5
        # The curve is read between nodes 0.02 apart.
        assert table["measure"][raw] == pytest.approx(root, abs=2e-4)
        assert table["se"][raw] == pytest.approx(moments(root)[1] ** 0.5 / gradient, rel=1e-3)


@pytest.mark.parametrize(
    ("make", "basis"),
    [(rasch, None), (three_parameter, None), (three_parameter, "pattern"), (graded, None)],
)
def test_bands_hold_the_truth_as_often_as_they_say(make, basis):
    scaled = ogive.scale_bank(make(), mean=500, sd=100, basis=basis)
    tables = ogive.generate(scaled.bank, 4000, seed=2).tables()
    truth = scaled.scale.scores(scaled.bank.units.logit(tables["truth"]["measure"].to_numpy()))
    persons = ogive.score(tables["responses"], scaled.bank).persons
    covered = ((persons["scale_low"] <= truth) & (truth <= persons["scale_high"])).mean()
    assert 0.935 < covered < 0.975


def test_by_pattern_and_in_adaptive_results_the_measure_itself_is_scaled():
    scaled = ogive.scale_bank(three_parameter(), mean=500, sd=100, basis="pattern")
    persons = ogive.score(sitting(scaled.bank), scaled.bank).persons
    assert persons["scale_score"].tolist() == (500 + 100 * persons["wle"]).round().tolist()
    assert "only a guide" in ogive.form_tables(scaled.bank).notes[0]
    results = pd.DataFrame({"measure": [1.0, np.nan], "se": [0.3, np.nan]}, index=[7, 9])
    added = with_scale_scores(results, scaled.bank, None)
    assert added.loc[7].tolist() == pytest.approx([1, 0.3, 600, 30, 541, 659])
    assert added.loc[9].isna().all()


@pytest.mark.parametrize("make", [rasch, three_parameter])
def test_field_test_items_count_in_no_table_or_scale_score(make):
    bank = ogive.scale_bank(make(), **USUAL).bank
    trial = replace(bank, items=(replace(bank.items[0], status="field test"), *bank.items[1:]))
    without = ogive.form_tables(bank, items=bank.names[1:]).score_table
    pd.testing.assert_frame_equal(ogive.form_tables(trial).score_table, without)
    data = sitting(bank)
    expected = ogive.score(data.drop(columns=bank.names[0]), bank).persons[SCALED]
    pd.testing.assert_frame_equal(ogive.score(data, trial).persons[SCALED], expected)


@pytest.mark.parametrize("make", [rasch, three_parameter])
def test_the_commands_store_the_scale_and_a_stream_applies_it(run, make):
    bank = make()
    ogive.save_bank(bank, "bank.json")
    data = sitting(bank).astype(dict.fromkeys(bank.names, "Int64"))
    data.loc[0, list(bank.names)] = data.loc[1, list(bank.names[:4])] = pd.NA
    data.to_csv("year.csv", index=False)
    Path("forms.csv").write_text(
        "Form;Position;Item\nA;1;{}\nA;2;{}\n\nB;1;{}\n".format(*bank.names)
    )
    for command in (
        "bank scale bank.json --mean 50 --sd 10 --rounding 0.5 --out first",
        "bank scale first/bank.json --levels Fail,Pass=50.5 --out scaled",
        "bank table scaled/bank.json --forms forms.csv --out tables",
        "score year.csv --bank scaled/bank.json --out whole",
        "score year.csv --bank scaled/bank.json --stream --out streamed",
    ):
        assert run(*command.split())[::2] == (0, "")
    assert ogive.load_bank("scaled/bank.json").reporting.rounding == 0.5
    whole, streamed = (pd.read_csv(f"{name}/persons.csv") for name in ("whole", "streamed"))
    pd.testing.assert_frame_equal(whole, streamed)
    assert whole.loc[0, SCALED].isna().all()
    assert set(whole["level"][1:]) == {"Fail", "Pass"}
    assert pd.read_csv("tables/score_table.csv")["form"].tolist() == list("AAABB")
    declared = {table.file: [c.name for c in table.columns] for table in TABLES_OF["bank"]}
    for path in map(Path, ("tables/score_table.csv", "scaled/levels.csv")):
        assert list(pd.read_csv(path)) == declared[path.name]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "no reporting scale yet"),
        ({"mean": 5}, "in one way"),
        (USUAL | {"zero_to_100": True}, "in one way"),
        ({"fixed_points": "0=70"}, "two of"),
        ({"fixed_points": "0=70,1=60"}, "higher score"),
        ({"fixed_points": "70=0,90=2"}, "not a scale score"),
        (USUAL | {"rounding": 10, "levels": "Fail,Pass=505"}, "nobody can get 505"),
        (USUAL | {"levels": "Fail,Pass=200"}, "one side"),
        (USUAL | {"levels": "Fail,Pass"}, "needs the score"),
        (USUAL | {"levels": "Fail,fail=500"}, "same name"),
        (USUAL | {"levels": "C,B=600,A=500"}, "must rise"),
        (USUAL | {"levels": "Fail,Pass=nan"}, "not a number"),
        (USUAL | {"cuts": "0,1"}, "names alone"),
        (USUAL | {"lowest": 900}, "below the highest"),
    ],
)
def test_a_scale_that_would_mislead_is_refused(options, cause):
    with pytest.raises(ogive.InputError, match=cause):
        ogive.scale_bank(rasch(), **options)


def test_a_table_names_the_items_that_have_no_calibration():
    bank = rasch()
    bank = replace(bank, items=(replace(bank.items[0], extrapolated=True), *bank.items[1:]))
    assert "q0" in ogive.form_tables(bank).notes[-1]
    assert "q0" not in ogive.form_tables(bank, items="q1,q2").notes[-1]


def test_a_form_with_a_wrong_item_is_refused():
    with pytest.raises(ogive.InputError, match="no item x9"):
        ogive.form_tables(rasch(), items="q1,x9")
    with pytest.raises(ogive.InputError, match="form A has q1 more than once"):
        ogive.form_tables(rasch(), forms={"A": ["q1", "q1"]})
