"""Other programs' banks with slopes are read with their curves, and written for them."""

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import ORACLES, assert_close, reference, simulate

import ogive
from ogive import InputError
from ogive.core.advice import Wording, option, speaking
from ogive.irt.bank import Population

MIRT = ORACLES / "mirt_bank"
NODES = np.linspace(-3, 3, 5)
GRADED = "item,a,b1,b2,b3 / q1,2,-1,0,1 / q2,1.5,-0.5,0.5,2"
SETTLED = {"scaling_constant": 1, "bank_model": "grm", "lowest_code": 0}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text, name="t.csv"):
    """A file whose lines are given between slashes."""
    Path(name).write_text(text.replace(" / ", "\n") + "\n", "utf-8")
    return name


def curves(bank, nodes=NODES):
    """By item, (categories, nodes)."""
    chances = bank.model.chances(np.arange(len(bank.items))[:, None], nodes)
    return [chances[: len(item.categories), i] for i, item in enumerate(bank.items)]


def assert_curves(bank, expected, tolerance=1e-9):
    assert_close(np.vstack(curves(bank)), np.vstack(expected), tolerance)


def graded(slope, intercepts, guess=0.0):
    """Right/wrong items too."""
    above = [guess + (1 - guess) * expit(slope * NODES + d) for d in intercepts]
    return -np.diff([np.ones(len(NODES)), *above, np.zeros(len(NODES))], axis=0)


def partial_credit(slope, steps):
    weights = np.exp(np.cumsum([0 * NODES, *(slope * (NODES - b) for b in steps)], axis=0))
    return weights / weights.sum(axis=0)


def stop(source, **options):
    with pytest.raises(InputError) as caught:
        ogive.load_bank(source, **options)
    return caught.value


# mirt


@pytest.mark.parametrize("name", ["intercepts", "whole", "difficulties"])
def test_a_mixed_test_has_the_curves_and_scores_of_mirt(name):
    bank = ogive.load_bank(MIRT / f"{name}.csv", lowest_code=0)
    assert bank.item_models == ("2pl", "2pl", "3pl", "grm", "grm", "gpcm", "gpcm")
    assert_curves(bank, [pd.read_csv(MIRT / "curves.csv", index_col=0).to_numpy().T])
    assert bank.population == (Population(0, 1) if name == "whole" else None)
    persons = pd.read_csv(MIRT / "persons.csv")
    scores = ogive.score(persons.drop(columns="eap"), bank, estimator="eap").persons
    assert_close(scores["measure"], persons["eap"], 1e-4)


@pytest.mark.parametrize("form", ["", ".irtpars"])
@pytest.mark.parametrize(
    "fit", ["lsat7.2pl", "fims.2pl", "sat12.3pl", "timss.gpcm", "neuroticism.grm"]
)
def test_the_reference_tables_of_mirt(fit, form):
    model = fit.partition(".")[2]
    options = {"lowest_code": 0} if model in ("grm", "gpcm") else {}
    if options and form:
        options |= {"scaling_constant": 1, "bank_model": model}
    bank = ogive.load_bank(reference(f"slopes/mirt_tables/{fit}{form}.csv"), **options)
    expected = []
    for _, row in pd.read_csv(reference(f"slopes/mirt_tables/{fit}.csv"), index_col=0).iterrows():
        intercepts = row.filter(regex=r"^d\d*$").dropna().sort_index().to_numpy()
        if model == "gpcm":
            weights = np.exp(np.outer(range(len(intercepts)), row.a1 * NODES) + intercepts[:, None])
            expected.append(weights / weights.sum(axis=0))
        else:
            expected.append(graded(row.a1, intercepts, row.get("g", 0)))
    assert_curves(bank, expected)


def test_the_whole_of_coef_has_a_population():
    whole = reference("slopes/mirt_tables/neuroticism.grm.whole.csv")
    bank = ogive.load_bank(whole, lowest_code=1)
    assert (
        bank.items == ogive.load_bank(whole.with_name("neuroticism.grm.csv"), lowest_code=1).items
    )
    assert bank.items[0].codes == (1, 6)
    rasch = ogive.load_bank(table(",Items.A1,Items.D,Means,G / q1,1,0.7,0.2,2.5 / q2,1,-1,0.2,2.5"))
    assert rasch.is_rasch
    assert (rasch.items[0].steps, rasch.population) == ((-0.7,), Population(0.2, 2.5))


def test_a_flat_item_may_lie_far_out():
    bank = ogive.load_bank(table("item,a,b / q1,0.02,70"), scaling_constant=1)
    assert_curves(bank, [graded(0.02, [-1.4])])


# flexMIRT, BILOG-MG and PARSCALE


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_a_bank_of_flexmirt_gives_its_likelihood(model):
    bank = ogive.load_bank(reference(f"slopes/flexmirt/{model}-prm.txt"))
    assert (set(bank.item_models), bank.population) == ({model}, Population(0, 1))
    answers = np.loadtxt(reference("slopes/flexmirt/g341-19.dat"))
    nodes = np.linspace(-6, 6, 49)
    wrong, right = np.log(curves(bank, nodes)).transpose(1, 0, 2)
    prior = np.exp(-(nodes**2) / 2)
    chances = np.exp(answers @ right + (1 - answers) @ wrong) @ prior / prior.sum()
    printed = reference(f"slopes/flexmirt/{model}-irt.txt").read_text()
    assert_close(
        -2 * np.log(chances).sum(), float(re.search(r"-2loglikelihood: +(\S+)", printed)[1]), 0.02
    )


def test_flexmirt_and_parscale_on_one_test():
    source = reference("slopes/flexmirt/mixed-prm.txt")
    flexmirt = ogive.load_bank(source, lowest_code=0)
    expected = []
    for line in source.read_text().splitlines()[:-1]:
        form, _, *values, slope = map(float, line.split()[4:])
        guess = expit(values.pop(0)) if form == 1 else 0
        expected.append(graded(slope, values, guess))
    assert_curves(flexmirt, expected)

    source = reference("slopes/parscale/mixed.PAR")
    assert stop(source).fixes[0] == {"scaling_constant": 1, "lowest_code": 0}
    parscale = ogive.load_bank(source, scaling_constant=1, lowest_code=0)
    assert parscale.item_models == flexmirt.item_models
    thresholds = 0.51702 - np.array([0.87801, 0.29800, -0.32512, -0.85089])
    assert_close(curves(parscale)[52], graded(1.15715, -1.15715 * thresholds), 1e-9)
    # Two programs' estimates from the same data. A wrong sign or D would be off by over 0.1.
    assert_curves(parscale, curves(flexmirt), 0.05)


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_a_bank_of_bilog(model):
    source = reference(f"slopes/bilog/{model}.PAR")
    assert stop(source).fixes == ({"scaling_constant": 1}, {"scaling_constant": 1.7})
    rows = [line.split() for line in source.read_text().splitlines()[4:]]
    bank = ogive.load_bank(source, scaling_constant=1.7)
    assert bank.names == tuple(row[0] for row in rows)
    expected = [graded(1.7 * float(r[4]), [1.7 * float(r[2])], float(r[10])) for r in rows]
    assert_curves(bank, expected)
    # One item is so flat that its difficulty is beyond what a table of Rasch items may have.
    assert_curves(ogive.load_bank(ogive.export_bank(bank).tables()["items"]), expected)


def fixed(*numbers):
    return "".join(f"{number:10.5f}" for number in numbers)


def bilog_line(name, subtest, slope, threshold):
    return f"{name:8}{subtest:8}" + fixed(-slope * threshold, 0, slope, 0, threshold, *[0] * 7)


def test_a_subtest_of_bilog_is_chosen_by_name():
    lines = [bilog_line("R 1", "READ", 0.5, -120), bilog_line("M1", "MATH", 2, 1)]
    name = table(" / ".join(["A title", "", "   2   2", "   1   1", *lines]), "two.PAR")
    assert "two.PAR#READ" in str(stop(name))
    assert_curves(ogive.load_bank(f"{name}#MATH", scaling_constant=1), [graded(2, [-2])])
    cut = table(" / ".join(["A title", "", "   1   2", "   2", lines[1]]), "cut.PAR")
    assert "says 2 items, but it holds 1" in str(stop(cut, scaling_constant=1))


def parscale(code, categories, errors):
    items = [f"BLOCK       3000{n}" + fixed(n, 0.1, n - 1, 0.1, 0, 0) for n in (1, 2)]
    head = ["A title", "", f"TEST        1    2{code:5}    0    1", "    2", "GROUP 01"]
    return table(" / ".join([*head, *items, fixed(*categories), fixed(*errors)]), "block.PAR")


def test_the_items_of_a_parscale_block_share_its_categories():
    name = parscale(7, [0, -0.5, 0.5], [0, 0.1, 0.1])
    assert {fix["bank_model"] for fix in stop(name).fixes} == {"gpcm"}
    bank = ogive.load_bank(name, scaling_constant=1.7, bank_model="gpcm", lowest_code=1)
    assert_curves(bank, [partial_credit(1.7, [0.5, -0.5]), partial_credit(3.4, [1.5, 0.5])])
    assert "normal ogives" in str(stop(parscale(1, [0.5, -0.5, 0], [0.1, 0.1, 0])))


def test_a_group_of_flexmirt_is_chosen_by_number():
    lines = "1 v1 1 1 2 2 0.5 2 / 0 A 1 1 0 0 1 / 1 v1 2 1 2 2 -1 2 / 0 B 2 1 0 0.4 1.5"
    name = table(lines, "groups-prm.txt")
    assert "groups-prm.txt#1" in str(stop(name))
    bank = ogive.load_bank(f"{name}#2")
    assert (bank.items[0].steps, bank.population) == ((0.5,), Population(0.4, 1.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("flexMIRT(R) Engine Version 3.51 / 3PL Items", "-prm.txt file"),
        ("1 v1 1 2 2 2 0.5 1.2 0.4", "Multidimensional"),
        ("1 v1 1 1 3 3 0 1 0 1.2 0 0.3 0.1", "nominal"),
        ("1 v1 1 1 2 4 0.5 0.1 1.2", "line 1 is not a whole"),
        ("1 v1 1 1 2 2 0.5 1.2 / 1 v2 1 1 2 2 nan 1.2", "line 2 has 'nan'"),
    ],
)
def test_what_flexmirt_has_and_ogive_has_not(text, cause):
    assert cause in str(stop(table(text, "x-prm.txt")))


# Plain tables


@pytest.mark.parametrize(
    "text",
    [
        "item,slope,difficulty,guess / q1,1.2,-1,0.2 / q2,0.5,2,",
        "Item;A;B;C;a_se;key / q1;1,2;-1;0,2;0,1;B / q2;0,5;2;0;0,1;C",
        ",a,b,c,d / q1,1.2,-1,0.2,1 / q2,0.5,2,0,1",
        ",Gussng,Dffclt,Dscrmn / q1,0.2,-1,1.2 / q2,0,2,0.5",
        "item,step,difficulty,slope,guess / q1,1,-1,1.2,0.2 / q2,1,2,0.5,0",
    ],
)
def test_right_or_wrong_items_need_their_constant(text):
    assert stop(table(text)).fixes == ({"scaling_constant": 1}, {"scaling_constant": 1.7})
    bank = ogive.load_bank(table(text), scaling_constant=1.7)
    assert_curves(bank, [graded(1.7 * 1.2, [1.7 * 1.2], 0.2), graded(0.85, [-1.7])])


@pytest.mark.parametrize(
    ("text", "model", "asked"),
    [
        ("item,a,b1,b2 / q1,2,-1,0.5", "grm", {"scaling_constant", "bank_model", "lowest_code"}),
        ("item,a,b1,b2 / q1,2,-1,0.5", "gpcm", {"scaling_constant", "bank_model", "lowest_code"}),
        (
            "item_id,item_model,a,cb1,cb2,NCAT / q1,GR,2,-1,0.5,3",
            "grm",
            {"scaling_constant", "lowest_code"},
        ),
        (",alphaj,betaj1,betaj2 / q1,2,-1,0.5", "grm", {"scaling_constant", "lowest_code"}),
        (",alphaj,deltaj1,deltaj2 / q1,2,-1,0.5", "gpcm", {"scaling_constant", "lowest_code"}),
        (
            "item,alpha,beta,tau.Cat1,tau.Cat2,codes / q1,2,-0.25,-0.75,0.75,1..3",
            "gpcm",
            {"scaling_constant", "bank_model"},
        ),
        (
            "item,step,difficulty,slope,scaling_constant / q1,2,-1,2,1 / q1,3,0.5,2,1",
            "gpcm",
            {"bank_model"},
        ),
    ],
)
def test_ratings_are_asked_only_what_they_do_not_show(text, model, asked):
    assert set(stop(table(text)).fixes[0]) == asked
    answers = {"scaling_constant": 1, "bank_model": model, "lowest_code": 1}
    bank = ogive.load_bank(table(text), **{name: answers[name] for name in asked})
    assert bank.items[0].categories == (1, 2, 3)
    assert_curves(bank, [graded(2, [2, -1]) if model == "grm" else partial_credit(2, [-1, 0.5])])


def test_every_answer_can_be_pasted(run):
    error = stop(table(GRADED))
    banks = {ogive.load_bank("t.csv", **fix).items for fix in error.fixes}
    assert len(banks) == 8
    status, _, message = run("bank", "export", "t.csv")
    first = {}
    for flag, value in re.findall(r"(--[a-z-]+) (\S+)", message):
        first.setdefault(flag, value)
    assert status == 2
    assert run("bank", "export", "t.csv", *chain(*first.items()))[0] == 0
    assert ogive.load_bank("t-bank/bank.json") == ogive.load_bank("t.csv", **SETTLED)


def test_where_no_option_is_offered_columns_answer():
    class Upload(Wording):
        def offers(self, name):
            return False

    with speaking(Upload()):
        columns = re.findall(r"Add a column named (\w+): (\w+)", str(stop(table(GRADED))))
    answered = pd.read_csv("t.csv").assign(**dict(columns))
    assert ogive.load_bank(answered) == ogive.load_bank("t.csv", **SETTLED)


def test_units_change_only_the_report_of_a_table_with_slopes():
    bank = ogive.load_bank(table(GRADED), scale_mean=50, scale_unit=10, **SETTLED)
    assert bank.items == ogive.load_bank("t.csv", **SETTLED).items
    assert bank.units.measure(1.0) == 60


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,a,b,c,d / q1,1.2,0,0.1,0.95", "upper asymptotes"),
        (",a1,d,g,u / q1,1.2,0,0,0.9", "upper asymptotes"),
        (",a1,a2,d / q1,1.2,0.4,0", "multidimensional"),
        (",a1,ak0,ak1,ak2,d0,d1,d2 / q1,1.2,0,1.4,2,0,1,1", "nominal"),
        ("item,a,b,model / q1,1.2,0,ideal", "has the model 'ideal'"),
        ("item,slope,intercept / q1,1.2,0", "name the slope a1"),
        ("item,a,d1,d2 / q1,1.2,1,0", "name the slope a1"),
        ("item,a,b,d1,d2 / q1,1.2,0,1,-1", "change their signs"),
        ("item,a,c,b,g / q1,1.2,-0.5,0.4,0.2", "more than one guess"),
        ("item,a,b,c / q1,1.2,0,20", "not a chance"),
        ("item,a,b / q1,1.2,0 / q2,,1", "has no slope"),
        ("item,a,b / q1,1.2,0 / q2,2,", "has no difficulty"),
        ("item,a,b / q1,1.2,0 / q1,2,1", "more than once"),
        ("item,a,b / q1,1.2,55", "scale_mean"),
        ("item,a,b,weight / q1,1.2,0,2", "weight"),
        ("item,a,b1,b2,b3 / q1,1.2,0,,1", "lacks a threshold"),
        ("item,a,b1,b2,ncat / q1,1.2,0,1,4", "fewer than its ncat"),
        ("item,a,b1,b2,model,lowest_code / q1,1.2,1,0,grm,0", "must be in order"),
        ("item,a,b1,b2,c,model,lowest_code / q1,1.2,0,1,0.2,grm,0", "guess that grm has not"),
        ("item,step,difficulty,slope / q1,1,0,2 / q1,2,1,3", "another slope"),
    ],
)
def test_what_cannot_be_read_is_named(text, cause):
    assert cause in str(stop(table(text), scaling_constant=1))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("item,difficulty / q1,0", {"scaling_constant": 1.7}),
        ("item,step,difficulty / q1,1,0 / q1,2,1", {"lowest_code": 1}),
        ("item,guess,slip,skills / q1,.2,.1,add", {"bank_model": "grm"}),
        (",a1,d / q1,2,1", {"scaling_constant": 1.7}),
        (",a1,d / q1,2,1", {"bank_model": "grm"}),
        (",a1,d1,d2 / q1,2,1,0", {"bank_model": "gpcm"}),
    ],
)
def test_an_option_that_does_not_apply(text, options):
    message = str(stop(table(text), **options))
    assert re.search(rf"{option(*options)}( \S+)? does not apply", message)


def verbs(data):
    return {
        "score": lambda bank, **o: ogive.score(data, bank, **o),
        "generate": lambda bank, **o: ogive.generate(bank, 5, **o),
        "simulate": lambda bank, **o: ogive.simulate(bank, length=1, **o),
        "adaptive_test": lambda bank, **o: ogive.adaptive_test(bank, length=1, **o),
        "reliability": lambda bank, **o: ogive.reliability(data, bank=bank, replications=10, **o),
        "change": lambda bank, **o: ogive.change(data, data, bank, **o),
        "calibrate": lambda bank, **o: ogive.calibrate(data, anchors=bank, **o),
        "export_bank": ogive.export_bank,
    }


@pytest.mark.parametrize("name", verbs(None))
def test_every_verb_takes_the_options_and_refuses_them_on_a_bank(name):
    data = pd.DataFrame(simulate(1, persons=40, tops=(1,) * 3)[0]).set_axis(list("xyz"), axis=1)
    data["id"] = [f"p{n}" for n in data.index]
    verb, source = verbs(data)[name], table("item,a,b / x,0.5,0 / y,0.5,1 / z,0.5,-1")
    with pytest.raises(InputError, match=r"--scaling-constant 1\.7"):
        verb(source)
    assert verb(source, scaling_constant=2) is not None
    with pytest.raises(InputError, match="--scaling-constant does not apply"):
        verb(ogive.load_bank(source, scaling_constant=2), scaling_constant=2)


@pytest.mark.parametrize("verb", [ogive.calibrate, ogive.reliability])
def test_the_options_need_a_bank(verb):
    with pytest.raises(InputError, match="--lowest-code does not apply"):
        verb(simulate(1)[0], lowest_code=1)


# Ogive's own tables, and export


@pytest.fixture(scope="module")
def calibration():
    bank = ogive.load_bank(MIRT / "whole.csv", lowest_code=0)
    data = ogive.generate(bank, 600, seed=1).tables()["responses"]
    data["q4"] = 3 - data["q4"]
    models = dict(zip(bank.names, bank.item_models, strict=True))
    return data, ogive.calibrate(
        data, model="2pl", item_models=models, reverse="q4", scale_mean=50, scale_unit=10
    )


def test_own_tables_of_a_calibration_with_slopes(calibration):
    result = calibration[1]
    ogive.save(result, "out", diagnostics=False)
    bank = ogive.load_bank("out/steps.csv")
    assert_curves(bank, curves(result.bank), 1e-5)
    assert (bank.units, bank.rules.reversed) == (result.bank.units, {"q4": 3})
    assert_curves(ogive.load_bank(result.steps), curves(result.bank))
    assert "steps.csv" in str(stop("out/items.csv"))
    assert_curves(ogive.load_bank(result.items[:3]), curves(result.bank)[:3])


def test_a_table_with_slopes_as_anchors(calibration):
    data, result = calibration
    anchors = ogive.export_bank(result.bank).tables()["items"].query("item not in ('q2', 'q7')")
    again = ogive.calibrate(data, model="2pl", anchors=anchors)
    assert list(again.items.query("status == 'estimated'")["item"]) == ["q2", "q7"]
    assert_curves(again.bank, curves(result.bank), 0.01)


def test_an_anchor_for_two_categories_on_a_rating(calibration):
    with pytest.raises(InputError, match="anchor of q6 is for two categories"):
        ogive.calibrate(calibration[0], anchors=table("item,a,b / q6,2,0"), scaling_constant=1)


def test_anchors_that_are_coded_otherwise_than_the_data(calibration):
    with pytest.raises(InputError, match=r"1\.\.4, but the data hold 0\.\.3"):
        ogive.calibrate(calibration[0], model="2pl", anchors=MIRT / "whole.csv", lowest_code=1)


@pytest.mark.parametrize("name", ["items", "mirt"])
def test_an_export_reads_back(calibration, name):
    bank = calibration[1].bank
    exported = ogive.export_bank(bank)
    assert ogive.save(exported, "out") == [
        "items.csv",
        "mirt.csv",
        "bank.json",
        "record.json",
        "summary.json",
    ]
    assert "no table for catR" in " ".join(exported.notes)
    assert ogive.load_bank("out/bank.json") == bank
    back = ogive.load_bank(f"out/{name}.csv")
    assert_curves(back, curves(bank), 1e-5)
    assert (back.item_models, back.rules.reversed) == (bank.item_models, bank.rules.reversed)
    assert back.population == Population(0, 1)


def test_the_table_for_mirt_is_the_one_that_mirt_wrote():
    theirs = pd.read_csv(MIRT / "intercepts.csv", index_col=0)
    ours = ogive.export_bank(MIRT / "difficulties.csv", lowest_code=0).tables()["mirt"]
    assert_close(ours[theirs.columns].fillna(99), theirs.fillna(99), 1e-9)
    assert list(ours["itemtype"]) == list(pd.read_csv(MIRT / "difficulties.csv")["itemtype"])


@pytest.mark.parametrize(
    ("kept", "columns"),
    [
        ([0, 2], "item a b c d"),
        ([0, 3, 4], "item alphaj betaj1 betaj2 betaj3"),
        ([6, 5], "item alphaj deltaj1 deltaj2 deltaj3"),
    ],
)
def test_the_table_for_catr(kept, columns):
    whole = ogive.load_bank(MIRT / "whole.csv", lowest_code=0)
    bank = replace(whole, items=tuple(whole.items[i] for i in kept))
    catr = ogive.export_bank(bank).tables()["catr"]
    assert list(catr) == columns.split()
    assert_curves(ogive.load_bank(catr, scaling_constant=1, lowest_code=0), curves(bank))


def test_a_rasch_bank_with_an_unused_category_has_only_a_plain_table():
    text = "item,step,difficulty,status / q1,1,,not estimable / q1,2,0.5, / q1,3,1, / q2,1,0,"
    bank = ogive.load_bank(table(text))
    exported = ogive.export_bank(bank)
    assert ogive.save(exported, "out") == ["items.csv", "bank.json", "record.json", "summary.json"]
    assert ogive.load_bank("out/items.csv") == bank


def test_a_bank_of_skills_is_exported_as_json():
    source = table("item,guess,slip,skills / q1,.2,.1,add")
    assert ogive.save(ogive.export_bank(source), "out") == [
        "bank.json",
        "record.json",
        "summary.json",
    ]
    assert ogive.load_bank("out/bank.json").items == ogive.load_bank(source).items
