"""Equating against known truth: exact transformations, and simulated years with leaked anchors."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sloped_items import Item, answer, make_items
from support import assert_close, load_json
from two_years import LEAKED, outcome, two_years

import ogive
from ogive.core.columns.verbs import TABLES_OF
from ogive.data.scoring_rules import ScoringRules
from ogive.irt.bank import Bank, BankItem, Population, Regression, ScaleError, Term, Units
from ogive.irt.reporting_scale import Level, ReportingScale

METHODS = ("stocking-lord", "haebara", "mean-mean", "mean-sigma")
MIXED = ["2pl", "3pl", "gpcm", "grm"] * 3


def as_bank(items, slope=1.0, intercept=0.0, **fields):
    """The items on a scale whose measures are (measure - intercept) / slope."""
    return Bank(
        tuple(
            BankItem(
                name,
                tuple(range(len(item.steps) + 1)),
                tuple(((item.steps - intercept) / slope).tolist()),
                (0, len(item.steps)),
                model=item.model,
                shapes=() if item.model == "pcm" else (item.slope * slope, float(item.guess)),
            )
            for name, item in items.items()
        ),
        **fields,
    )


def items_of(models, seed=1):
    return make_items(np.random.default_rng(seed), models)


def changed(bank, names, **fields):
    items = (replace(item, **fields) if item.name in names else item for item in bank.items)
    return replace(bank, items=tuple(items))


def shifted(items, moves):
    return {n: replace(item, steps=item.steps + moves.get(n, 0)) for n, item in items.items()}


@pytest.mark.parametrize("symmetric", [False, True])
def test_every_method_recovers_an_exact_transformation(symmetric):
    items = items_of(MIXED)
    result = ogive.equate(as_bank(items, 1.3, -0.7), as_bank(items), symmetric=symmetric)
    assert_close(result.constants[["slope", "intercept"]], [[1.3, -0.7]] * 4, 1e-6)
    assert_close(result.link["displacement"], np.zeros(12), 1e-6)
    assert_close(result.conversion["true_score"][1:], result.conversion["raw_score"][1:], 1e-4)
    assert_close(result.conversion["observed_score"], result.conversion["raw_score"], 1e-4)
    assert result.findings.empty


@pytest.mark.parametrize("method", METHODS)
def test_rasch_banks_get_a_shift_and_stay_rasch(method):
    items = items_of(["pcm"] * 5) | {"essay": Item("pcm", 1, np.array([-1.0, 0.2, 1]))}
    result = ogive.equate(as_bank(items, 1, 0.4), as_bank(items), method=method)
    assert result.bank.is_rasch
    assert result.summary["slope"] == 1
    assert_close(result.summary["intercept"], 0.4, 1e-6)


def test_rasch_items_among_slopes():
    items = items_of(["pcm", *MIXED])
    assert ogive.equate(as_bank(items, 1, 0.4), as_bank(items)).summary["slope"] == 1

    new = as_bank(items, 1.25, 0.4)
    del items["q1"]
    first = ogive.equate(new, as_bank(items)).bank.items[0]
    assert first.model == "2pl"
    assert_close(first.slope, 0.8, 1e-6)


def test_the_written_bank_gives_the_transformed_measures(tmp_path):
    items, rng = items_of(MIXED), np.random.default_rng(2)
    new = as_bank(
        items,
        1.3,
        -0.7,
        population=Population(0.2, 1.1),
        group_field="school",
        groups=(Population(0.5, 1, "a"), Population(-0.1, 0.9, "b", 1.2)),
        regression=Regression(
            (Term("age", None, 10, 0.2),), (Population(0.5, 0.8, "a"), Population(-0.1, 0.7, "b"))
        ),
        scale_error=ScaleError(0.1, 0.2, 0.1, 0.05, 0.1),
    )
    reporting = ReportingScale(intercept=500, slope=100, levels=(Level("fail"), Level("pass", 550)))
    old = as_bank(items, units=Units(50, 10), reporting=reporting)
    result = ogive.equate(new, old)
    ogive.save(result, tmp_path, report=False)
    linked = ogive.load_bank(tmp_path / "bank.json")
    assert (linked.units, linked.reporting) == (old.units, reporting)
    assert linked.lineage == old.linked_lineage(result.summary["linking_error"])
    assert_close(result.impact["cut"], old.units.measure(np.array(reporting.cuts)), 1e-9)

    data = answer(rng, items, rng.normal(0, 1, 60))
    data = data.assign(school=["a", "b"] * 30, age=rng.normal(10, 2, 60))
    before, after = (ogive.score(data, bank).persons for bank in (new, linked))
    assert_close(after["measure"], 50 + 10 * (1.3 * before["measure"] - 0.7), 0.01)
    assert_close(after["se"], 13 * before["se"], 0.01)


def test_anchors_keep_their_old_values_and_a_removed_one_has_its_new():
    items = items_of(["pcm"] * 8)
    moves = {"q1": -1.5, "q2": 0.05, "q3": -0.05}
    old = changed(as_bank(items), ["q2"], status="retired", properties={"topic": "sums"})
    new = as_bank(shifted(items, moves), 1, 0.4)
    result = ogive.equate(new, old)
    assert result.bank.items[1:] == old.items[1:]
    assert_close(result.bank.items[0].steps, items["q1"].steps - 1.5, 1e-9)
    assert_close(result.removals["intercept"], [0.4 + 1.5 / 8, 0.4], 1e-9)
    fresh = ogive.equate(new, old, anchor_values="new").bank
    assert_close(fresh.items[1].steps, items["q2"].steps + 0.05, 1e-9)


def test_cuts_and_equivalents_against_simulated_persons():
    items, rng = items_of(MIXED * 2), np.random.default_rng(3)
    new_items, old_items = dict(list(items.items())[:16]), dict(list(items.items())[8:])
    result = ogive.equate(as_bank(new_items, 1.2, 0.3), as_bank(old_items), cuts=0.5)
    measures = rng.normal(0.3, 1.2, 40_000)
    on_new, on_old = (answer(rng, form, measures).sum(axis=1) for form in (new_items, old_items))
    assert_close(result.impact["passing"], [(measures > 0.5).mean()], 0.01)
    at_cut = answer(rng, new_items, np.full(20_000, 0.5)).sum(axis=1).mean()
    assert_close(result.impact["raw_cut"], [at_cut], 0.1)
    equated = result.conversion["observed_score"][on_new]
    assert_close([equated.mean(), equated.std()], [on_old.mean(), on_old.std()], 0.1)

    named = ogive.equate(as_bank(new_items, 1.2, 0.3), as_bank(items), old_form=list(old_items))
    assert_close(named.conversion["true_score"], result.conversion["true_score"], 1e-4)


def test_testlets_come_from_a_table_or_a_property():
    items = items_of(["pcm"] * 6)
    moves = dict(zip(items, [0.1, 0.1, 0, 0, -0.1, -0.1], strict=True))
    testlets = dict(zip(items, "aabbcc", strict=True))
    new, old = as_bank(shifted(items, moves), 1, 1), as_bank(items)
    by_table = ogive.equate(new, old, testlets=testlets).summary
    assert_close(by_table["linking_error"], 0.1 / np.sqrt(3), 1e-9)
    for name, testlet in testlets.items():
        old = changed(old, [name], properties={"Passage": testlet})
    by_property = ogive.equate(new, old, testlet_property="passage").summary
    assert by_property["linking_error"] == by_table["linking_error"]


SLOPED = as_bank(items_of(MIXED))
BLANK_POINT = pd.DataFrame({"point": [-1, 0, 1, None], "new": 1, "old": 1})


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        (changed(SLOPED, ["q1"], categories=(1, 2), codes=(1, 2)), {}, r"q1 \(codes 1, 2"),
        (changed(SLOPED, ["q3"], model="grm"), {}, "grm in the new bank, but gpcm"),
        (changed(SLOPED, ["q1"], model="pcm", shapes=()), {}, "pcm in the new bank, but 2pl"),
        (changed(SLOPED, ["q2", "q6", "q10"], model="2pl", shapes=(1, 0)), {}, "but 3pl"),
        (changed(SLOPED, ["q1"], shapes=(-1, 0)), {}, "slope is negative"),
        (replace(SLOPED, rules=ScoringRules(reversed={"q3": 3})), {}, "not reversed alike"),
        (changed(SLOPED, ["q1"], name="Q1"), {}, "Q1 and q1"),
        (Bank(SLOPED.items[:2]), {}, "have 2 items in common"),
        (SLOPED, {"unanchor": "q*"}, "only 0 can serve"),
        (SLOPED, {"unanchor": "q99"}, "matches nothing"),
        (SLOPED, {"testlets": {"q99": "a"}}, "neither bank has"),
        (SLOPED, {"testlets": dict.fromkeys(SLOPED.names, "a")}, "two or more"),
        (SLOPED, {"quadrature": BLANK_POINT}, "needs a point and both"),
        (SLOPED, {"testlet_property": "passage"}, "no common item has"),
        (SLOPED, {"screen": "none", "robust_z": 2}, "does not apply"),
        (SLOPED, {"scaling_constant": 1.7}, "does not apply"),
    ],
)
def test_what_cannot_be_linked_stops_the_run(new, options, words):
    with pytest.raises(ogive.InputError, match=words) as stop:
        ogive.equate(new, SLOPED, **options)
    if "--unanchor." in str(stop.value):
        assert ogive.equate(new, SLOPED, unanchor=stop.value.items).summary["anchors"] < 12


def test_leaked_anchors_leave_the_link_and_the_advice_records_that(run):
    new, old, truth = two_years(1, "mixed")
    for name, bank in (("new.json", new), ("old.json", old)):
        ogive.save_bank(bank, name)
    assert run("equate", "new.json", "old.json", "--cuts", "0,1", "--out", "first")[0] == 0
    first = load_json("first/summary.json")
    assert set(first["removed"]) == set(LEAKED)
    assert abs(first["intercept"] - truth) < first["linking_margin"]
    assert "Characteristic curves of the anchors" in Path("first/report.html").read_text("utf-8")
    for table in TABLES_OF["equate"]:
        assert set(pd.read_csv(f"first/{table.file}")) <= {c.name for c in table.columns}

    advice = " ".join(pd.read_csv("first/findings.csv")["advice"][0].split("`")[1::2]).split()
    assert run("equate", "new.json", "old.json", *advice, "--no-report", "--out", "next")[0] == 0
    assert_close(load_json("next/summary.json")["intercept"], first["intercept"], 1e-9)
    assert pd.read_csv("next/findings.csv").empty

    result = ogive.equate(new, old)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_more_anchors_mend_a_link_with_too_many_changes():
    items, moves = items_of(["pcm"] * 12), {"q1": -1, "q2": -1.2}
    few = dict(list(items.items())[:5])
    for common, is_doubtful in ((few, True), (items, False)):
        result = ogive.equate(as_bank(shifted(common, moves), 1, 0.4), as_bank(common))
        assert ("Too many anchors have changed" in set(result.findings["title"])) == is_doubtful


def test_as_many_anchors_as_advised():
    def linked(count):
        items = items_of(["pcm"] * count)
        moves = dict(zip(items, np.resize([0.3, -0.3], count), strict=True))
        return ogive.equate(as_bank(shifted(items, moves), 1, 1), as_bank(items), screen="none")

    advice = linked(4).findings.set_index("title")["advice"]["The link is imprecise"]
    assert linked(int(advice.partition("about ")[2].split()[0])).findings.empty


def test_an_anchored_bank_is_calibrated_again_without_anchors():
    items, rng = items_of(["pcm"] * 10), np.random.default_rng(4)
    old, data = as_bank(items), answer(rng, items, rng.normal(0.5, 1, 1000))
    anchored = ogive.equate(ogive.calibrate(data, anchors=old).bank, old)
    assert list(anchored.findings["title"]) == ["The banks are already on one scale"]
    assert ogive.equate(ogive.calibrate(data).bank, old).findings.empty


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "runs"), [("rasch", 400), ("2pl", 100), ("mixed", 40)])
def test_leaks_are_caught_sound_anchors_stay_and_the_error_covers(kind, runs):
    removed, misses, margins = zip(
        *(outcome(*two_years(seed, kind)) for seed in range(runs)), strict=True
    )
    assert np.mean([len(names & set(LEAKED)) for names in removed]) / 2 > 0.95
    assert np.mean([len(names - set(LEAKED)) for names in removed]) / 13 < 0.03
    assert abs(np.mean(misses)) < 3 * np.std(misses) / np.sqrt(runs)
    assert np.mean(np.abs(misses) < margins) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)
