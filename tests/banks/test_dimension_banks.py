"""Banks of dimensions: against their calibration, ordinary banks, and known truth."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import assert_close, make_steps, respond

import ogive
from ogive import InputError
from ogive.studies.reliability.fixed_forms import RawScoreForms

MEMBERS = {"Calm": ["a1", "a2", "a3", "a4"], "drive": [f"b{n}" for n in range(1, 9)]}
ITEMS = [item for items in MEMBERS.values() for item in items]


def simulated(persons=400, seed=3):
    rng = np.random.default_rng(seed)
    sex, age = np.arange(persons) % 2, rng.normal(40, 5, persons).round()
    truth = rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1.5]], persons)
    truth += np.outer(sex, [0.6, -0.2]) + np.outer(age - 40, [0.05, 0.1])
    scores = [
        respond(rng, measures, make_steps(rng, (2,) * len(items), 0.6))
        for measures, items in zip(truth.T, MEMBERS.values(), strict=True)
    ]
    data = pd.DataFrame(np.hstack(scores).astype(float), columns=ITEMS)
    data.loc[:4, MEMBERS["Calm"]] = np.nan
    data.loc[5, ITEMS] = np.nan
    return data.assign(a2=2 - data["a2"], sex=np.array(["f", "m"])[sex], age=age)


DATA = simulated()


def calibrated(**options):
    return ogive.calibrate(DATA, items=ITEMS, reverse="a2", dimensions=MEMBERS, **options)


@pytest.fixture(scope="module")
def plain():
    return calibrated()


@pytest.fixture(scope="module")
def saved(plain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    ogive.save(plain, folder, diagnostics=False)
    return folder / "bank.json"


@pytest.mark.parametrize(
    "options",
    [
        {"scale_mean": 50, "scale_unit": 10, "collapse": "b1:1=2", "drop": "b8"},
        {"model": "grm", "group": "sex"},
        {"group": "sex", "regress": "age", "testlet": "b1,b2"},
    ],
)
def test_scoring_the_calibrations_data_gives_its_persons(tmp_path, options):
    result = calibrated(plausible_values=2, seed=4, **options)
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == result.bank
    persons = ogive.score(DATA, tmp_path / "bank.json", plausible_values=2, seed=4).persons
    columns = result.persons.filter(regex="^(measure|se|pv.|raw_score|responses)_").columns
    assert len(columns) == 12
    pd.testing.assert_frame_equal(persons[columns], result.persons[columns], atol=1e-3)
    wanted = ["dimension unanswered"] * 5 + ["no responses", "measured"]
    assert persons["status"][:7].tolist() == wanted
    gains = ogive.reliability(DATA, bank=result.bank, replications=4).dimensions
    assert_close(gains["joint"][:2], result.reliability["value"], 1e-4)
    assert (gains["equivalent_items"] > gains["items"]).all()


def test_persons_with_unknown_fields_get_the_wider_priors():
    bank = calibrated(group="sex", regress="age").bank
    mixed = DATA.assign(
        age=DATA["age"].mask(DATA.index % 3 > 0), sex=DATA["sex"].mask(DATA.index % 3 > 1)
    )
    found = ogive.score(mixed, bank).persons["measure_Calm"]
    for rest, lacking in enumerate(([], ["age"], ["age", "sex"])):
        alike = ogive.score(DATA.drop(columns=lacking), bank).persons["measure_Calm"]
        assert_close(found[6 + rest :: 3], alike[6 + rest :: 3], 1e-4)


def test_uncorrelated_dimensions_score_as_ordinary_banks(plain, saved):
    apart = replace(plain.bank, correlations=((1, 0), (0, 1)))
    joint = ogive.score(DATA, apart).persons[6:]
    alone = ogive.score(DATA, f"{saved}#calm", estimator="eap").persons[6:]
    assert_close(joint[["measure_Calm", "se_Calm"]], alone[["measure", "se"]], 1e-4)
    assert ogive.load_bank(f"{saved}#drive").rules.reversed == {}


def test_generated_data_give_the_correlation_back(plain):
    made = ogive.generate(plain.bank, 4000, seed=1)
    wanted = plain.bank.correlations[0][1]
    assert made.truth["measure_Calm"].corr(made.truth["measure_drive"]) == pytest.approx(
        wanted, abs=0.025
    )
    again = ogive.calibrate(made.responses, dimensions=MEMBERS, anchors=plain.bank)
    assert set(again.items["status"]) == {"anchored"}
    assert abs(again.correlations.iloc[0, 1] - wanted) < 3 * again.dimensions["correlation_se"][1]
    assert_close(again.populations["mean"], plain.bank.means, 0.06)


def test_generating_takes_true_measures_and_a_pattern(plain):
    truth = pd.DataFrame(
        {"person": ["x", "y"], "measure_Calm": [-20, 20], "measure_drive": [20, -20]}
    )
    made = ogive.generate(plain.bank, truth, seed=1).responses
    assert made[["a1", "a2", "b1"]].to_numpy().tolist() == [[0, 2, 2], [2, 0, 0]]
    alike = ogive.generate(plain.bank, like=DATA, seed=1).responses
    assert alike[ITEMS].isna().equals(DATA[ITEMS].isna())
    with pytest.raises(InputError, match="measure_drive"):
        ogive.generate(plain.bank, truth.drop(columns="measure_drive"))


def test_anchors_of_two_scales_cannot_share_a_dimension(saved):
    moved = {"Calm": ITEMS[:5], "drive": ITEMS[5:]}
    with pytest.raises(InputError, match="Release b1 with"):
        ogive.calibrate(DATA, items=ITEMS, dimensions=moved, anchors=saved)
    found = ogive.calibrate(DATA, items=ITEMS, dimensions=moved, anchors=saved, unanchor="b1")
    assert (found.items["status"] == "anchored").sum() == 11


@pytest.mark.parametrize(
    "verb",
    [
        ogive.adaptive_test,
        ogive.show_bank,
        lambda bank: ogive.simulate(bank, length=3),
        lambda bank: ogive.assemble(bank, length=3),
        lambda bank: ogive.equate(bank, bank),
        lambda bank: ogive.change(*[DATA.rename_axis("id").reset_index()] * 2, bank),
        lambda bank: ogive.score(DATA, bank, estimator="wle"),
        lambda bank: ogive.calibrate(DATA, items=ITEMS[4:], anchors=bank),
    ],
)
def test_other_verbs_ask_for_one_dimension_and_take_it(saved, verb):
    with pytest.raises(InputError, match=r"bank of dimensions: Calm.*bank\.json#Calm"):
        verb(saved)
    verb(f"{saved}#drive")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(correlations=[[1, 1.2], [1.2, 1]]), "positive definite"),
        (lambda file: file.update(correlations=[[1]]), "2 by 2"),
        (lambda file: file["dimensions"]["drive"]["items"].append("a1"), "a1 must be one item"),
    ],
)
def test_a_damaged_file_is_refused(saved, tmp_path, damage, message):
    damage(file := json.loads(saved.read_text()))
    (tmp_path / "bank.json").write_text(json.dumps(file))
    with pytest.raises(InputError, match=message):
        ogive.load_bank(tmp_path / "bank.json")


def test_reliabilities_are_the_squared_correlations_with_the_truth(plain, saved):
    made = ogive.generate(plain.bank, 20_000, seed=2)
    study = ogive.reliability(made.responses, bank=saved)
    joint = ogive.score(made.responses, saved).persons
    for name, rows in study.dimensions.groupby("dimension"):
        truth, scale = made.truth[f"measure_{name}"], plain.bank.dimension(name)
        alone = ogive.score(made.responses, scale, estimator="eap").persons["measure"]
        assert_close(rows["alone"], [truth.corr(alone) ** 2] * 2, 0.012)
        assert_close(rows["joint"], [truth.corr(joint[f"measure_{name}"]) ** 2] * 2, 0.012)
    assert "Equivalent items" in study.report()


def test_a_scale_of_the_equivalent_length_is_as_reliable_alone(plain):
    row = ogive.reliability(plain.bank).dimensions.iloc[0]
    forms = RawScoreForms(plain.bank.dimension("Calm"), 4)
    exact = [forms.of_copies([0, 1, 2, 3], copies) for copies in (1, 2, 3)]
    assert row["alone"] == pytest.approx(exact[0], abs=0.005)
    odds = np.interp(row["equivalent_items"], [4, 8, 12], [r / (1 - r) for r in exact])
    assert odds / (1 + odds) == pytest.approx(row["joint"], abs=0.01)
    far = ogive.reliability(plain.bank, target=forms.of_copies([0, 1, 2, 3], 10)).dimensions
    assert far["items_for_target"][0] == pytest.approx(40, abs=1)
