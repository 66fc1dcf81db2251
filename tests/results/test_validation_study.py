"""The table of successive runs, the conversion table, and change on a scale."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close
from validation_rates import questionnaire, scale, two_sittings

import ogive


@pytest.fixture
def answers():
    frame = questionnaire(0, 200, (3,) * 7, slope=0.2) + 1
    return frame.assign(sex=np.resize(["f", "m"], len(frame)))


def test_folders_and_results_give_one_table_of_runs(answers, run):
    answers.to_csv("a.csv", index=False)
    first, second, third, fourth = answers.columns[:4]
    options = {
        "one": {},
        "two": {"drop": first},
        "three": {"testlet": f"{second},{third}", "split": f"{fourth}:sex"},
        "four": {"model": "grm"},
    }
    results = [ogive.calibrate("a.csv", **given) for given in options.values()]
    for name, result in zip(options, results, strict=True):
        ogive.save(result, name, report=False)
    status, _, errors = run("compare-runs", *options, "--out", "all")
    assert (status, errors) == (0, "")
    saved, table = pd.read_csv("all/runs.csv"), ogive.compare_runs(results).runs

    assert table["action"].tolist() == saved["action"].tolist()
    assert table["action"][1] == f"Dropped {first}"
    assert table["action"][2] == (
        f"Joined {second}, {third} into a testlet; split {fourth} by sex; no longer dropped {first}"
    )
    assert table["action"][3].startswith("Model GRM in place of PCM; no longer joined")
    numbers = table.select_dtypes("number").astype(float)
    assert_close(saved[numbers.columns], numbers, 1e-5)
    assert table["worst_item"][0] == first
    assert table["p"][0] < 0.001 < table["p"][1]
    assert table["statistic"].tolist() == ["item-trait"] * 3 + ["C2"]
    assert ogive.repeat("all").agrees


def test_folders_that_cannot_be_compared(answers, tmp_path):
    result = ogive.calibrate(answers)
    ogive.save(result, tmp_path / "bare", diagnostics=False)
    ogive.save(ogive.score(answers, result.bank), tmp_path / "scored")
    ogive.save(result, tmp_path / "edited", report=False)
    Path(tmp_path, "edited", "targeting.csv").write_text("a;b\n1;2\n")
    causes = {
        "bare": "without its diagnostics",
        "scored": "another command",
        "edited": "not as Ogive wrote",
        "absent": "has no summary",
    }
    for folder, cause in causes.items():
        with pytest.raises(ogive.InputError, match=cause):
            ogive.compare_runs([tmp_path / folder])
    with pytest.raises(ogive.InputError, match="2 names for 1 run"):
        ogive.compare_runs([result], names="a,b")


def test_scoring_by_hand_gives_each_persons_measure_after_every_repair(answers):
    a, b, c, d, e, f, _ = answers.columns[:7]
    answers[b] = 5 - answers[b]
    # The testlet's lowest sum is never seen.
    answers.loc[answers[c] + answers[d] == 2, c] = 2
    result = ogive.calibrate(
        answers, drop=a, reverse=b, collapse=f"{b},{f}:1=2", testlet=f"{c},{d}", split=f"{e}:sex"
    )
    points = {
        row.item: dict(zip(*(map(int, text.split()) for text in row[-2:]), strict=True))
        for row in result.scoring_key.itertuples()
    }
    table = result.conversion.set_index(["form", "raw_score"])
    found = []
    for person in answers.to_dict("records"):
        raw = sum(points[name][person[name]] for name in (b, f, answers.columns[6]))
        raw += points[f"{c}+{d}"][points[c][person[c]] + points[d][person[d]]]
        raw += points[f"{e}[{person['sex']}]"][person[e]]
        found.append(table.loc[(f"sex={person['sex']}", raw), ["logit", "se"]])
    assert_close(found, result.persons[["wle", "wle_se"]], 1e-6)
    assert_close(table["score"].agg(["min", "max"]), [0, 100], 1e-9)
    assert_close(table["score"].corr(table["logit"]), 1, 1e-12)


@pytest.mark.parametrize("model", ["pcm", "grm"])
def test_the_conversion_is_the_reporting_scale_from_0_to_100(answers, model):
    result = ogive.calibrate(answers, model=model, scale_mean=50, scale_unit=10)
    scaled = ogive.scale_bank(result.bank, zero_to_100=True, rounding=0.01).bank
    assert_close(
        result.conversion["score"], ogive.form_tables(scaled).score_table["scale_score"], 0.005
    )


def test_on_equal_items_the_test_of_change_is_pearsons():
    names, pairs = [f"q{n}" for n in range(10)], [(2, 8), (5, 6), (9, 3), (0, 4)]
    before, after = (
        pd.DataFrame(1 * (np.arange(10) < raw[:, None]), columns=names).assign(id=list("abcd"))
        for raw in np.transpose(pairs)
    )
    bank = pd.DataFrame({"item": names, "difficulty": 0.3})
    persons = ogive.change(before, after, bank).persons
    expected = [
        np.sign(b - a) * stats.chi2_contingency([[a, 10 - a], [b, 10 - b]], False).statistic ** 0.5
        for a, b in pairs
    ]
    assert_close(persons["z"], expected, 1e-5)
    assert persons["reliable"].tolist() == [True, False, True, True]


@pytest.mark.parametrize(
    ("design", "mean"), [((5, 4), 0), ((10, 1), 0), ((20, 4), -2.5), ((5, 4, "grm"), 0)]
)
def test_about_one_in_twenty_seem_to_change(design, mean):
    assert 0.035 < two_sittings(scale(*design), 1, 3000, mean).persons["reliable"].mean() < 0.065


@pytest.mark.parametrize("model", ["pcm", "grm"])
def test_the_effect_size_is_free_of_measurement_error(model):
    result = two_sittings(scale(4, 4, model), 2, 4000, mean=-2, gain=0.6, gain_sd=0.5)
    table = result.effect_sizes.set_index("statistic")
    assert_close(table["estimate"]["effect size"], 0.5, 3 * table["se"]["effect size"])
    assert table["high"]["observed effect size"] < 0.5
    assert_close(table["se"]["observed mean change"], result.summary["mean_change_se"], 1e-9)


def test_too_few_persons_have_no_effect_size():
    result = two_sittings(scale(10, 1), 0, 3)
    assert "undefined" in dict(result.overview())["Effect size"]
    assert "Measures before and after" in result.report()


@pytest.mark.slow
def test_the_effect_sizes_interval_covers():
    bank = scale(5, 4)
    rows = pd.DataFrame(
        two_sittings(bank, seed, 200, gain=0.6, gain_sd=0.5).effect_sizes.iloc[0]
        for seed in range(200)
    )
    assert 0.91 < ((rows["low"] < 0.5) & (rows["high"] > 0.5)).mean() < 0.99
