"""Impact, subscores and candidates' pages."""

import re
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sloped_pools import item

import ogive
from ogive.banks.reporting.subscores import haberman
from ogive.irt.bank import Bank, Population
from ogive.present.scores.file_names import page_names

STEPS = np.tile(np.linspace(-1.5, 1.5, 20), 2)
TOPICS = np.repeat(["Algebra", "Reading"], 20)


def scaled_bank(model="pcm"):
    items = [
        replace(item(f"q{n}", model, [step]), properties={"topic": str(topic)})
        for n, (step, topic) in enumerate(zip(STEPS, TOPICS, strict=True))
    ]
    bank = Bank(tuple(items), Population(0, 1))
    return ogive.scale_bank(bank, mean=500, sd=100, levels="Fail,Pass=480,Merit=600").bank


def simulated(persons, correlation, seed=0):
    """Responses on two traits, and the true scores on the first one's items."""
    rng = np.random.default_rng(seed)
    traits = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], persons)
    right = expit(traits.repeat(20, axis=1) - STEPS)
    frame = pd.DataFrame((rng.random(right.shape) < right).astype(int)).add_prefix("q")
    return frame.assign(id=[f"c{n:04}" for n in range(persons)]), right[:, :20].sum(axis=1)


def plain_haberman(part, total):
    items, subscore = part.shape[1], part.sum(axis=1)
    alpha = items / (items - 1) * (1 - part.var(axis=0, ddof=1).sum() / subscore.var(ddof=1))
    true_variance = alpha * subscore.var(ddof=1)
    with_total = true_variance + np.cov(subscore, total - subscore)[0, 1]
    return alpha, with_total**2 / true_variance / total.var(ddof=1)


def test_habermans_test_equals_its_plain_twin():
    cells = simulated(80, 0.5)[0].to_numpy()[:, :40].astype(float)
    part, total = cells[:, :20], cells.sum(axis=1)
    gains = [
        np.subtract(*plain_haberman(np.delete(part, n, 0), np.delete(total, n))) for n in range(80)
    ]
    expected = (*plain_haberman(part, total), np.sqrt(79 * np.var(gains)))
    assert haberman(part, total) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("correlation", [0.3, 0.95])
def test_the_prmses_are_the_squared_correlations_with_the_true_subscore(correlation):
    frame, truth = simulated(20_000, correlation)
    cells = frame.iloc[:, :40].to_numpy(float)
    expected = [np.corrcoef(truth, cells[:, :n].sum(axis=1))[0, 1] ** 2 for n in (20, 40)]
    # Sampling gives about 0.004, and alpha is a little below the reliability.
    assert haberman(cells[:, :20], cells.sum(axis=1))[:2] == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("model", ["pcm", "2pl"])
@pytest.mark.parametrize(
    ("persons", "correlation", "shown"), [(300, 0.3, True), (300, 1, False), (25, 0.3, False)]
)
def test_subscores_are_shown_only_where_they_add(model, persons, correlation, shown):
    data, bank = simulated(persons, correlation)[0], scaled_bank(model)
    reports = ogive.score_reports(data, bank, subscores="Topic")
    assert {"Algebra" in page for page in dict(reports.each_page()).values()} == {shown}
    assert any("No subscores for 25" in note for note in reports.notes) == (persons == 25)
    if shown:
        alone = ogive.score(data.iloc[:, 20:], bank).persons
        reading = reports.subscores.query("subscore == 'Reading'")
        assert reading["person"].tolist() == data["id"].tolist()
        assert reading["scale_score"].tolist() == alone["scale_score"].tolist()


def test_a_page_is_the_same_whoever_else_sat_and_names_stay_text():
    data, bank = simulated(30, 1)[0], scaled_bank()
    data["name"] = ["<b>A & B</b> {{ 1 }}", *(f"Name {n}" for n in range(29))]
    data.iloc[1, :40] = np.nan
    reports = ogive.score_reports(data, bank, show="name", title="<i>Exam</i>")
    pages = dict(reports.each_page())
    alone = ogive.score_reports(data[:1], bank, id="id", show="name", title="<i>Exam</i>")
    first = pages["report-c0000.html"]
    assert dict(alone.each_page()) == {"report-c0000.html": first}
    assert "&lt;b&gt;A &amp; B&lt;/b&gt; {{ 1 }}" in first
    assert "<i>Exam" not in first
    assert "There is no score" in pages["report-c0001.html"]
    for row in reports.persons.dropna(subset="level").itertuples():
        page = pages[f"report-{row.person}.html"]
        assert set(re.findall(r"c\d{4}", page)) == {row.person}
        for text in (f">{row.scale_score}<", f"{row.scale_low} to {row.scale_high}"):
            assert text in page
        assert f"{row.level} (yours)" in page


def test_file_names_are_safe_and_distinct():
    persons = ["a", "A", "a", "../a", "a/b", "a b", "a-b", "é", "e", "甲", "乙", "CON", "x" * 300]
    names = page_names(persons)
    assert len({name.casefold() for name in names}) == len(persons)
    assert all(re.fullmatch(r"report-[\w.~-]{1,55}\.html", name, re.ASCII) for name in names)
    assert page_names(persons[::-1])[:10] == names[::-1][:10]


def test_a_second_run_leaves_no_page_of_the_first(run):
    ogive.save_bank(scaled_bank(), "bank.json")
    for persons in (30, 20):
        simulated(persons, 1)[0].to_csv("year.csv", index=False)
        status, printed, _ = run("reports", "year.csv", "--bank", "bank.json", "--out", "out")
        assert status == 0
        assert f"{persons}, one for each" in printed
    with ZipFile("out/pages.zip") as pages:
        assert pages.namelist() == pd.read_csv("out/pages.csv")["file"].tolist()
        assert len(pages.namelist()) == 20
        assert b"c0019" in pages.read("report-c0019.html")


def scored():
    return pd.DataFrame(
        {
            "scale_score": [400, 479, 480, 600, 700, 500, None],
            "sex": ["f", "F", "m", "m", "f", None, "m"],
            "year": [2025, 2025, 2025, 2026, 2026, 2026, 2026],
            "w": [1, 2, 3, 1, 2, 4, 1],
        }
    )


def test_impact_counts_each_sitting_and_group():
    result = ogive.impact(scored(), scaled_bank(), by="sex", year="year")
    table = result.impact.set_index(["sitting", "group", "level"]).sort_index()
    assert table.loc[("2025", "f", "Fail"), "count"] == 2
    assert table.loc[("2026", "(blank)", "Pass"), "share"] == 1
    row = table.loc[("2025", "all", "Pass")]
    assert row["at_or_above_se"] == pytest.approx(pd.Series([0, 0, 1]).sem())
    interval = binomtest(1, 3).proportion_ci(method="wilson")
    assert (row["at_or_above_low"], row["at_or_above_high"]) == pytest.approx(interval)
    assert "1 row" in result.notes[0]


def test_weighted_impact_equals_the_survey_package():
    table = ogive.impact(scored(), scaled_bank(), weights="w").impact
    # svymean on svydesign(~1, weights = ~w), in R's survey.
    assert table.loc[1, ["share", "se", "mean", "mean_se"]].tolist() == pytest.approx(
        [0.538461538, 0.241663643, 522.923077, 35.669272]
    )


def test_frequencies_equal_repeated_rows():
    rows = scored().dropna(subset="scale_score")
    counted = ogive.impact(rows.rename(columns={"w": "frequency"}), scaled_bank(), by="sex")
    repeated = ogive.impact(rows.loc[rows.index.repeat(rows["w"])], scaled_bank(), by="sex")
    pd.testing.assert_frame_equal(counted.impact, repeated.impact)


def test_impact_refuses_what_it_cannot_count():
    for table, options, cause in [
        (scored().drop(columns="scale_score"), {}, "no column scale_score"),
        (scored().assign(scale_score=50.5), {}, "cannot give"),
        (scored(), {"by": "region"}, "no such column"),
        (scored().assign(w=-1), {"weights": "w"}, "0 or more"),
    ]:
        with pytest.raises(ogive.InputError, match=cause):
            ogive.impact(table, scaled_bank(), **options)
