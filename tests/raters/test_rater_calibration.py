"""`calibrate` with facets, and `score` on its bank."""

import pickle

import numpy as np
import pandas as pd
import pytest
from rated_essays import CRITERIA, SEVERITIES, essays, example
from support import assert_close, load_json, reference

import ogive
from ogive.core.columns.raters import TABLES

WIDE = essays(1)
LONG = WIDE.melt(["person", "rater"], var_name="criterion", value_name="score")
WORDS = ["poor", "weak", "fair", "good", "superb"]


def calibrate(data=WIDE, **options):
    return ogive.calibrate(data, **{"facets": "rater"} | options)


def severities(result):
    return result.facets.query("facet == 'rater'").set_index("element")["measure"]


def stop(work, *arguments, match, **options):
    with pytest.raises(ogive.InputError, match=match) as caught:
        work(*arguments, **options)
    return caught.value.fixes


@pytest.fixture(scope="module")
def usual():
    return calibrate(cuts=0)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rating_scale", {}),
        ("partial_credit", {"model": "pcm"}),
        ("interaction", {"thresholds": "item", "interactions": "item:rater"}),
    ],
)
def test_the_fits_match_tam(name, options):
    tam = load_json(reference("raters/writing.mml.json"))[name]
    result = calibrate(reference("raters/writing.csv"), origin="persons", **options)
    expected = [*tam["terms"]["rater"].values(), *tam["terms"]["item"].values()]
    assert_close(result.facets["measure"], expected, 0.002)
    assert_close(result.summary["deviance"], tam["deviance"], 0.02)
    assert_close(result.summary["population_variance"], tam["population_variance"], 0.002)
    assert_close(result.persons["eap"][:20], tam["first_persons"]["eap"], 0.002)


def test_long_and_words_equal_wide(usual):
    in_words = WIDE.assign(**{n: np.array(WORDS)[WIDE[n] - 1] for n in CRITERIA})
    for result in (
        calibrate(LONG.assign(max_score=5, essays_marked=LONG["person"] % 7)),
        calibrate(LONG, facets="Rater,criterion"),
        calibrate(LONG.set_axis(["a", "rater", "b", "c"], axis=1), long="a,b,c"),
        calibrate(in_words, order=",".join(WORDS)),
        calibrate(WIDE.assign(rater=WIDE["rater"].str[1:].astype(int))),
    ):
        assert_close(result.facets["measure"], usual.facets["measure"], 1e-6)
        assert_close(result.persons["measure"], usual.persons["measure"], 1e-6)


def test_ratings_without_a_criterion():
    holistic = calibrate(LONG.rename(columns={"criterion": "task"}), facets="rater,task")
    assert_close(severities(holistic), severities(calibrate()), 1e-6)
    single = WIDE[["person", "rater", "style"]].rename(columns={"style": "score"})
    assert calibrate(single).summary["responses"] == len(WIDE)


def test_repeated_ratings_stop_and_each_fix_works():
    twice = pd.concat([WIDE.assign(task=1), essays(2).assign(task=2, rater=WIDE["rater"])])
    fixes = stop(calibrate, twice, match="more than once")
    sizes = [calibrate(twice, **fix).summary["responses"] for fix in fixes]
    assert (fixes[0], sizes) == ({"facets": "rater,task"}, [2400, 1200, 1200, 2400])
    long = pd.concat([LONG.assign(score=3), LONG])
    assert_close(severities(calibrate(long, repeats="last")), severities(calibrate()), 1e-6)


@pytest.mark.parametrize("data", [WIDE, LONG])
def test_a_file_with_raters_is_pointed_to_facets(data):
    assert stop(ogive.calibrate, data, match="severity")[0] == {"facets": "rater"}


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (pd.DataFrame({"id": [1, 2], "rater1_score": 1, "rater2_score": 2}), {}, "side by side"),
        (WIDE.assign(rater=WIDE["rater"].mask(WIDE.index == 3)), {}, "rater is blank"),
        (WIDE.assign(person=WIDE["person"].mask(WIDE.index % 2 == 1)), {}, "person is blank"),
        (WIDE.replace({"R2": "#REF!"}), {}, "or an error"),
        (WIDE, {"plausible_values": 2}, "plausible.values.* does not apply"),
        (WIDE, {"history": True}, "history.* does not apply"),
        (WIDE, {"model": "2pl"}, "rsm, pcm"),
        (WIDE, {"bias": "rater:day"}, "day"),
        (WIDE, {"facets": None, "time": "day"}, "time.* does not apply"),
    ],
)
def test_what_cannot_be_used_is_named(data, options, cause):
    stop(calibrate, data, match=cause, **options)


def test_a_misspelt_rater_is_named():
    assert (
        "'R3.'" in calibrate(WIDE.assign(rater=WIDE["rater"].mask(WIDE.index == 0, "R3."))).notes[0]
    )


def test_frequencies_equal_copies():
    counts = 1 + WIDE["person"] % 2
    copies = pd.concat([WIDE, WIDE[counts == 2].assign(person=lambda rows: rows["person"] + 999)])
    counted = calibrate(WIDE.assign(n=counts), frequencies="n")
    for column in ("measure", "se"):
        assert_close(counted.facets[column], calibrate(copies).facets[column], 1e-4)


def test_anchors_move_the_scale(usual):
    table = pd.DataFrame({"facet": "rater", "element": ["R1", "R2"], "measure": [60.0, 70.0]})
    units = {"scale_mean": 50, "scale_unit": 10}
    assert_close(severities(calibrate(anchors=table, **units))[:2], [60, 70], 1e-9)
    moved = severities(calibrate(anchors=table.assign(group="old"), **units))
    assert_close(moved - 65, 10 * (severities(usual) - severities(usual)[:2].mean()), 1e-4)
    assert_close(severities(calibrate(anchors=usual.facets)), severities(usual), 1e-9)


def test_the_chi_square_of_two_raters_is_that_of_their_difference():
    result = calibrate(essays(3, severities=np.array([-0.1, 0.1])))
    first = result.facets.iloc[0]
    assert_close(result.separation["chi_square"][1], (first["measure"] / first["se"]) ** 2, 1e-6)


def test_unadjusted_levels_follow_the_raw_score(usual):
    persons = usual.persons
    assert (persons.groupby("raw_score")["unadjusted_measure"].agg(np.ptp) < 1e-6).all()
    changed = usual.changed
    assert len(changed)
    raised = changed["level"] > changed["unadjusted_level"]
    assert (raised == (changed["rater_severity"] > 0)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": "map", "reverse": "style", "scale_unit": 10},
        {"method": "jmle"},
        {"thresholds": "rater,item"},
        {"interactions": "rater:item"},
    ],
)
def test_scoring_the_same_data_equals_the_calibration(tmp_path, options):
    data = essays(4).astype({"style": float})
    data.loc[::9, "style"] = np.nan
    data.loc[0] = [1, "R9", 5, 5, 1 if "reverse" in options else 5, 5]
    if "reverse" in options:
        data.loc[1:, "style"] = 6 - data["style"]
    result = calibrate(data, **options)
    ogive.save_bank(result.bank, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == result.bank
    long = data.melt(["person", "rater"], var_name="trait", value_name="rating")
    for ratings in (data, long):
        scored = ogive.score(ratings, tmp_path / "bank.json").persons
        pd.testing.assert_frame_equal(scored, result.persons, atol=1e-6)


def test_an_unknown_rater_stops_and_each_fix_works(usual):
    new = essays(5).replace({"R1": "R7"})
    omit, average = stop(ogive.score, new, usual.bank, match="lacks rater R7")
    omitted = ogive.score(new, usual.bank, **omit).persons.set_index("person")
    without = ogive.score(new[new["rater"] != "R7"], usual.bank).persons.set_index("person")
    assert_close(omitted["measure"], without["measure"][omitted.index], 1e-9)
    marked = ogive.score(new, usual.bank, **average).persons["unknown_ratings"]
    assert marked.sum() == 4 * (new["rater"] == "R7").sum()
    linked = calibrate(new, anchors=usual.bank)
    assert_close(severities(linked)["R7"], SEVERITIES[0], 0.4)
    assert len(linked.bank.facets["rater"].measures) == 7
    assert_close(ogive.score(new, linked.bank).persons["measure"], linked.persons["measure"], 1e-6)
    stop(ogive.score, WIDE.assign(style=7), usual.bank, match="7")


def test_an_unknown_criterion_is_named(usual):
    assert "voice" in ogive.score(LONG.replace({"style": "voice"}), usual.bank).notes[0]


def test_other_verbs_refuse_the_bank(usual):
    for work in (
        lambda: ogive.generate(usual.bank, 5),
        lambda: ogive.simulate(usual.bank),
        lambda: ogive.change(WIDE, WIDE, usual.bank),
        lambda: ogive.equate(usual.bank, usual.bank),
        lambda: ogive.calibrate(WIDE, anchors=usual.bank),
    ):
        stop(work, match="a bank of raters")


def test_the_command_writes_declared_tables(run, tmp_path):
    ogive.copy_examples("example")
    file = "example/simulated-essays.csv"
    pd.testing.assert_frame_equal(pd.read_csv(file), example())
    options = [
        "--facets",
        "rater",
        "--cuts",
        "0",
        "--interactions",
        "rater:item",
        "--method",
        "jmle",
        "--out",
        "o",
    ]
    status, printed, _ = run("calibrate", file, *options)
    assert (status, "JMLE stretches" in printed) == (0, True)
    for table in TABLES:
        declared = {column.name for column in table.expanded(estimator=["wle", "mle", "eap"])}
        assert set(pd.read_csv(tmp_path / "o" / table.file)) <= declared


def test_a_result_can_be_pickled(usual):
    assert str(pickle.loads(pickle.dumps(usual))) == str(usual)


@pytest.mark.slow
def test_intervals_for_severities_cover():
    raters = [calibrate(essays(seed)).facets[:6] for seed in range(200)]
    share = np.mean([abs(r["measure"] - SEVERITIES) < 1.96 * r["se"] for r in raters])
    assert 0.93 <= share <= 0.97
