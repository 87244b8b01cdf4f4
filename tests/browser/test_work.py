"""Work by task and by author: seeing it, moving it, committing it and taking it back."""

import pytest
from playwright.sync_api import expect

from ensemble.work.wishes import Wish, keep_wish
from tests.browser.support import confirm, press
from tests.tasks.conftest import ada, bob, no_hook_fails, repo, start  # noqa: F401
from tests.work.support import APP

# ruff: noqa: F811


def test_a_typed_task_is_seen_answered_reassigned_and_finished(ledger, ada, bob, page):
    ada.do("Add a cache", "cache.py", "Either:\n\n- Redis\n- memcached\n\nWhich do you want?")
    tile, need = page.locator(".tile", has_text="ada"), page.locator("#needs")
    for words in ("Add a cache", "main", "1 file uncommitted", "cache.py"):
        expect(tile).to_contain_text(words)
    expect(need.locator(".quote li")).to_have_text(["Redis", "memcached"])
    need.get_by_label("Answer ada").fill("Redis")
    press(need, "Send")
    expect(page).to_have_title("project · ensemble")
    assert "Redis" in ada.fire("FileChanged")

    ada.say("I could not finish: the registry refuses my token.")
    press(need, "Reassign…")
    expect(page.locator(".asks .subject")).to_have_text("your task for ada: Add a cache")
    page.get_by_label("New worker").fill("bob")
    confirm(page, "Reassign")
    expect(page.locator(".tile", has_text="bob")).to_contain_text("cache.py")

    ada.do("Write a changelog", "CHANGES.md", "It lists **both** fixes.")
    row = page.locator("#finished .ending")
    expect(row).to_contain_text("Write a changelog")
    expect(row).to_contain_text("It lists both fixes.")
    row.locator(".opens").click()
    expect(page.locator("#thread .later strong")).to_have_text("both")
    press(page.locator("#thread"), "Reassign…")
    page.get_by_label("New worker").fill("bob")
    confirm(page, "Reassign")
    expect(page.locator("#thread #toast")).to_have_text("Reassigned to bob.")


@pytest.mark.parametrize("size", ["phone"], indirect=True)
def test_a_task_is_reviewed_as_one_diff_and_undone_by_file(repo, ledger, ada, page):
    ada.hear("Retry the connection")
    ada.edit("<i>.txt", "", "<b>swordfish</b>\n" * 400)
    for old, new in (("line 2\n", "retry(1)\n"), ("retry(1)", "retry(2)"), ("(2)", "(3)")):
        ada.edit("app.py", old, new)
    ada.say("It retries now.")
    press(page, "Review 2 files")
    drawer, app = page.locator("#thread"), page.locator(".diff", has_text="app.py")
    expect(drawer.locator(".asked")).to_have_text("Retry the connection")
    expect(app.locator(".added, .removed")).to_have_text(["-line 2", "+retry(3)"])
    expect(drawer.locator(".added")).to_have_count(30)
    press(drawer, "Show all 401 lines")
    expect(drawer.locator(".added")).to_have_count(401)
    expect(drawer.locator("b, i")).to_have_count(0)
    ledger.redact(ledger.note("It is swordfish", agent="ada")["ts"], "swordfish", agent="human")
    expect(drawer.locator(".added").first).to_have_text("+<b>[redacted]</b>")

    press(app, "Undo this file…")
    expect(page.locator(".asks .paths")).to_have_text("rewrite app.py")
    confirm(page, "Undo")
    expect(app.locator(".pill")).to_have_text("undone")
    assert (repo.root / "app.py").read_text() == APP
    assert (repo.root / "<i>.txt").exists()
    press(app, "History")
    expect(drawer.locator(".head .pill")).to_have_text(["undone"] * 3)
    press(drawer, "Close")
    expect(page.locator("#finished .pill")).to_contain_text(["done", "partly undone"])


def test_each_authors_lines_are_shown_and_committed_or_undone_alone(repo, ada, bob, page):
    ada.edit("app.py", "line 2\n", "of ada\n")
    bob.edit("app.py", "line 3\n", "draft\n")
    bob.edit("app.py", "draft\n", "of bob\n")
    repo.write("app.py", (repo.root / "app.py").read_text() + "by hand\n")
    press(page, "Uncommitted lines")
    posts = page.locator("#thread .post")
    expect(posts.locator(".head .name")).to_have_text(["ada", "bob", "you"])
    expect(posts.locator(".added")).to_have_text(["+of ada", "+of bob", "+by hand"])

    press(posts.first, "Commit…")
    page.get_by_label("Commit message").fill("Take ada's")
    ada.edit("app.py", "line 9\n", "unseen\n")
    press(page, "Commit")
    expect(page.locator(".asks .error")).to_contain_text("the lines of ada have changed")
    press(page.locator(".asks"), "Close")
    expect(posts.first).to_contain_text("+unseen")
    press(posts.first, "Commit…")
    confirm(page, "Commit")
    expect(posts.locator(".head .name")).to_have_text(["bob", "you"])
    committed = APP.replace("line 2\n", "of ada\n").replace("line 9\n", "unseen\n")
    assert repo.git("show", "HEAD:app.py") == committed
    assert repo.git("log", "-1", "--format=%s") == "Take ada's\n"

    press(posts.first, "Undo these lines…")
    confirm(page, "Undo")
    expect(posts.locator(".head .name")).to_have_text(["you"])
    assert (repo.root / "app.py").read_text() == committed + "by hand\n"


def test_a_commit_that_a_sandbox_refused_is_made_with_its_message(repo, ledger, ada, page):
    for path in ("named.py", "other.py"):
        ada.edit(path, "", f"{path}\n")
    ada.stop()
    stamp = ledger.project.stamp_now()
    keep_wish(ledger.project, Wish("ada", stamp, "Add one file", ledger.root, ["named.py"]))
    press(page.locator("#needs"), "Commit…")
    expect(page.locator(".asks .paths")).to_have_text("added named.py")
    confirm(page, "Commit")
    expect(page.locator("#needs .need")).to_have_count(0)
    assert repo.git("show", "--format=%s", "--name-only") == "Add one file\n\nnamed.py\n"
