"""A teacher and a class, in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from serving import as_command, skill_test

import ogive

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.slow
def test_from_upload_to_download(browser, tmp_path):
    made, trouble, requests = skill_test(), [], []
    pd.DataFrame(made["bank"]).to_csv(tmp_path / "bank.csv", index=False)
    items = pd.DataFrame(made["items"])
    items.assign(text=items["text"] + MARKUP).to_excel(tmp_path / "items.xlsx", index=False)
    items.drop(columns="key").to_csv(tmp_path / "no keys.csv", index=False)

    def visitor(width, **options):
        page = browser.new_context(viewport={"width": width, "height": 800}, **options).new_page()
        page.set_default_timeout(20_000)
        for event in ("pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(str(message)))
        page.on(
            "console",
            lambda message: "Content Security" in message.text and trouble.append(message.text),
        )
        page.on("request", lambda request: requests.append(request.url))
        return page

    def at_question(page, number):
        expect(page.get_by_role("heading")).to_have_text(f"Question {number} of 5", timeout=20_000)
        page.wait_for_load_state()

    def answer_by_keyboard(page, right):
        if page is weak:  # it has no scripts
            expect(page.get_by_role("heading")).to_be_focused()
            page.keyboard.press("Tab")
        expect(page.locator("[name=response]").first).to_be_focused()
        if page.get_by_role("radio").count():
            page.keyboard.press("ArrowDown" if right else "Space")
        else:
            page.keyboard.type("Unseen" if right else "no idea")
        page.keyboard.press("Enter")

    with as_command(str(tmp_path / "ogive.db"), "--demo") as server:
        teacher = visitor(1200)
        teacher.goto(server.lines["Teachers"])
        teacher.get_by_label("Secret").fill(server.secret)
        teacher.get_by_role("button", name="Use the secret").click()
        expect(teacher.get_by_role("table")).to_contain_text("invented parameters")
        for name in ("no keys.csv", "items.xlsx"):
            teacher.get_by_label("Title").fill(f"Sums {MARKUP}")
            teacher.get_by_label("Items").set_input_files(tmp_path / name)
            teacher.get_by_label("Bank (optional)").set_input_files(tmp_path / "bank.csv")
            teacher.get_by_role("button", name="Continue").click()
            if name == "no keys.csv":
                expect(teacher.get_by_role("alert")).to_have_text(
                    "no keys.csv: row 1 (line 2) has no key."
                )
        teacher.get_by_label("Number of items").fill("5")
        teacher.get_by_label("Learners see their result").check()
        teacher.get_by_label("Largest share").fill("50")
        teacher.get_by_role("button", name="Check accuracy").click()
        expect(teacher.get_by_role("alert")).to_contain_text("The largest share must be")
        teacher.get_by_label("Largest share").clear()
        teacher.get_by_role("button", name="Open the test").click()
        expect(teacher.get_by_role("status")).to_contain_text("alter the accuracy")
        teacher.get_by_role("button", name="Open the test").click()
        code, link = (teacher.locator(name).inner_text() for name in ("#code", "#link"))

        learners = {
            MARKUP: visitor(360),
            "=1+1": visitor(1200, java_script_enabled=False),
            "Leaver": visitor(360),
        }
        for name, page in learners.items():
            page.goto(server.site if name == MARKUP else link)
            if name == MARKUP:
                page.get_by_label("Code").fill(code.lower().replace("-", " "))
            page.get_by_label("Your name").fill(name)
            page.keyboard.press("Enter")
        strong, weak, leaver = learners.values()
        for number in range(1, 6):
            at_question(strong, number)
            assert strong.evaluate("document.documentElement.scrollWidth") <= 360
            expect(strong.get_by_role("main")).to_contain_text(f"?{MARKUP}")
            if number == 2:
                strong.reload()
            strong.context.set_offline(number == 3)
            answer_by_keyboard(strong, True)
            if number == 3:
                expect(strong.get_by_role("status")).to_contain_text("No connection")
                strong.context.set_offline(False)
            at_question(weak, number)
            answer_by_keyboard(weak, False)
        expect(strong.locator(".mastered")).to_contain_text("carry")
        expect(weak.locator(".not-yet")).to_contain_text("carry")
        leaver.get_by_role("button", name="Skip").click()
        at_question(leaver, 2)
        leaver.goto(server.site)
        leaver.get_by_role("link", name="Carry on as Leaver").click()
        at_question(leaver, 2)

        expect(teacher.locator("#class")).to_contain_text("3 joined, 2 finished", timeout=20_000)
        expect(teacher.get_by_role("row", name=MARKUP).locator(".mastered")).to_have_count(3)
        teacher.get_by_role("button", name="Close the test").click()
        teacher.get_by_role("link", name="Leaver").click()
        leaver.reload()
        expect(leaver.get_by_role("heading")).to_have_text("Your teacher has closed the test")
        teacher.get_by_text("Delete this learner").click()
        teacher.get_by_role("button", name="Delete for good").click()
        with teacher.expect_download() as download:
            teacher.get_by_role("link", name="Responses").click()
        download.value.save_as(tmp_path / "responses.csv")
    persons = ogive.score(tmp_path / "responses.csv", tmp_path / "bank.csv").persons
    assert dict(zip(persons["person"], persons["profile"], strict=True)) == {
        MARKUP: "111",
        "=1+1": "000",
    }
    assert trouble == []
    assert all(address.startswith(server.site) for address in requests)
