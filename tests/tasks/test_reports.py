from ensemble.dashboard.glance import take_glance
from ensemble.dashboard.tail import tell_event

from .support import list_files


def test_resume_tells_each_piece_of_work(repo, ada, bob):
    for number in range(6):
        ada.hear(f"Add page {number}")
        ada.edit(f"page{number}.py", "", "p\n")
        ada.shell(f"git add -A && git commit -qm 'Commit page {number}'")
        ada.say(f"Page {number} is in.")
    ada.do("Add a footer", "footer.py", "The footer is in.")
    ada.hear("Fix the first page")
    ada.edit("page0.py", "p", "q")
    ada.say("Fixed.")
    bob.do("Add a cache", "cache.py", "I need your decision: Redis or memcached?")

    items = repo.run("resume").stdout.split("\n- ")
    assert "Left out" not in items[-1]

    def find(words):
        [item] = [one for one in items if words in one]
        return item

    for number in range(6):
        item = find(f"| Add page {number}")
        assert "→ ada" in item and f"Page {number} is in." in item and "uncommitted" not in item
        assert f"on main: Commit page {number}" in item
    assert "changed: footer.py (uncommitted on main)" in find("Add a footer")
    assert "changed: page0.py (uncommitted on main)" in find("Fix the first page")
    assert find("Add a cache").count("Redis or memcached?") == 1
    assert "changed: cache.py (uncommitted on main)" in find("Add a cache")


def test_work_for_no_task_is_reported_too(repo, ada):
    ada.edit("a.py", "", "a\n")
    ada.shell("git add -A && git commit -qm 'On its own'")
    ada.edit("b.py", "", "b\n")
    text = repo.run("resume").stdout.partition("Other work:\n- ada\n")[2]
    assert ": On its own\n  uncommitted: b.py" in text


def test_talk_about_claims_is_no_result(repo):
    asked = repo.send("ada", "bob", "May I have app.py?", "--type", "question")
    repo.send("bob", "ada", "Released, go ahead", "--type", "result", "--reply-to", asked)
    for words in ("Released lib/util.py for you", "Released v1.2 to PyPI"):
        repo.send("bob", "ada", words, "--type", "result")
    assert [one["body"] for one in repo.json("resume")["results"]] == ["Released v1.2 to PyPI"]


def test_search_and_watch_cover_tasks(repo, ledger, ada):
    ada.do("Add a zebra", "z.py", "It has stripes.")
    assert "human → ada [task] Add a zebra" in repo.run("search", "zebra").stdout
    assert "ada [task] It has stripes." in repo.run("search", "stripes", "--type", "task").stdout
    lines = [tell_event(ledger.project, event) for event in repo.events()]
    assert any("ada began the task" in one and one.endswith("Add a zebra") for one in lines)
    glance = take_glance(ledger.project)
    assert [(one["verb"], one["about"]) for one in glance["feed"] if one["kind"] == "task"] == [
        ("finished the task", "Add a zebra"),
        ("began the task", "Add a zebra"),
    ]
    card = glance["agents"][0]
    assert (card["task"]["text"], card["branch"], card["uncommitted"]) == (
        *("Add a zebra", "main", ["z.py"]),
    )


def test_with_two_handoffs_acked_the_order_of_results_files_the_edits(repo, ledger, ada):
    first, second = (repo.send("pi", "ada", words) for words in ("Do one", "Do two, in named.py"))
    ada.run("ack", first)
    ada.run("ack", second)
    ada.edit("one.py", "", "1\n")
    ada.edit("named.py", "", "n\n")
    result = ledger.send("pi", "Done", agent="ada", type="result", reply_to=first)
    assert result["work"][0] == "changed: one.py (added)" and "a guess" in result["work"][-1]
    ada.edit("two.py", "", "2\n")
    ledger.done(second, agent="ada")
    assert list_files(ledger, first) == ["one.py"]
    assert list_files(ledger, second) == ["named.py", "two.py"]
    assert f"probably for {first}" in repo.run("changes", first).stdout
    assert "a guess" in repo.run("show", first).stdout
    assert ledger.doctor()["ok"]


def test_the_mirror_does_not_repeat_a_blocker_that_was_just_sent(repo, ada):
    handoff = repo.send("pi", "ada", "Deploy to staging")
    ada.run("ack", handoff)
    words = "The staging deploy token has expired", "--type", "blocker", "--reply-to", handoff
    ada.run("send", "pi", *words)
    ada.say("I'm blocked: I cannot deploy until someone renews the expired staging token.")
    assert [one for one in repo.events() if one["action"] == "note"] == []
