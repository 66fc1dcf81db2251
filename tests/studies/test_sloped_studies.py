"""Studies on generated banks with slopes."""

import numpy as np
import pytest
import sloped_pools as sloped

import ogive
from ogive.studies.adaptive.sloped_banks import make_sloped_bank


@pytest.mark.parametrize(("model", "steps"), [("2pl", 1), ("3pl", 1), ("gpcm", 4), ("grm", 4)])
def test_a_generated_bank_is_as_described_and_can_be_stored(model, steps, tmp_path):
    bank = make_sloped_bank(np.random.default_rng(1), 1000, model, 2)
    logs, locations = np.log(bank.model.slopes), bank.model.locations
    assert [logs.mean(), logs.std()] == pytest.approx([np.log(2), 0.3], abs=0.03)
    assert [locations.mean(), locations.std()] == pytest.approx([0, 1], abs=0.1)
    assert bank.model.guesses.mean() == pytest.approx(0.2 if model == "3pl" else 0, abs=0.006)
    assert {len(item.steps) for item in bank.items} == {steps}
    ogive.save_bank(bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json").items == bank.items


def test_the_model_and_the_slope_are_factors():
    banks = {"model": ["3pl", "2pl", "grm"], "slope": [1, 2], "items": 40}
    result = ogive.study({"replications": 2, "examinees": 500, "bank": banks})
    errors = result.conditions.pivot(index="model", columns="slope", values="rmse")
    assert (errors[2] < errors[1]).all()
    assert errors.loc[banks["model"]].diff().dropna().lt(0).all(axis=None)
    assert "lognormal, with a median of 1 or 2" in result.report()


def test_a_file_with_slopes_gives_the_error_of_its_patterns(tmp_path):
    bank = sloped.three_parameter(6)
    ogive.save_bank(bank, path := tmp_path / "bank.json")
    design = {"replications": 1, "examinees": 5000, "bank": {"file": str(path)}}
    row = ogive.study(design).conditions.iloc[0]
    assert abs(row["rmse"] - (1 - sloped.reliability(bank.items)) ** 0.5) < 3.5 * row["rmse_se"]


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({"bank": {"model": "2pl", "skills": 3}}, "model does not go with skills"),
        ({"bank": {"slope": 2, "skills": 3}}, "slope does not go with skills"),
        ({"bank": {"model": "2pl", "quality": "low"}}, "quality does not go with model"),
        ({"bank": {"model": "2pl"}, "populations": {"a": {}}}, "only to generated banks of skills"),
    ],
)
def test_entries_that_could_not_act_are_refused(design, words):
    with pytest.raises(ogive.InputError, match=words):
        ogive.study(design)
