"""Unscored slots in adaptive tests: simulated, live and served."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from serving import in_process, opened, sit
from sloped_pools import item

import ogive
from ogive.io.banks.bank_file import dump_bank
from ogive.irt.bank import BankItem

ON_TRIAL = {"f0": (-1.5, 1.4), "f1": (-0.5, 0.7), "f2": (0.4, 1.0), "f3": (1.5, 1.6)}


def pool(model="rasch"):
    def one(name, step, slope):
        if model == "rasch":
            return BankItem(name, (0, 1), (step,), (0, 1))
        return item(name, model, [step], slope)

    steps = np.linspace(-2.5, 2.5, 40).tolist()
    active = [one(f"a{n}", step, 0.8 + n % 5 / 5) for n, step in enumerate(steps)]
    on_trial = [replace(one(n, *values), status="field test") for n, values in ON_TRIAL.items()]
    return ogive.Bank((*on_trial, replace(one("old", 0.0, 2.0), status="retired"), *active))


def operational(bank):
    return replace(bank, items=tuple(one for one in bank.items if one.status == "active"))


DESIGNS = [
    {"length": 6},
    {"stop_se": 0.65, "max_length": 12, "randomesque": 3},
    {"length": 5, "blueprint": {"item": {"a3": (1, 1)}}},
]


@pytest.mark.parametrize("design", DESIGNS)
def test_the_scored_test_is_as_without_slots_and_live_equals_simulated(design):
    bank = pool("2pl")
    plain = ogive.simulate(bank, examinees=15, seed=1, **design).examinees
    test = ogive.adaptive_test(bank, field_test_slots=2, **design)
    result = ogive.simulate(test, examinees=15, seed=1)
    pd.testing.assert_frame_equal(result.examinees[plain.columns], plain)
    answers = dict(list(result.responses.groupby("person")))
    for row in result.examinees.itertuples():
        sitting = test.start(seed=row.sitting_seed)
        for given in answers[row.person].itertuples():
            assert sitting.stop_reason is None
            assert sitting.next_item() == given.item
            sitting = test.resume(json.loads(json.dumps(sitting.state())))
            sitting.answer(given.score)
        assert sitting.next_item() is None
        end = test.replay(sitting.state()).result()
        assert (end.length, end.stop_reason) == (row.length, row.stop_reason)
        assert (len(end.field_test_items), end.measure) == (2, pytest.approx(row.measure))


def test_slots_are_even_over_items_and_positions_whatever_the_ability():
    result = ogive.simulate(pool(), length=8, field_test_slots=2, examinees=4000, seed=2)
    assert "old" not in set(result.responses["item"])
    slots = result.responses.query("not scored").merge(result.examinees, on="person")
    assert set(slots["item"]) == set(ON_TRIAL)
    assert set(slots["position"]) == set(range(1, 11))
    assert not slots.duplicated(["person", "item"]).any()
    for column in ("item", "position"):
        assert stats.chisquare(slots[column].value_counts()).pvalue > 0.01
        by_ability = pd.crosstab(slots[column], pd.qcut(slots["true_measure"], 4))
        assert stats.chi2_contingency(by_ability).pvalue > 0.01


@pytest.mark.parametrize("model", ["rasch", pytest.param("2pl", marks=pytest.mark.slow)])
def test_the_responses_calibrate_without_bias(model):
    bank = pool(model)
    design = {"stop_se": 0.55, "max_length": 15, "field_test_slots": 2}
    given = ogive.simulate(bank, examinees=6000, seed=3, **design).responses
    responses = given.pivot(index="person", columns="item", values="score")
    options = {"model": model} if model == "2pl" else {}
    result = ogive.calibrate(responses, anchors=operational(bank), assignment="adaptive", **options)
    items = result.items.set_index("item").loc[list(ON_TRIAL)]
    steps, slopes = np.array(list(ON_TRIAL.values())).T
    assert (abs(items["measure"] - steps) < 3 * items["se"]).all()
    assert items["se"].max() < 0.1
    if model == "2pl":
        assert (abs(items["slope"] - slopes) < 3 * items["slope_se"]).all()


def test_new_items_seen_items_and_a_cap():
    new = {"essay": (0, 4), "sum": (0, 1)}
    test = ogive.adaptive_test(pool(), length=3, field_test_slots=6, new_items=new)
    sitting = test.start(seen=["f0", "sum"], seed=0)
    while name := sitting.next_item():
        if name == "essay":
            with pytest.raises(ogive.InputError, match="0 to 4"):
                sitting.answer(5)
        sitting.skip() if name == "f1" else sitting.answer(3 if name == "essay" else 1)
    assert sorted(sitting.result().field_test_items) == ["essay", "f1", "f2", "f3"]
    assert ogive.simulate(test, examinees=5).responses["score"].isna().sum() == 10
    with pytest.raises(ogive.InputError, match="another bank, design"):
        ogive.adaptive_test(pool(), length=3, field_test_slots=6, new_items="a,b").resume(
            sitting.state()
        )

    def capped():
        return ogive.adaptive_test(pool(), length=3, field_test_slots=2, max_exposure=0.5)

    sitting = capped().start(seed=0)
    while sitting.next_item():
        sitting.answer(1)
    elsewhere = capped()
    elsewhere.resume(sitting.state())
    assert (len(sitting.answers), elsewhere.exposure.counts.sum()) == (5, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"field_test_slots": 5}, "4 field-test items cannot fill 5"),
        ({"field_test_slots": 3, "max_exposure": 0.5}, "use --field-test-slots 2"),
        ({"new_items": "x"}, "without --field-test-slots"),
        ({"field_test_slots": 1, "new_items": "OLD"}, "has old already"),
        ({"field_test_slots": 1, "new_items": {"x": 3}}, "needs .lowest, highest"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ogive.InputError, match=cause):
        ogive.adaptive_test(pool(), **options)


def test_recorded_responses_take_no_slots():
    responses = pd.DataFrame({"a0": [0, 1], "f0": [1, 0]})
    with pytest.raises(ogive.InputError, match="field-test-slots"):
        ogive.simulate(pool(), responses=responses, field_test_slots=1)


def test_a_served_class(tmp_path):
    bank, rng = pool(), np.random.default_rng(4)
    names = [*bank.names, "new1", "new2"]
    items = [{"item": name, "text": "?", "key": "0.5", "points": n} for n, name in enumerate(names)]
    settings = {"length": 5, "field_test_slots": 2, "show_results": True}
    body = {"title": "T", "bank": json.loads(dump_bank(bank)), "items": items, "settings": settings}
    with in_process(str(tmp_path / "ogive.db")) as server:
        teacher = server.teacher
        test = opened(teacher, body)
        path = f"/api/tests/{test['id']}"
        for n in range(25):
            sitting = teacher.post(f"{path}/sittings", json={"name": f"learner {n}"}).json()
            assert sit(server.anyone, sitting, rng.random(7) < 0.6)["status"] == "finished"
        answers, responses, results = (
            pd.read_csv(io.BytesIO(teacher.get(f"{path}/{kind}.csv").content))
            for kind in ("answers", "responses", "results")
        )
        assert teacher.get(f"/api/sittings/{sitting['id']}/record").status_code == 200
        home = server.anyone.post("/sign-in", data={"secret": server.secret}).text
        form = {"token": re.search(r'name="token" value="(.+?)"', home)[1]}
        assert "new1" in server.anyone.get(f"/teacher/tests/{test['id']}").text
        assert "not scored" in server.anyone.get(f"/teacher/sittings/{sitting['id']}").text
        amendment = {"action": "drop", "item": "new2"}
        assert teacher.post(f"{path}/amendments", json=amendment).is_success
        late = teacher.post(f"{path}/sittings", json={"name": "late"}).json()
        assert sit(server.anyone, late, [True] * 7)["status"] == "finished"
        assert teacher.get(f"/api/sittings/{late['id']}/record").is_success
        draft = server.anyone.post(f"/teacher/tests/{test['id']}/copy", data=form)
        assert 'name="field_test_slots"' in draft.text
        form |= {"length": 5, "field_test_slots": 3}
        saved = server.anyone.post(f"{draft.url.path}/settings", data=form)
        assert re.search(r'name="field_test_slots"[^>]*value="3"', saved.text)
        assert saved.text.count("In its field test") == 5
    on_trial = [*ON_TRIAL, "new1", "new2"]
    assert (responses[on_trial].notna().sum(axis=1) == 2).all()
    assert "old" not in responses
    without_slots = ogive.adaptive_test(bank, length=5)
    for row in results.itertuples():
        twin = without_slots.start()
        for given in answers[answers["sitting"] == row.sitting].itertuples():
            if given.item not in on_trial:
                assert twin.next_item() == given.item
                twin.answer(given.score)
        assert twin.result().measure == pytest.approx(row.measure, abs=1e-6)
