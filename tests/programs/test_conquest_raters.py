"""ConQuest's models with raters, against TAM and a real show file."""

import re

import numpy as np
import pandas as pd
import pytest
from support import assert_close, load_json, reference

import ogive
from ogive.core.errors import InputError
from ogive.io.conquest.facet_anchors import read_terms
from ogive.io.files import numbered_lines

MODELS = {
    "rating_scale": "item + rater + step",
    "partial_credit": "item + rater + item*step",
    "interaction": "item + rater + item*rater + item*step",
}
LONG = "format pid 1-9 rater 11-14 responses 16-20;"


def follow(folder, lines, commands):
    (folder / "w.dat").write_text("\n".join(lines))
    (folder / "w.cqc").write_text(f"datafile w.dat; {commands} estimate; show >> out.shw;")
    return ogive.run(folder / "w.cqc")


def writing():
    rows = pd.read_csv(reference("raters/writing.csv"), dtype=str).fillna(" ").to_numpy()
    return [f"{person} {rater} {''.join(scores)}" for person, rater, *scores in rows]


@pytest.mark.parametrize("name", MODELS)
def test_writing_matches_tam(name, tmp_path):
    tam = load_json(reference("raters/writing.mml.json"))[name]
    result = follow(tmp_path, writing(), f"{LONG} set constraints=cases; model {MODELS[name]};")
    text = result.files["out.shw"]
    shown = read_terms("out.shw", numbered_lines(text))
    for term in ("item", "rater"):
        expected = list(tam["terms"][term].values())
        assert_close(result.facets.query("facet == @term")["measure"], expected, 0.002)
        assert_close(list(shown.measures[term,].values()), expected, 0.002)
    for (item, rater), value in shown.measures.get(("item", "rater"), {}).items():
        assert_close(value, tam["terms"]["item:rater"][f"k{item[1:]}:rater{rater}"], 0.002)
    for (item,), steps in shown.thresholds.get(("item",), {}).items():
        assert_close(
            list(steps.values()),
            [tam["terms"]["item:step"][f"k{item[1:]}:step{n}"] for n in steps],
            0.002,
        )
    assert_close(float(re.search(r"Deviance: +(\S+)", text)[1]), tam["deviance"], 0.02)
    assert f"estimated parameters: {tam['parameters']}\n" in text


def test_a_run_is_anchored_by_its_own_show_file(tmp_path):
    model = f"{LONG} model item - rater + item*rater + item*step;"
    first = follow(tmp_path, writing(), model)
    (tmp_path / "old.shw").write_text(first.files["out.shw"])
    second = follow(tmp_path, writing(), f"{model} import anchor_parameters << old.shw;")
    assert set(second.facets["status"]) == {"anchored"}
    assert_close(second.fit.values, first.fit.values, 0.0006)


def test_blocks_of_responses_read_like_a_record_for_each(tmp_path):
    rng = np.random.default_rng(1)
    scores = rng.binomial(2, rng.beta(3, 3, (40, 1, 1)), (40, 2, 3))
    marks = [["".join(map(str, block)) for block in person] for person in scores]
    model = "model criteria + rater + step;"
    long = [f"{p:02} {r + 1} {marks[p][r]}" for p in range(40) for r in range(2)]
    expected = follow(
        tmp_path, long, f"format pid 1-2 rater 4 responses 6-8 ! criteria(3); {model}"
    )
    for lines, layout in (
        ([a + b for a, b in marks], "responses 1-6 ! criteria(3) rater(2)"),
        ([f"21{b}{a}" for a, b in marks], "rater 1 rater 2 responses 3-8 ! criteria(3)"),
        (long, "rater 4 responses 6-8 / rater 4 responses 6-8 ! criteria(3)"),
    ):
        result = follow(tmp_path, lines, f"format {layout}; {model}")
        assert_close(result.fit.values, expected.fit.values, 1e-6)
    with pytest.raises(InputError, match="regression beside raters"):
        follow(tmp_path, long, f"format pid 1-2 rater 4 responses 6-8; regression rater; {model}")


def test_a_real_show_file_anchors_a_run(tmp_path):
    text = reference("raters/conquest/ex4a.shw").read_text()
    shown = read_terms("ex4a.shw", numbered_lines(text))
    assert [len(term) for term in shown.measures.values()] == [4, 4, 5, 16, 20, 20]
    (steps,) = shown.thresholds.values()
    assert steps["Ra1", "Sport", "spelling"] == {2: 0.299, 3: -0.299}
    assert_close([sum(scale.values()) for scale in steps.values()], np.zeros(len(steps)), 0.002)
    (tmp_path / "ex4a.shw").write_text(text)
    (tmp_path / "w.lab").write_text(
        "===> rater\n2 Ra2\n3 Ra3\n===> topic\n1 Sport\n===> criteria\n1 spelling\n2 coherence"
    )
    rng = np.random.default_rng(2)
    scores = rng.binomial(3, rng.beta(2, 2, (25, 1, 1)), (25, 2, 2))
    lines = [f"{p:02} {r + 2} 1 {a}{b}" for p in range(25) for r, (a, b) in enumerate(scores[p])]
    result = follow(
        tmp_path,
        lines,
        "format pid 1-2 rater 4 topic 6 responses 8-9 ! criteria(2); labels << w.lab; "
        "model rater + "
        "topic + criteria + rater*topic + rater*criteria + topic*criteria + "
        "rater*topic*criteria*step; import anchor_parameters << ex4a.shw;",
    )
    assert result.facets["measure"].tolist() == [-0.537, 0.452, -0.023, -1.046, -0.569]
    assert result.thresholds["threshold"].tolist()[:3] == [-0.184, 0.051, 0.133]
