"""A teacher writes and uploads tests, in a real browser."""

import pytest
from PIL import Image
from playwright.sync_api import expect
from serving import as_command, sign_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with as_command(str(tmp_path_factory.mktemp("server") / "ogive.db")) as server:
        yield server


def press(page, role, name):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.press("Enter")


def test_a_test_is_written_and_sat(server, visit, accessible, tmp_path):
    Image.new("RGB", (900, 300), "red").save(tmp_path / "flag.png")
    page, requests = sign_in(visit(), server), []
    press(page, "link", "Write a test")
    accessible(page)
    page.get_by_label("Title").fill("Own")
    page.get_by_label("Question", exact=True).fill(r"Is **this** \(\frac{1}{2}\) of $5 and $6?")
    page.get_by_role("textbox", name="Option A").fill("$x^2$")
    page.get_by_role("textbox", name="Option B").fill("2*3*4 <b>")
    page.get_by_text("Add a picture").press("Enter")
    page.get_by_label("Picture file").set_input_files(tmp_path / "flag.png")
    page.get_by_label("What it shows").fill("A red flag")
    press(page, "button", "Save and preview")
    expect(page.get_by_role("alert")).to_have_text("Tick the option that is right.")
    accessible(page)
    page.get_by_label("B is right").press("Space")
    press(page, "button", "Save and preview")
    expect(page.get_by_alt_text("A red flag")).to_have_js_property("naturalWidth", 900)
    accessible(page)
    press(page, "button", "Save and add another")
    for text in ("Second?", "Third?"):
        page.get_by_label("Question", exact=True).fill(text)
        page.get_by_label("Learners type").press("Space")
        expect(page.get_by_role("textbox", name="Option A")).to_be_hidden()
        page.get_by_label("Right answers").fill("7")
        press(page, "button", "Save and add another")
    press(page, "link", "Back to Own")
    press(page, "button", "Move up item 3")
    page.get_by_label("Remove item 3", exact=True).press("Enter")
    accessible(page)
    press(page, "button", "Remove item 3 for good")
    expect(page.locator(".items > li > .item-text")).to_contain_text(["Is this", "Third?"])
    press(page, "link", "Preview item 1")
    accessible(page)
    previewed = (
        page.locator("fieldset").inner_html(),
        page.locator("legend").bounding_box()["width"],
    )
    press(page, "link", "Back to the test")
    page.get_by_label("Time limit").fill("0")
    page.get_by_label("Title").fill("Renamed")
    page.get_by_label("Decimal mark").select_option(",")
    press(page, "button", "Open the test")
    expect(page.get_by_role("alert")).to_contain_text("The time limit")
    expect(page.get_by_label("Decimal mark")).to_have_value(",")
    page.get_by_label("Time limit").fill("30")
    press(page, "button", "Open the test")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Renamed")

    pupil = visit()
    pupil.on("request", lambda request: requests.append(request.url))
    pupil.goto(page.locator("#link").inner_text())
    pupil.get_by_label("Your name").fill("Kim")
    pupil.keyboard.press("Enter")
    expect(pupil.get_by_alt_text("A red flag")).to_have_js_property("naturalWidth", 900)
    expect(pupil.locator("fieldset")).to_contain_text("of $5 and $6?")
    expect(pupil.get_by_label("2*3*4 <b>")).to_be_visible()
    top, bottom = (number.bounding_box() for number in pupil.locator("mfrac mn").all())
    assert top["y"] + top["height"] <= bottom["y"]
    assert previewed == (
        pupil.locator("fieldset").inner_html().replace(' autofocus=""', ""),
        pupil.locator("legend").bounding_box()["width"],
    )
    accessible(pupil)
    assert all(address.startswith(server.site) for address in requests)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_refused_upload_keeps_its_input_and_a_double_click_makes_one_draft(
    server, visit, accessible, tmp_path, scripts
):
    page, title = sign_in(visit(java_script_enabled=scripts), server), f"Scripts {scripts}"
    with page.expect_download() as download:
        page.get_by_role("link", name="sample spreadsheet").press("Enter")
    download.value.save_as(tmp_path / "sample.xlsx")
    (tmp_path / "plan.csv").write_text("property,value,min\n")
    page.get_by_label("Title").fill(title)
    page.get_by_label("Length").fill("4")
    page.locator("#items").set_input_files(tmp_path / "sample.xlsx")
    page.locator("#blueprint").set_input_files(tmp_path / "plan.csv")
    press(page, "button", "Continue")
    expect(page.get_by_role("alert")).to_have_text("A blueprint needs a bank.")
    if scripts:
        accessible(page)
    page.get_by_label("Keep plan.csv").press("Space")
    page.get_by_role("button", name="Continue").dblclick(delay=20)
    page.get_by_label("Number of items").wait_for()
    expect(page.get_by_label("Number of items")).to_have_value("4")
    if scripts:
        accessible(page)
    page.goto(server.lines["Teachers"])
    expect(page.get_by_role("link", name=title)).to_have_count(1)


def test_the_pages_for_signing_in_and_for_a_refusal(server, visit, accessible):
    page = visit()
    page.goto(server.lines["Teachers"])
    accessible(page)
    page.get_by_label("Secret").fill("a guess")
    press(page, "button", "Use the secret")
    expect(page.get_by_role("alert")).to_have_text("That is not the secret.")
    accessible(page)
    accessible(sign_in(page, server))
    assert page.goto(f"{server.site}/teacher/tests/{'0' * 16}").status == 404
    accessible(page)
