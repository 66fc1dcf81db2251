"""The table that mirt saved becomes a live test, as the tutorial says."""

import re
from importlib import resources

import pandas as pd
from serving import in_process, sit

import ogive

BANK = resources.files("ogive.examples") / "simulated-mirt.csv"


def test_an_uploaded_table_of_mirt_is_given_live(tmp_path):
    bank = ogive.load_bank(BANK)
    questions = pd.DataFrame({"item": bank.names, "text": bank.names, "key": 0.5})
    files = {"items": ("questions.csv", questions.to_csv(index=False))}
    with in_process(str(tmp_path / "ogive.db")) as server:
        home = server.anyone.post("/sign-in", data={"secret": server.secret}).text
        token = re.search(r'name="token" value="(.+?)"', home)[1]
        form = {"title": "Sums", "length": "6", "token": token}

        def upload(text):
            given = files | {"bank": ("bank.csv", text)}
            return server.anyone.post("/teacher/tests", data=form, files=given)

        assert "Add a column named scaling_constant" in upload("item,a,b\nq01,2,0\n").text
        upload(BANK.read_text())
        (test,) = server.teacher.get("/api/tests").json()
        path = f"/api/tests/{test['id']}"
        server.teacher.post(f"{path}/open")
        sitting = server.teacher.post(f"{path}/sittings", json={"name": "learner"}).json()
        assert sit(server.anyone, sitting, [1, 0, 1, 1, 0, 1])["item"] is None
        (tmp_path / "served.json").write_text(server.teacher.get(f"{path}/bank").text)
    assert ogive.load_bank(tmp_path / "served.json") == bank
