"""Every column and row of a side table is used, is harmless, or stops the run."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import assert_close, simulate

import ogive
from ogive import InputError
from ogive.io.questions.tables import read_questions
from ogive.io.side_tables.adaptive_tables import read_constraints
from ogive.io.side_tables.common import read_scales
from ogive.io.side_tables.construct_tables import read_constructs, read_estimates
from ogive.io.side_tables.examinee_tables import read_priors, read_seen
from ogive.io.side_tables.person_tables import read_measures
from ogive.io.side_tables.q_tables import read_q
from ogive.io.side_tables.skill_tables import read_hierarchy, read_item_models, read_profiles
from ogive.irt.bank import Units

BANK = {"a": -1.0, "b": 0.5, "c": 1.0}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text):
    """A file whose lines are given between slashes."""
    Path("t.csv").write_text(text.replace(" / ", "\n") + "\n", "utf-8")
    return "t.csv"


def steps(source, **options):
    return {
        item.name: dict(zip(item.categories[1:], np.round(item.steps, 6), strict=True))
        for item in ogive.load_bank(source, **options).items
    }


def stop(reader, text):
    with pytest.raises(InputError) as caught:
        reader(table(text))
    return str(caught.value)


def set_aside(text, message):
    """The table, with a column renamed as the message says."""
    name = re.search(r"rename it note_(\w+)", message)[1]
    return re.sub(rf"\b{name}\b", f"note_{name}", text, count=1)


@pytest.mark.parametrize(
    "text",
    [
        "item,skill / q1,add / q2,sub / q3,add / q3,sub",
        "question_id,skill_id / q1,add / q3,Add / q2,sub / q3,sub / q3,sub",
        "skill,item / add,q1 / sub,q2 / add,q3 / sub,q3",
        "item,topic / q1,add / q2,sub / q3,add|sub",
        "item,skills,text / q1,add,What is 1+1? / q2,sub,What is 2-1? / q3,add; sub,Both",
        'item,skills / q1,add / q2,sub / q3,"add, sub"',
        "item,KC (Default) / q1,add / q2,sub / q3,add~~sub",
        "item,skills / q1,['add'] / q2,['sub'] / q3,\"['add', 'sub']\"",
        "item,skill1,skill2 / q1,add,NA / q2,sub, / q3,add,sub",
        "item,skill_id,skill_name / q1,7,add / q2,9,sub / q3,7,add / q3,9,sub",
        "item,skill,value / q1,add,1 / q1,sub,0 / q2,add,0 / q2,sub,1 / q3,add,1 / q3,sub,1",
        "item,add,sub / q1,x, / q2,,x / q3,x,x",
        "item,add,sub / q1,1,NA / q2,NA,1 / q3,1,1",
        "item,add,sub / q1,1,0 / q2,,1 / q3,1,1",
    ],
)
def test_ways_to_write_a_q_matrix(text):
    q = read_q(table(text))
    needs = {n: np.array(q.skills)[row].tolist() for n, row in zip(q.items, q.entries, strict=True)}
    assert needs == {"q1": ["add"], "q2": ["sub"], "q3": ["add", "sub"]}


@pytest.mark.parametrize(
    ("text", "skills"),
    [
        ('item,skills / q1,1 / q2,"2,3" / q3,1 3', ("1", "2", "3")),
        ("item,skill / q1,X / q2,Y", ("X", "Y")),
        ("item,skill_id / q1,0 / q2,1", ("0", "1")),
        ('item,skill / q1,"ratio, rate" / q2,area', ("ratio, rate", "area")),
    ],
)
def test_names_of_listed_skills(text, skills):
    assert read_q(table(text)).skills == skills


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,add,sub / q1,1,0 / q2,NA,1", r"line 3\) has 'NA' under add, .* unknown"),
        ("item,skill / q1,add / q2,NA", "q2 needs no skill"),
        ("item,skill,weight / q1,add,0.5 / q2,sub,1", "what to do with weight"),
        ('item,skill / q1,"area, squares" / q2,"area, circles"', "may part skills"),
        ("item,skill_id,skill_name / q1,7,add / q2,9,add", "do not name the same skills"),
    ],
)
def test_q_matrices_that_stop(text, cause):
    assert re.search(cause, stop(read_q, text))


def test_unknown_marks_in_a_data_frame_and_in_profiles():
    with pytest.raises(InputError, match="no value under add"):
        read_q(pd.read_csv(table("item,add,sub / q1,1,0 / q2,NA,1")))
    with pytest.raises(InputError, match="no value under add"):
        read_profiles(table("person,add,sub / p,1,0 / r,,1"), ["add", "sub"], "persons")


def test_a_bank_of_skills_may_list_them():
    bank = ogive.load_bank(table("item,guess,slip,skills / q1,.2,.1,add / q2,.2,.1,add|sub"))
    assert [item.skills for item in bank.items] == [("add",), ("add", "sub")]


@pytest.mark.parametrize(
    "text",
    [
        "item,difficulty,slope,guess / q1,-1,1,0 / q2,0.5,1.0,",
        '"","a","b","g","u" / "q1",1,-1,0,1 / "q2",1,0.5,0,1',
        "item,a,b,c,d / q1,1,-1,0,1 / q2,1,0.5,0,1",
        "item,alpha,beta / q1,1,-1 / q2,1,0.5",
        ",Dffclt,Dscrmn / q1,-1,1 / q2,0.5,1",
        ",xsi,se.xsi / q1,-1,0.1 / q2,0.5,0.1",
        "ENTRY,item,MEASURE,COUNT,MODLSE,IN.MSQ,OUT.ZSTD / 1,q1,-1,9,.1,1,0 / 2,q2,.5,9,.1,1,0",
        "item,difficulty,grade,author,A,B / q1,-1,4,Kim,red,blue / q2,0.5,5,Lee,up,down",
    ],
)
def test_right_or_wrong_items_under_other_headings(text):
    assert steps(table(text)) == {"q1": {1: -1}, "q2": {1: 0.5}}


@pytest.mark.parametrize(
    "text",
    [
        "item,difficulty,tau1,tau2 / q1,0.5,-1,1 / q2,2,,",
        "item,measure,tau_0,tau_1,tau_2 / q1,0.5,0,-1,1 / q2,2,0,0,NA",
        "item,alpha,beta,tau.Cat1,tau.Cat2 / q1,1,0.5,-1,1 / q2,1,2,NA,NA",
        ",Location,Threshold 1,Threshold 2 / q1,0.5,-0.5,1.5 / q2,2,2,NA",
        "item,delta1,delta2 / q1,-0.5,1.5 / q2,2,",
        "item,step,measure / q1,1,-0.5 / q1,2,1.5 / q2,1,2",
    ],
)
def test_thresholds_whose_meaning_is_plain(text):
    assert steps(table(text)) == {"q1": {1: -0.5, 2: 1.5}, "q2": {1: 2}}
    frame = simulate(1, 200, (2, 1, 1))[0]
    assert_close(
        ogive.calibrate(frame, anchors="t.csv").steps["difficulty"][:3], [-0.5, 1.5, 2], 1e-9
    )


@pytest.mark.parametrize("kind", ["b", "d", "step", "threshold", "AXsi_.Cat", "Extrmt"])
def test_other_thresholds_are_asked_about(kind):
    text = f"item,{kind}1,{kind}2 / q1,-0.5,1.5"
    advised = re.search(r"rename them (\w+)1", stop(steps, text))[1]
    assert steps(table(text.replace(kind, advised))) == {"q1": {1: -0.5, 2: 1.5}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,difficulty,discrimination / q1,0,0.4 / q2,1,2", "rename it note_discrimination"),
        ("item,difficulty,guess / q1,0,0.2", "--scaling-constant 1.7"),
        ("item,b,c / q1,0,0.2", "--scaling-constant 1.7"),
        ("item,b,u / q1,0,0.9", "upper asymptotes"),
        ("item,d,g,u / q1,0.7,0,1", "IRTpars"),
        ("item,difficulty / q1,1 / q2,2 / Mean,1.5", "sums up the rows"),
        ("item,step,difficulty,tau,thurstone / q1,1,,-1,0 / q1,2,1,1,1", "has no difficulty"),
        ("item,beta / q1,0.7", "easiness in eRm"),
        ("item,step,difficulty,model / q1,1,0,GRM", "has the model 'GRM'"),
        ("item,difficulty,tau1,tau2 / q1,1,0,2", "do not add up to 0"),
        ("item,difficulty,delta1,delta2 / q1,1,-1,1", "rename them tau1"),
        ("item,difficulty,tau1,tau2,tau3 / q1,1,-1,,1", "lacks a threshold"),
        ("item,difficulty,tau1,b2 / q1,1,0,1", "more than one kind"),
        ("item,difficulty,tau / q1,1,0.5", "a tau, but no step"),
        ("item,difficulty,measure / q1,1,2", "another measure"),
        ("item,step,difficulty,tau / q1,1,1,-1 / q1,2,1,1", "name the column measure"),
        ("item,step,difficulty / q1,,1 / q1,1,-1 / q1,2,1", "not the mean of its steps"),
    ],
)
def test_parameters_that_would_be_lost(text, cause):
    assert cause in stop(ogive.load_bank, text)
    assert cause in stop(lambda name: ogive.calibrate(simulate(1)[0], anchors=name), text)


def seen(name):
    return read_seen(name, ogive.load_bank(BANK), pd.Index(["p"]))


def questions(name):
    return read_questions(name, None)


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (steps, "item,difficulty,drift / a,0,0.3"),
        (steps, "item,difficulty,anchor / a,0,yes / b,1,no"),
        (steps, "item,measure,DISCRIM / a,0,0.8 / b,1,1.1"),
        (read_scales, "item,scale,weight / a,s,2"),
        (read_constructs, "item,construct,include / a,s,1 / b,s,0"),
        (read_hierarchy, "prerequisite,skill,strength / a,b,0.4"),
        (read_item_models, "item,model,link / a,dina,2"),
        (seen, "person,item,seen / p,a,1 / p,b,0"),
        (lambda name: ogive.generate(BANK, name), "person,measure,weight / p,0,2"),
        (lambda name: read_estimates(name, Units(), None, ["all"]), "measure,se,wgt / 0,1,2"),
        (lambda name: read_priors(name, ogive.load_bank(BANK)), "measure,se,weight / 0,1,2"),
        (
            lambda name: read_constraints(ogive.load_bank(BANK), name, None),
            "property,value,max,hard / item,a,0,no",
        ),
        (questions, "item,text,key,points / a,1+1?,2,1 / b,2+2?,4,3"),
        (questions, "item,text,key,figure / a,How many?,2,apples.png"),
        (questions, "item,text,key,answer / a,1+1?,2,two"),
    ],
)
def test_a_column_that_would_be_ignored_can_be_set_aside(reader, text):
    reader(table(set_aside(text, stop(reader, text))))


@pytest.mark.parametrize("column", ["reversed,0,1", "key,1,-1", "direction,+,-"])
def test_reversals_in_a_table_of_scales(run, column):
    name, plain, turned = column.split(",")
    text = f"item,scale,{name} / q1,s,{plain} / q2,s,{turned}"
    simulate(1, 200, (2,) * 4)[0].to_csv("a.csv", index=False)
    message = stop(read_scales, text)
    advice = shlex.split(re.search(r"--reverse \S+", message)[0])
    assert run("calibrate", "a.csv", "--scales", table(set_aside(text, message)), *advice)[0] == 0
    assert ogive.load_bank("a-calibrate/bank.json").rules.reversed == {"q2": 2}


def test_names_of_scales():
    assert read_scales(table("item,scale / a,Agree / b,agree. / c,-")) == {"Agree": ["a", "b"]}
    assert list(read_constructs(table("item,construct / a,PA / b,NA"))) == ["PA", "NA"]
    assert "no item has a scale" in stop(read_scales, "item,scale / a, / b,")
    assert "a name or a blank" in stop(read_scales, "item,scale / a,s / b,NA")


def test_rows_and_columns_that_repeat():
    assert "second model" in stop(read_item_models, "item,model / a,dina / a,dino")
    assert "row for each" in stop(read_hierarchy, "skill,prerequisite,prerequisite2 / c,a,b")
    assert "row for each" in stop(read_constructs, "item,construct,construct 2 / a,area,time")
    content = table("item,enemy1,enemy2 / a,b,c / b,, / c,,")
    assert read_constraints(ogive.load_bank(BANK), None, content).enemies == [(0, 1), (0, 2)]
    both = questions(table("item,text,options,key,answer / a,?,up|down,B,down / b,?,,,7"))
    assert [question.key for question in both] == [("B",), ("7",)]


def test_persons_by_frequency_and_by_a_later_column():
    made = ogive.generate(BANK, table("person,measure,frequency / p,1,2 / r,0,0 / s,-1,1"))
    assert list(made.truth["measure"]) == [1, 1, -1]
    assert "thousands" in stop(lambda n: ogive.generate(BANK, n), "measure;frequency / 1;1,000")
    assert "sums up" in stop(lambda n: ogive.generate(BANK, n), "id,measure / p,1 / r,2 / Total,3")
    found = read_measures(table("measure,student / 0.5,kim / 1.5,lee"), Units())
    assert found.to_dict() == {"kim": 0.5, "lee": 1.5}


def test_persons_csv_serves_with_any_fields_and_in_its_own_units():
    frame = simulate(2, 100)[0]
    logits = ogive.calibrate(frame, method="jmle")
    scaled = ogive.calibrate(frame, method="jmle", scale_mean=5, scale_unit=2)
    ogive.save(scaled, "o", diagnostics=False)
    fields = {"age": 9, "id": "x", "wgt": 2.5, "often": "yes", "income": np.arange(100.0)}
    pd.read_csv(path := "o/persons.csv").assign(**fields).to_csv(path, index=False)
    expected = logits.persons["measure"]
    assert_close(ogive.generate(logits.bank, path).truth["measure"], expected, 1e-5)
    assert_close(read_priors(path, logits.bank)[1], logits.persons[["measure", "se"]], 1e-5)
    assert_close(
        ogive.calibrate(frame, person_anchors=path, method="jmle").persons["measure"],
        expected,
        1e-5,
    )
    assert len(ogive.simulate(logits.bank, examinees=path, length=2).examinees) == 100
    found = read_estimates(path, Units(), "mle", ["all"])["all"][1]["mle"]
    assert_close(found.values, expected, 1e-5)
