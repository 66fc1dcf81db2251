"""A bank over several administrations, and its field-test items, on simulated responses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sloped_items import answer, make_items

import ogive
from ogive.irt.reporting_scale import ReportingScale

FIRST, SECOND = [f"q{n}" for n in range(1, 21)], [f"q{n}" for n in range(9, 27)]


def sitting(items, names, seed, persons=1500, mean=0.0, sd=1.0):
    rng = np.random.default_rng(seed)
    return answer(rng, {name: items[name] for name in names}, rng.normal(mean, sd, persons))


def by_name(bank):
    return dict(zip(bank.names, bank.items, strict=True))


@pytest.fixture(scope="module", params=["pcm", "2pl"])
def programme(request):
    items = make_items(np.random.default_rng(1), [request.param] * 26)
    first = ogive.calibrate(sitting(items, FIRST, 2), model=request.param, administration="one")
    return items, first.bank, sitting(items, SECOND, 3, mean=0.5, sd=1.4)


def test_the_bank_keeps_all_that_it_had_and_gains_the_new_items(programme, tmp_path):
    _, old, data = programme
    old = ogive.edit_bank(old, content={"q1": "a", "q9": "b"}, retire="q10").bank
    old = replace(old, reporting=ReportingScale(intercept=500, slope=100))
    result = ogive.calibrate(data, anchors=old, administration="two")
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    bank = ogive.load_bank(tmp_path / "bank.json")
    assert bank.items[:20] == old.items
    assert bank.names[20:] == tuple(SECOND[12:])
    assert bank.reporting == old.reporting
    assert bank.lineage == old.linked_lineage(result.estimation.linking_error)
    uses = by_name(bank)["q9"].uses
    assert [(use.administration, use.role) for use in uses] == [("one", "new"), ("two", "anchor")]
    assert (uses[1].responses, uses[1].raw_score) == (1500, data["q9"].sum())
    assert uses[1].drift == pytest.approx(result.link["drift"][0])
    assert not result.link["drifted"].any()
    assert np.allclose(ogive.score(data, bank).persons["measure"], result.persons["measure"])


def test_the_same_data_count_once_and_other_data_under_one_name_are_kept_apart(programme):
    items, old, data = programme
    once = ogive.calibrate(data, anchors=old).bank
    twice = ogive.calibrate(data[::-1], anchors=once, administration="again").bank
    assert [item.uses for item in twice.items] == [item.uses for item in once.items]
    assert twice.lineage.linking_error == once.lineage.linking_error
    later = ogive.calibrate(sitting(items, SECOND, 4, 300), anchors=once).bank
    assert len({use.administration for use in by_name(later)["q9"].uses}) == 3


def test_a_leaked_anchor_is_found_and_released(programme):
    items, old, _ = programme
    leaked = items | {"q12": replace(items["q12"], steps=items["q12"].steps - 1)}
    data = sitting(leaked, SECOND, 5, mean=0.5, sd=1.4)
    link = ogive.calibrate(data, anchors=old).link
    assert list(link["item"][link["drifted"]]) == ["q12"]
    result = ogive.calibrate(data, anchors=old, unanchor="q12")
    item = by_name(result.bank)["q12"]
    use = item.uses[-1]
    assert use.role == "released"
    assert use.drifted
    assert abs(use.drift + 1) < 3 * use.drift_se
    assert item.measure == pytest.approx(by_name(old)["q12"].measure + use.drift)
    assert any(note.startswith("Released") and "q12" in note for note in result.notes)


def test_a_drifted_slope_is_noticed_and_a_wider_population_is_no_drift():
    items = make_items(np.random.default_rng(1), ["2pl", "grm", "gpcm", "2pl"] * 4)
    models = {name: item.model for name, item in items.items()}
    old = ogive.calibrate(sitting(items, items, 2), model="2pl", item_models=models).bank
    flat = items | {"q2": replace(items["q2"], slope=items["q2"].slope / 2)}
    link = ogive.calibrate(sitting(flat, items, 3, mean=0.6, sd=1.6), anchors=old).link
    assert list(link["item"][link["drifted"]]) == ["q2"]
    assert abs(link["slope_ratio"][1] - 0.5) < 0.1


@pytest.mark.parametrize("stream", [False, True])
def test_a_bad_field_test_item_changes_nothing_else(programme, stream, tmp_path):
    _, old, data = programme
    data = data.assign(q26=1 - data["q26"])
    data.to_csv(tmp_path / "two.csv", index=False)
    result = ogive.calibrate(tmp_path / "two.csv", anchors=old, field_test="q25,q26", stream=stream)
    without = ogive.calibrate(data.drop(columns=["q25", "q26"]), anchors=old)
    scored = ogive.score(data, result.bank).persons
    for persons in (result.persons, scored):
        for column in ("raw_score", "max_score", "measure", "se"):
            assert np.allclose(persons[column], without.persons[column], atol=1e-5)
    pd.testing.assert_frame_equal(result.score_table, without.score_table, atol=1e-5)
    assert np.allclose(result.items["measure"], without.items["measure"], atol=1e-5)
    assert list(result.field_test["doubtful"]) == [False, True]
    assert [item.status for item in result.bank.items[-3:]] == ["active", *["field test"] * 2]
    assert result.summary["repairs"] == []
    assert not result.bank.rules.repairs
    assert ogive.score_table(result.bank, items=SECOND)["raw_score"].max() == 16


def test_items_stay_in_their_field_test_until_they_are_activated(programme):
    items, old, data = programme
    bank = ogive.calibrate(data, anchors=old, field_test="q26").bank
    small = sitting(items, SECOND, 6, 25)
    result = ogive.calibrate(small, anchors=bank)
    assert list(result.field_test["item"]) == ["q26"]
    assert by_name(result.bank)["q26"] == by_name(bank)["q26"]
    active = ogive.edit_bank(bank, activate="q26", retire="q9").bank
    assert list(ogive.score(small, active).persons["raw_score"]) == list(small.sum(axis=1))


@pytest.mark.parametrize("model", ["pcm", pytest.param("2pl", marks=pytest.mark.slow)])
def test_field_test_items_are_unbiased_on_adaptive_data(model):
    rng = np.random.default_rng(7)
    items = make_items(rng, [model] * 46)
    names, measures = list(items), rng.normal(0.3, 1.2, 4000)
    steps = np.array([item.steps[0] for item in items.values()])
    slopes = np.array([item.slope for item in items.values()])
    table = pd.DataFrame({"item": names[:40], "difficulty": steps[:40]})
    if model == "2pl":
        table = table.assign(slope=slopes[:40], scaling_constant=1)
    full, given = answer(rng, items, measures), np.zeros((4000, 46), bool)
    level, rows = np.zeros(4000), np.arange(4000)
    for turn in range(10):
        chosen = np.where(given[:, :40], np.inf, abs(level[:, None] - steps[:40])).argmin(axis=1)
        given[rows, chosen] = True
        level += (2 * full.to_numpy()[rows, chosen] - 1) / (1 + turn / 2)
    given[:, 40:] = rng.random((4000, 6)) < 1 / 3
    bank = ogive.load_bank(table)
    found = ogive.calibrate(full.where(given), anchors=bank, field_test=names[40:]).field_test
    z = [*(found["measure"] - steps[40:]) / found["se"]]
    if model == "2pl":
        z += [*(found["slope"] - slopes[40:]) / found["slope_se"]]
    assert np.abs(z).max() < 3.3
    assert abs(np.mean(z)) < 3 / np.sqrt(len(z))


def test_a_dropped_item_is_retired_and_reversals_off_the_form_are_kept(programme):
    items, _, data = programme
    first = sitting(items, FIRST, 2, 300)
    old = ogive.calibrate(first.assign(q1=1 - first["q1"]), reverse="q1").bank
    result = ogive.calibrate(data, anchors=old, drop="q9")
    assert result.bank.rules.reversed == {"q1": 1}
    assert by_name(result.bank)["q9"].status == "retired"
    assert np.allclose(ogive.score(data, result.bank).persons["measure"], result.persons["measure"])
    assert not ogive.edit_bank(result.bank, activate="q9").bank.rules.repairs.dropped


def test_a_missing_code_of_one_form_never_hides_another_form_s_scores():
    items = make_items(np.random.default_rng(1), ["pcm"] * 8 + ["gpcm"] * 2)
    old = ogive.calibrate(sitting(items, items, 2, 300), items="q*").bank
    data = sitting(items, list(items)[:8], 3, 300)
    data.iloc[:5, 0], data.iloc[:5, 1] = 3, 9
    assert ogive.calibrate(data, anchors=old, missing="3,9").bank.rules.coding.missing == ("9",)


def test_the_rule_for_blanks_is_the_bank_s(programme):
    items, _, data = programme
    first = sitting(items, FIRST, 2, 300).replace({0: "B", 1: "A"})
    old = ogive.calibrate(first, key=dict.fromkeys(FIRST, "A"), omitted="missing").bank
    data = data.replace({0: "B", 1: "A"})
    data.iloc[:40, 3] = None
    result = ogive.calibrate(data, key=dict.fromkeys(SECOND, "A"), anchors=old)
    assert result.items["responses"][3] == 1460
    assert result.bank.rules.blanks == old.rules.blanks


def test_merging_joins_branches_and_settles_no_clash_unasked(programme):
    items, old, data = programme
    one = ogive.calibrate(data.iloc[:, :15], anchors=old, administration="spring").bank
    names = [*FIRST[:12], "q26"]
    two = ogive.calibrate(sitting(items, names, 8), anchors=old, administration="autumn").bank
    merged = ogive.merge_banks([one, two])
    assert len(merged.bank.items) == 24
    assert merged.bank.lineage.scale == old.fingerprint
    assert merged.contents.set_index("item").loc["q9", "responses"] == 4500
    moved = replace(two.items[0], steps=(3.0,))
    reversing = replace(two.rules, reversed={"q1": 1})
    for other, words in [
        (replace(two, items=(moved, *two.items[1:])), "values of q1"),
        (ogive.edit_bank(two, retire="q1").bank, "status of q1"),
        (replace(two, rules=reversing), "scoring of q1"),
    ]:
        with pytest.raises(ogive.InputError, match=words) as stop:
            ogive.merge_banks([one, other])
        for fix, winner in zip(stop.value.fixes, (one, other), strict=True):
            bank = ogive.merge_banks([one, other], **fix).bank
            assert bank.items[0] == winner.items[0]
            assert bank.rules.reversed == winner.rules.reversed


def test_banks_on_other_scales_are_not_merged(programme):
    _, old, data = programme
    with pytest.raises(ogive.InputError, match="ogive equate"):
        ogive.merge_banks([old, ogive.calibrate(data).bank], same_scale=True, prefer="last")
    table = pd.DataFrame({"item": ["x"], "difficulty": [0.4]})
    with pytest.raises(ogive.InputError, match="which scale") as stop:
        ogive.merge_banks([old, table])
    assert ogive.merge_banks([old, table], **stop.value.fixes[0]).bank.names[-1] == "x"


def test_plain_tables_carry_status_and_properties_but_no_key(programme, tmp_path):
    _, old, _ = programme
    content = pd.DataFrame({"item": ["q1", "q2"], "weight": [2, 3], "key": ["A", "B"]})
    bank = ogive.edit_bank(old, content=content, retire="q2", field_test="q3").bank
    assert bank.items[0].properties == {"weight": "2"}
    ogive.save(ogive.export_bank(bank), tmp_path)
    back = ogive.load_bank(tmp_path / "items.csv")
    assert [(i.status, i.properties) for i in back.items] == [
        (i.status, i.properties) for i in bank.items
    ]
    with pytest.raises(ogive.InputError, match="two statuses"):
        ogive.edit_bank(bank, retire="q1", activate="q1")


def test_a_booklet_s_label_may_mean_other_items_on_another_form():
    items = make_items(np.random.default_rng(1), ["pcm"] * 26)

    def in_booklets(names, seed):
        frame = sitting(items, names, seed, 200).replace({0: "B", 1: "A"})
        frame.iloc[:100, -3:], frame.iloc[100:, :3], frame.iloc[:10, 4] = None, None, None
        return frame.assign(booklet=np.repeat(["red", "blue"], 100))

    first, key = in_booklets(FIRST, 2), dict.fromkeys(FIRST, "A")
    old = ogive.calibrate(first, key=key)
    new = ogive.calibrate(in_booklets(SECOND, 3), key=dict.fromkeys(SECOND, "A"), anchors=old.bank)
    again = ogive.score(first, new.bank, key=key).persons
    assert np.allclose(again[["max_score", "measure"]], old.persons[["max_score", "measure"]])
