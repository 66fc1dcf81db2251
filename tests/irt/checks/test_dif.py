"""DIF of each kind: its statistics, its classes, the fields that are tested, and its advice."""

import numpy as np
import pandas as pd
import pytest
from pasting import advice_in
from scipy.special import expit
from support import assert_close, reference, respond

import ogive
from ogive import diagnostics

DIFFICULTIES = np.linspace(-1.5, 1.5, 15)


def sample(seed, shifts=(), slopes=None, by_age=0.0, persons=2000, items=15):
    """Men are half an SD abler, and so are the old. The faults begin at the middle item.

    shifts: how much harder items are for men. slopes: of one item, for women and for men.
    by_age: how much harder that item gets with each SD of age.
    """
    rng, male = np.random.default_rng(seed), np.arange(persons) % 2
    age = rng.integers(18, 81, persons)
    older = (age - age.mean()) / age.std()
    ability = rng.normal(0.5 * male - 0.25 + 0.25 * older, 1)
    logits, middle = ability[:, None] - np.linspace(-1.5, 1.5, items), items // 2
    logits[:, middle : middle + len(shifts)] -= np.outer(male, shifts)
    logits[:, middle] -= by_age * older
    if slopes:
        logits[:, middle] *= np.take(slopes, male)
    frame = respond(rng, logits, np.zeros((items, 1)))
    return frame.assign(gender=np.array(["f", "m"])[male], age=age)


def flagged(table, column="class"):
    return list(table["item"][table[column] != "A"])


def dif_findings(findings):
    return findings[findings["topic"] == "dif"]


def score_tests(frame, item, covariate, measures):
    """The chi-squares of the association and of its trend, a stratum at a time."""
    raw = frame.filter(like="q").sum(axis=1)
    rows = []
    for score in range(1, len(DIFFICULTIES)):
        x, z = frame[item][raw == score], covariate[raw == score]
        if len(x) > 1:
            products = ((x - x.mean()) * (z - z.mean())).sum()
            rows.append((products, x.var() * z.var() * (len(x) - 1), measures[raw == score].mean()))
    surplus, variance, measure = np.transpose(rows)
    measure -= np.average(measure, weights=variance)
    return surplus.sum() ** 2 / variance.sum(), (surplus @ measure) ** 2 / (variance @ measure**2)


@pytest.mark.parametrize("field", ["gender", "age"])
def test_the_statistics_match_a_plain_twin(field):
    frame = sample(1, slopes=(0.7, 1.4), by_age=0.2, persons=600)
    result = ogive.calibrate(frame)
    table = diagnostics.dif(result, field).set_index("item")
    covariate = frame["age"].rank() if field == "age" else (frame["gender"] == "m") * 1.0
    twin = [score_tests(frame, item, covariate, result.persons["mle"]) for item in table.index]
    assert_close(table[["mh_chi_square", "nonuniform_chi_square"]], twin, 1e-5)


def test_unequal_slopes_between_groups_are_found_and_nothing_else():
    for seed in range(5):
        table = diagnostics.dif(ogive.calibrate(sample(seed, slopes=(0.5, 1.6))), "gender=f")
        assert flagged(table, "nonuniform_class") == ["q8"]
        assert table["nonuniform"][7] < 0


@pytest.mark.parametrize("shifts", [(), (1.5,)])
def test_abler_groups_and_uniform_dif_are_not_nonuniform(shifts):
    for seed in range(5):
        table = diagnostics.dif(ogive.calibrate(sample(seed, shifts)))
        assert set(table["field"]) == {"gender", "age"}
        assert flagged(table, "nonuniform_class") == []
        assert flagged(table) == ["q8"] * len(shifts)


def test_dif_along_age_is_the_gap_between_its_outer_thirds():
    frame = sample(2, by_age=0.4, persons=6000)
    table = diagnostics.dif(ogive.calibrate(frame, dif="age"), "age")
    assert flagged(table) == ["q8"]
    row, age = table.iloc[7], frame["age"]
    assert (row["reference"], row["focal"]) == ("age up to 38", "age from 60")
    gap = 0.4 * (age[age >= 60].mean() - age[age <= 38].mean()) / age.std()
    assert row["low"] < gap * 14 / 15 < row["high"]


def test_an_unknown_age_is_left_out():
    frame = sample(3, persons=600)
    known = frame.index % 4 > 0
    coded, blank, worded = (
        diagnostics.dif(
            ogive.calibrate(frame.assign(age=frame["age"].where(known, code)), missing=999), "age"
        )
        for code in (999, np.nan, "refused")
    )
    pd.testing.assert_frame_equal(coded, blank)
    pd.testing.assert_frame_equal(worded, blank)


def test_numbers_that_are_codes_stay_groups():
    frame = sample(3, persons=800).assign(country=np.arange(800) % 8, age=np.arange(800) % 8 + 10)
    result = ogive.calibrate(frame)
    for by, groups in (("country", 7), ("age", 1), ("age=10", 7)):
        assert diagnostics.dif(result, by)["focal"].nunique() == groups


@pytest.mark.parametrize("categories", [2, 3, 5, 9])
def test_the_class_does_not_depend_on_the_number_of_categories(categories):
    """The same opinions, cut more or less finely. Their cumulative log odds ratios are known."""
    rng, male = np.random.default_rng(4), np.arange(12_000) % 2
    opinions = rng.normal(size=(len(male), 1)) + rng.logistic(size=(len(male), 20))
    opinions[:, :4] -= np.outer(male, [0.25, -0.25, 0.9, -0.9])
    cuts = np.quantile(opinions, np.arange(1, categories) / categories)
    frame = pd.DataFrame(np.digitize(opinions, cuts)).add_prefix("q").assign(gender=male)
    table = diagnostics.dif(ogive.calibrate(frame), "gender=0")
    assert "".join(table["class"]) == "AACC" + "A" * 16
    assert_close((0.43 * table["contrast"] / table["negligible"])[2:4], [0.9, -0.9], 0.15)


def test_a_real_rating_with_a_standardised_difference_over_a_quarter_is_large():
    table = diagnostics.dif(ogive.calibrate(reference("slopes/neuroticism.csv"))).set_index("item")
    assert abs(table["standardised_difference"]["N5"]) > 0.25
    assert table["class"]["N5"] == "C"


def test_the_effect_on_total_scores_is_the_true_one():
    result = ogive.calibrate(sample(5, (1, 1, 1), persons=20_000), dif="gender=f")
    logits = np.random.default_rng(0).normal(0.25, 1.03, (100_000, 1)) - DIFFICULTIES[7:10]
    truth = (expit(logits - 1) - expit(logits)).mean(axis=0).sum()
    table = diagnostics.dif(result, "gender=f")
    effect = table["score_effect"][7:10].sum()
    assert_close(effect, truth, 0.05)  # its standard error is 0.012, and extremes are left out
    assert f"{effect:+.2f} points for m" in dif_findings(result.findings)["evidence"].item()


@pytest.mark.parametrize("by", [None, "gender,age"])
def test_counted_rows_give_what_the_expanded_rows_give(by):
    frame = sample(6, (1,), persons=3000, items=4)
    frame = frame.assign(age=frame["age"] // 9 * 9)[(frame["gender"] == "m") | (frame.index < 2000)]
    if by is None:  # which leaves each group under 30 distinct rows
        frame = frame.drop(columns="age")
    counted = frame.value_counts().rename("n").reset_index()
    expanded = diagnostics.dif(ogive.calibrate(frame), by)
    assert len(expanded)
    found = diagnostics.dif(ogive.calibrate(counted, frequencies="n"), by)
    pd.testing.assert_frame_equal(found, expanded, atol=1e-5)


def test_the_default_fields_describe_the_persons(run, tmp_path):
    rng, frame = np.random.default_rng(7), sample(7, persons=300).drop(columns="age")
    fields = {
        "Status": ["IP Address", "Survey Preview"],
        "Finished": ["True", "False"],
        "DistributionChannel": ["email", "anonymous"],
        "Device": ["phone", "laptop"],
        "Did you like it?": ["Yes", "No"],
        "campus": ["north", "south"],
        "UserLanguage": ["EN", "DE"],
    }
    others = pd.DataFrame({name: rng.choice(words, 300) for name, words in fields.items()})
    pd.concat([others, frame], axis=1).to_csv(tmp_path / "data.csv", index=False)
    assert run("calibrate", "data.csv", "--out", "out")[0] == 0
    tested = pd.read_csv("out/dif.csv")["field"].unique()
    assert list(tested) == ["UserLanguage", "gender", "campus"]
    page = (tmp_path / "out/report.html").read_text()
    assert all(f"Tested by {name}" in page for name in tested)
    assert "not tested: Status, Finished, DistributionChannel, Device, Did you like it?" in page


@pytest.mark.parametrize(
    ("faults", "earlier", "options"),
    [
        ({"shifts": (1, -1, 1)}, [], ["split"]),
        ({"shifts": (2.2,), "items": 5}, [], ["split"]),
        ({"slopes": (0.4, 2)}, [], ["drop"]),
        ({"by_age": 0.5}, [], ["drop"]),
        ({"by_age": 0.5, "shifts": (1, 1)}, [], ["split", "drop"]),
        ({"by_age": 0.6, "shifts": (1,)}, ["--split", "q8:gender"], ["drop"]),
    ],
)
@pytest.mark.slow
def test_the_advice_works_as_printed(run, tmp_path, faults, earlier, options):
    sample(8, **faults).to_csv(tmp_path / "data.csv", index=False)

    def advice_after(*repairs):
        status, _, errors = run("calibrate", "data.csv", *repairs, "--no-report", "--out", "out")
        assert status == 0, errors
        return " ".join(dif_findings(pd.read_csv("out/findings.csv"))["advice"]).replace("`", " ")

    advice = advice_after(*earlier)
    advice, replacing, replaced = advice.partition("out of the earlier")
    assert [name for name in ("split", "drop") if f"--{name}" in advice] == options
    assert bool(replacing) == bool(earlier) == ("--split" in replaced)
    assert advice_after(*(word for name in options for word in advice_in(advice, name))) == ""


def test_items_that_only_mirror_anothers_dif_are_not_blamed():
    result = ogive.calibrate(sample(8, (2.2,), items=5), dif="gender")
    table = diagnostics.dif(result, "gender")
    assert len(flagged(table)) > 1
    assert dif_findings(result.findings)["items"].item() == "q3"
