"""The report in a real browser, and the workbook."""

import contextlib
import os
import re
import struct
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import planted
import pytest
from hostile_results import (
    CASES,
    HOSTILE,
    constructs,
    hostile_skills,
    methods,
    simulated_scale,
    simulated_skills,
    study,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from support import simulate

import ogive
from ogive import InputError, charts
from ogive.core.columns.declaring import Column
from ogive.present.page import Report, Section, Table

# The titles and legends that reach beyond their chart.
CUT_OFF = """[...document.querySelectorAll(".role-legend text, .role-title text")].filter(text => {
    const own = text.getBoundingClientRect(), all = text.closest("svg").getBoundingClientRect();
    return own.width && Math.max(all.left - own.left, own.right - all.right, all.top - own.top,
        own.bottom - all.bottom) > 1;
}).map(text => text.textContent)"""


@contextlib.contextmanager
def opened(browser, result, tmp_path, width, figures=5):
    """The report, drawn, with no complaint or request before or while it is used."""
    ogive.save(result, tmp_path)
    address, trouble, requests = (tmp_path / "report.html").as_uri(), [], []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(str(message)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.wait_for_selector("body[data-drawn]")
        assert page.locator(".chart svg.marks").count() == page.locator("figure").count() >= figures
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CUT_OFF) == []
        assert page.locator("h2").last.inner_text() in ("Methods", "This run")
        yield page
    assert (trouble, requests) == ([], [address])


@pytest.mark.slow
@pytest.mark.parametrize("width", [1000, 360])
@pytest.mark.parametrize("case", CASES)
def test_the_report_works_offline(tmp_path, browser, case, width):
    result = CASES[case]()
    with opened(browser, result, tmp_path, width) as page:
        assert page.locator(".finding").count() == len(result.findings) > 0

        page.locator("#chart-0 .mark-symbol.role-mark path").last.hover(force=True)
        last = result.items["item"].iloc[-1]
        page.locator("#vg-tooltip-element.visible").get_by_text(last, exact=True).wait_for()
        curve = page.locator(".chart:has(select) .mark-line path").first
        before, menu = curve.get_attribute("d"), page.locator(".chart select").first
        menu.select_option(index=int(menu.input_value() == "0"))
        page.wait_for_function(
            "([path, d]) => document.querySelector(path).getAttribute('d') !== d",
            arg=[".chart:has(select) .mark-line path", before],
        )
        table = page.locator("table:has(th:text('Facility'))")
        table.locator("th", has_text="Measure").press("Enter")
        assert (
            table.locator("tbody td").first.text_content()
            == result.items["item"][result.items["measure"].idxmax()]
        )
        assert page.locator("main img, main i, main script").count() == 0
        if case == "hostile":
            assert set(HOSTILE) <= set(table.locator("td").all_text_contents())


@pytest.mark.parametrize("width", [1000, 360])
@pytest.mark.slow
def test_the_report_of_a_diagnosis_works_offline(tmp_path, browser, width):
    with opened(browser, hostile_skills(), tmp_path, width) as page:
        assert set(HOSTILE) <= set(page.locator("td").all_text_contents())
        assert page.locator("main img, main script").count() == 0


@pytest.mark.parametrize(
    ("make", "figures"),
    [(simulated_skills, 4), (simulated_scale, 4), (study, 1), (methods, 4), (constructs, 6)],
)
@pytest.mark.slow
def test_the_other_reports_work_offline_on_a_phone(tmp_path, browser, make, figures):
    with opened(browser, make(), tmp_path, 360, figures) as page:
        assert set(HOSTILE) & set(page.locator("td").all_text_contents())
        assert page.locator("main img, main script").count() == 0


def contrast(*colours):
    """WCAG's ratio, of two colours as the browser states them."""
    shares = np.array([re.findall(r"\d+", colour)[:3] for colour in colours], float) / 255
    linear = np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    dark, light = np.sort(linear @ [0.2126, 0.7152, 0.0722]) + 0.05
    return light / dark


@pytest.mark.slow
def test_a_report_on_a_dark_phone_is_legible_and_prints_and_saves_light(tmp_path, browser):
    def styles(selector, name):
        script = f"all => all.map(one => getComputedStyle(one).{name})"
        return set(page.locator(selector).evaluate_all(script))

    frame = planted.sample(3, "dif", (6,) * 6)[0]
    schools = [f"Saint Mary's Church of England primary school, campus {n}" for n in range(5)]
    result = ogive.calibrate(frame.assign(gender=np.resize(schools, len(frame))), dif="gender")
    with opened(browser, result, tmp_path, 1100) as page:
        page.set_viewport_size({"width": 360, "height": 800})
        page.wait_for_function(
            "[...document.querySelectorAll('svg.marks')].every(s => s.getAttribute('width') < 360)"
        )
        assert page.evaluate(CUT_OFF) == []

        page.emulate_media(color_scheme="dark")
        (paper,) = styles("body", "backgroundColor")
        assert contrast(paper, "rgb(0, 0, 0)") < 1.5
        assert styles("svg.marks", "backgroundColor") == {"rgba(0, 0, 0, 0)"}
        inks = styles(".chart text", "fill") | styles("td, p, a, dt, figcaption", "color")
        assert min(contrast(paper, ink) for ink in inks) > 4.5
        assert min(contrast(paper, ink) for ink in styles(".mark-line path", "stroke")) > 3

        figure = page.locator("figure", has_text="Category probabilities")
        figure.locator("select").select_option(label="q4")
        with page.expect_download() as saving:
            figure.get_by_role("button", name="PNG").click()
        assert saving.value.suggested_filename == "category-probabilities-q4.png"
        assert struct.unpack(">I", saving.value.path().read_bytes()[16:20]) == (3000,)

        page.emulate_media(media="print")
        assert styles("body", "backgroundColor") == {"rgb(255, 255, 255)"}
        assert styles(".role-axis-label text", "fill") >= {"rgb(0, 0, 0)"}


def test_a_table_sorts_numbers_keeps_its_names_and_says_what_it_hides(browser):
    frame = pd.DataFrame(
        {
            "item": [f"q{n}" for n in range(1, 41)],
            "length": ["9", "about 1,200", "", "85", *["10"] * 36],
            "p": [0.001, 0.0001, np.nan, 0.5, *[0.2] * 36],
            **{f"other{n}": -1234.5 for n in range(6)},
        }
    )
    columns = [Column(name, label=name, format="p" if name == "p" else "") for name in frame]
    table = Table(frame, columns, "a.csv")
    with browser.new_context(viewport={"width": 360, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.set_content(Report("A", "", None, {}, [Section("B", [table])]).html())
        page.wait_for_selector("body[data-drawn]")

        def sorted_by(column):
            page.locator("th").nth(column).press("Enter")
            return page.locator("td:first-child").all_text_contents()

        assert sorted_by(0) == list(frame["item"])[::-1]
        longest_first = sorted_by(1)
        assert longest_first[:2] + longest_first[-2:] == ["q2", "q4", "q1", "q3"]
        assert sorted_by(2)[-3:] == ["q1", "q2", "q3"]
        assert sorted_by(2)[:2] == ["q2", "q1"]

        box, name = page.locator(".table"), page.locator("td").first
        assert box.evaluate("box => (box.scrollLeft = 200, box.scrollLeft)") == 200
        assert name.bounding_box()["x"] == box.bounding_box()["x"]
        page.get_by_text(re.compile("all 9 columns.*all 40 rows")).wait_for()
        page.get_by_role("button", name="Show all").click()
        page.get_by_text("40 rows").wait_for(state="hidden")
        assert box.evaluate("box => box.scrollHeight - box.clientHeight") <= 1


def test_the_report_does_not_grow_with_the_persons():
    sizes = [len(ogive.calibrate(simulate(5, n, (1,) * 20)[0]).report()) for n in (1000, 60_000)]
    assert abs(sizes[1] - sizes[0]) < 5000 < sizes[0] < 2_000_000


def test_the_workbook_holds_every_table_with_text_as_text(tmp_path):
    result = CASES["hostile"]()
    written = ogive.save(result, tmp_path, xlsx=True, report=False)
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert {f"{name}.csv" for name in book.sheetnames} == {
        name for name in written if name.endswith(".csv")
    }
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    steps = pd.read_excel(tmp_path / "results.xlsx", "steps", engine="openpyxl")
    assert (
        ogive.load_bank(steps).names
        == ogive.load_bank(tmp_path / "steps.csv").names
        == tuple(HOSTILE)
    )
    np.testing.assert_allclose(steps["difficulty"], result.steps["difficulty"])


@pytest.mark.slow
def test_any_calibration_has_a_report():
    reported = []

    @settings(max_examples=60)
    @given(
        st.integers(0, 10_000),
        st.sampled_from(["mml", "jmle"]),
        st.integers(3, 30),
        st.integers(2, 5),
        st.integers(1, 3),
    )
    def attempt(seed, method, persons, items, top):
        frame = simulate(seed, persons, (top,) * items, sd=2, missing=0.2)[0]
        frame["sex"] = np.resize(["f", "m"], persons)
        try:
            result = ogive.calibrate(frame, method=method, dif="sex", cuts=0)
        except InputError:  # data this thin may allow no estimate, but then nothing else may fail
            return
        page = result.report().split('id="specs"')[0]
        assert ">nan<" not in page
        assert all(f">{item}<" in page for item in result.items["item"])
        reported.append(method)

    attempt()
    assert min(reported.count("mml"), reported.count("jmle")) >= 5


def test_output_options(run, tmp_path):
    def files():
        return {path.name for path in (tmp_path / "o").iterdir()}

    run("example")
    quiz = [
        "calibrate",
        "example/simulated-quiz.csv",
        "--key",
        "example/simulated-quiz.key.csv",
        "--out",
        "o",
    ]
    assert "Problem m08 is probably miskeyed" in run(*quiz)[1]
    assert {"report.html", "options.csv", "findings.csv"} <= files()
    run(*quiz, "--no-report", "--testlet", "m01,m02", "--testlet", "m03,m04")
    assert list(pd.read_csv("o/items.csv")["item"][:2]) == ["m01+m02", "m03+m04"]
    assert {"report.html", "options.csv"} & files() == {"options.csv"}
    run(*quiz, "--no-diagnostics")
    assert "options.csv" not in files()


@pytest.mark.slow
def test_progress_shows_on_a_terminal_and_not_in_a_pipe(tmp_path):
    pty = pytest.importorskip("pty")
    simulate(6)[0].to_csv(tmp_path / "a.csv", index=False)
    command = [sys.executable, "-m", "ogive", "calibrate", "a.csv"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr == b""
    ours, theirs = pty.openpty()
    environment, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=theirs, env=environment
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert b"Simulating cut-offs" in shown


def test_the_methods_paragraph_counts_persons_and_not_rows():
    frame = simulate(4, 400, (1,) * 5)[0]
    result = ogive.calibrate(frame.value_counts().reset_index(), frequencies="count", method="jmle")
    assert f"{frame.sum(axis=1).isin([0, 5]).sum()} persons with extreme scores" in result.report()


def test_the_report_names_no_person():
    frame = simulate(2, 200, (3,) * 12)[0]
    frame.iloc[0] = [3, 0] * 6
    result = ogive.calibrate(frame.assign(id=[f"pupil{n}@school" for n in range(200)]))
    assert "pupil0@school" in set(ogive.diagnostics.person_misfit(result)["person"])
    assert "@school" not in result.report()


def test_a_menu_puts_its_expression_where_vega_lite_allows_one():
    chart = charts.category_curves(ogive.calibrate(simulate(2, 100, (2,) * 4)[0]), "q3")
    assert isinstance(chart.spec["title"]["subtitle"], str)
    assert ">q3<" in chart.render("svg").decode()
