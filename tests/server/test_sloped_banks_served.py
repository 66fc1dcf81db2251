"""Banks with slopes, through the API."""

import json
from dataclasses import replace

import adaptive_twins as twins
import pytest
import sloped_pools as sloped
from serving import bearer, in_process, opened
from support import assert_close

import ogive
from ogive.io.banks.bank_file import dump_bank


@pytest.fixture
def server(tmp_path):
    with in_process(str(tmp_path / "ogive.db")) as server:
        yield server


def upload(bank, **settings):
    if bank.items[0].model == "grm":
        fields = {"type": "rating", "options": "Never|Rarely|Sometimes|Often|Always"}
    else:
        fields = {"options": "no|yes", "key": "B"}
    items = [{"item": name, "text": f"Question {name}?", **fields} for name in bank.names]
    return {"title": "T", "bank": json.loads(dump_bank(bank)), "items": items, "settings": settings}


@pytest.mark.parametrize(("name", "error"), [("3pl", 0.52), ("grm", 2.5)])
def test_a_served_sitting_equals_the_simulated_one(server, name, error):
    bank = sloped.BANKS[name]()
    design = {"stop_se": error, "max_length": 9, "cut": bank.units.measure(1)}
    test = opened(server.teacher, upload(bank, show_results=True, **design))
    for number, row in ogive.simulate(bank, examinees=6, seed=1, **design).examinees.iterrows():
        joining = {"code": test["code"], "name": f"learner {number}"}
        view = sitting = server.anyone.post("/api/join", json=joining).json()
        for item, score in twins.given(row).items():
            assert view["item"]["text"] == f"Question {item}?"
            response = "ABCDE"[score - bank.items[0].categories[0]]
            view = server.anyone.post(
                f"/api/sittings/{sitting['id']}/answers",
                json={"position": view["item"]["position"], "response": response},
                headers=bearer(sitting["token"]),
            ).json()
        assert (view["status"], view["result"]["decision"]) == ("finished", row["decision"])
        figures = ["measure", "se", "p_above"]
        assert_close([view["result"][figure] for figure in figures], list(row[figures]), 1e-9)
        record = server.teacher.get(f"/api/sittings/{sitting['id']}/record").json()
        assert record["departure"] is None


@pytest.mark.parametrize(("name", "needs_teaching"), [("3pl", True), ("grm", False)])
def test_few_symptoms_are_not_taken_for_a_need_of_teaching(server, name, needs_teaching):
    bank = sloped.BANKS[name]()
    test = opened(server.teacher, upload(bank, length=3, cut=bank.units.measure(1)))
    view = sitting = server.teacher.post(
        f"/api/tests/{test['id']}/sittings", json={"name": "a"}
    ).json()
    while view["item"]:
        answer = {"position": view["item"]["position"], "response": "A"}
        view = server.teacher.post(f"/api/sittings/{sitting['id']}/answers", json=answer).json()
    server.anyone.post("/sign-in", data={"secret": server.secret})
    page = server.anyone.get(f"/teacher/tests/{test['id']}").text
    assert ">below</td>" in page
    assert ("What to teach" in page) == ("Below the cut" in page) == needs_teaching


def test_a_flat_item_does_not_make_a_far_cut_servable(server):
    bank = sloped.three_parameter()
    bank = replace(bank, items=(*bank.items, sloped.item("flat", "2pl", [90], 0.02)))
    refusal = server.teacher.post("/api/tests", json=upload(bank, cut=50))
    assert "no items near a cut of 50" in refusal.json()["detail"]
