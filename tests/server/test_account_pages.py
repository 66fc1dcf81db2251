"""The account pages in a browser: from an invitation to a shared test, and out again."""

import zipfile

import pytest
from serving import as_command, sign_in
from signed_in_teachers import PASSWORD

pytestmark = pytest.mark.slow


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


@pytest.mark.parametrize(
    ("width", "schemes"), [(360, ("light", "dark")), (1200, ("dark", "light"))]
)
def test_from_an_invitation_to_a_shared_test(visit, accessible, tmp_path, width, schemes):
    first, second = visit(width), visit(width)

    def check(page, name):
        for scheme in schemes:
            page.emulate_media(color_scheme=scheme)
            accessible(page)
            page.screenshot(path=tmp_path / f"{name}-{width}-{scheme}.png", full_page=True)

    with as_command(str(tmp_path / "ogive.db"), "--demo") as server:
        sign_in(first, server).get_by_role("link", name="Account").click()
        first.get_by_label("What a new token is for").fill("Course platform")
        press(first, "Make a token")
        check(first, "token")
        first.get_by_role("link", name="Colleagues").click()
        first.get_by_label("Their name").fill("<b>maths</b>@school.example")
        press(first, "Invite")
        check(first, "colleagues")

        second.goto(first.locator("#once").inner_text())
        check(second, "password")
        second.get_by_label("New password").fill(PASSWORD)
        press(second, "Save and sign in")
        assert "no tests yet" in second.inner_text("main")

        first.goto(f"{server.site}/teacher/tests/demo")
        first.get_by_role("link", name="Share or export").click()
        first.get_by_label("<b>maths</b>").check()
        press(first, "Save")
        check(first, "sharing")

        press(second, "Sign out")
        second.get_by_label("Name").fill("<B>Maths</B>@school.example")
        second.get_by_label("Password").fill("not the password")
        press(second, "Sign in")
        check(second, "sign-in")
        second.get_by_label("Password").fill(PASSWORD)
        press(second, "Sign in")
        second.get_by_role("link", name="Subtracting fractions").click()
        second.get_by_role("link", name="Share or export").click()
        check(second, "shared")
        with second.expect_download() as download:
            second.get_by_role("link", name="Export this test").click()
        assert "bank.json" in zipfile.ZipFile(download.value.path()).namelist()

        second.get_by_role("link", name="Account").click()
        second.get_by_text("Delete your account").click()
        check(second, "account")
        second.get_by_label("Your password").fill(PASSWORD)
        press(second, "Delete for good")
        first.reload()
        assert "Nobody else has an account" in first.inner_text("main")
