"""What the page reads a page at a time, and the replies that only it offers."""

import json
from urllib.parse import urlencode

import pytest

from ensemble.cli.screen import draw_needs
from ensemble.dashboard import paging
from ensemble.dashboard.glance import take_glance
from ensemble.dashboard.review import find_claims
from tests.dashboard.support import serve
from tests.web.night import FINISHED, play_night, play_review


def ask(site, report, status=200, **query):
    response = site.request(f"api/{report}?{urlencode(query)}")
    assert response.status == status, response.text
    return json.loads(response.text)


def read_pages(read):
    pages = [read(None)]
    while pages[-1]["next"] is not None:
        pages.append(read(pages[-1]["next"]))
    return pages


@pytest.mark.parametrize("stretch", [37, 5000])
def test_pages_hold_everything_once_however_little_each_may_read(
    project, ledger, monkeypatch, stretch
):
    monkeypatch.setattr(paging, "PAGE_EVENTS_MAX", stretch)
    monkeypatch.setattr(paging, "FINISHED_EVENTS_MAX", stretch)
    play_night(project)
    ledger.claim(*(f"file-{number}.py" for number in range(70)), agent="pi")

    pages = read_pages(lambda at: paging.read_feed(ledger.project, at, paging.FeedFilter()))
    [claim, *rest] = [entry for page in pages for entry in page["items"]]
    assert (claim["path"], claim["others"], len(claim["paths"])) == ("file-0.py", 69, 70)
    mail = [
        one["action"] for one in project.events() if one["action"] not in ("inbox_clear", "claim")
    ]
    assert len({entry["seq"] for entry in rest}) == len(rest) == len(mail)

    pages = read_pages(lambda at: paging.read_finished(ledger.project, at, None))
    # A result and the ending that it causes may fall on two pages.
    outcomes = dict.fromkeys(row["outcome"] for page in pages for row in page["items"])
    assert list(outcomes) == [f"Part {number} is ported" for number in reversed(range(FINISHED))]
    assert (len(pages) > FINISHED) == (stretch == 37)


def test_watch_and_the_timeline_get_one_entry_for_a_claim_of_many_paths(ledger):
    ledger.note("Before", agent="pi")
    ledger.claim(*(f"file-{number}.py" for number in range(70)), agent="pi")
    glance = take_glance(ledger.project)
    assert [entry["kind"] for entry in glance["feed"]] == ["claim", "note", "init"]
    [lane] = glance["timeline"]["lanes"]
    assert ({bar["start"] for row in lane["rows"] for bar in row}, lane["omitted"]) == ({2}, 67)


def test_a_notice_that_repeats_a_deed_is_routine_and_one_that_stands_alone_is_not(ledger):
    handoff = ledger.send("codex", "Port it", agent="pi")["messageId"]
    ledger.done(handoff, "No access", agent="codex", failed=True)
    ledger.project.store.write(lambda draft: draft.add_notice("codex", "pi", "An audit"))
    for routine, echoes in ((False, []), (True, ["notice"])):
        page = paging.read_feed(ledger.project, None, paging.FeedFilter(routine=routine))
        for feed in (page["items"], take_glance(ledger.project, routine=routine)["feed"]):
            assert [one["kind"] for one in feed] == ["notice", *echoes, "failed", "handoff", "init"]


def test_a_search_for_your_words_covers_your_login_too(project, ledger):
    ledger.note("zebra one")
    ledger.note("zebra two", agent="human")
    ledger.note("zebra three", agent="pi")
    ledger.note("zebra four")
    with serve(project) as site:
        found = ask(site, "search", text="zebra", agent="human")
    assert [one["text"] for one in found] == ["zebra four", "zebra two", "zebra one"]


def test_a_need_carries_what_its_asker_wrote_later_and_nothing_else(ledger):
    ledger.send("human", "Earlier", agent="pi", type="note")
    question = ledger.send("human", "Drop users?", agent="pi", type="question")["messageId"]
    ledger.send("human", "I meant users_old", agent="pi", type="note", reply_to=question)
    ledger.send("human", "A bystander", agent="codex", type="note", reply_to=question)
    ledger.send("human", "And only on staging", agent="pi", type="note")
    [need] = take_glance(ledger.project)["needs"]
    later = ["I meant users_old", "And only on staging"]
    assert [one["text"] for one in need["followUps"]] == later
    assert "Later: I meant users_old" in draw_needs(take_glance(ledger.project))[1].plain


def test_a_path_starts_at_the_root_wherever_the_server_runs(project, ledger):
    project.write("lib/src/auth.py")
    ledger.claim("src/*.py", agent="codex")
    found = find_claims(project.open(cwd=project.root / "lib").project, "src/auth.py")
    assert [claim["label"] for claim in found["holders"]] == ["src/*.py"]


def test_reports_refuse_bad_queries_and_an_ended_request_is_not_ended_again(project, ledger):
    handoff = play_review(project)
    before = project.journal.read_bytes()
    with serve(project) as site:
        change = ask(site, "changes", id=handoff)[1]["change"]["changeId"]
        assert "+retry(3)" in ask(site, "diff", id=change, path="app.py")["hunks"]
        [only] = ask(site, "changes", path="app.py")
        assert only["change"]["changeId"] == change
        assert ask(site, "search", text="app.py")[0]["changeId"] == change
        assert len(ask(site, "feed", type="change")["items"]) == 2
        for report, query, code in [
            ("feed", {"before": "-1"}, "bad_request"),
            ("finished", {"seen": "9" * 30}, "bad_request"),
            ("feed", {"since": "soon"}, "bad_duration"),
            ("notes", {"ts": "never"}, "unknown_note"),
            ("diff", {"id": ""}, "unknown_change"),
            ("diff", {"id": handoff, "path": "other.py"}, "bad_path"),
            ("net", {"id": "msg_none"}, "unknown_message"),
            ("changes", {"id": "msg_none"}, "unknown_message"),
            ("claims", {"text": "a\0"}, "bad_path"),
        ]:
            assert ask(site, report, 400, **query)["code"] == code
        for action in ("decline", "done", "cancel", "ack"):
            seen = {"messageId": handoff, "seenTo": "ada", "seenState": "acked"}
            assert site.post(action, 400, body="No", **seen)["code"] == "changed_meanwhile"
        assert site.post("undo", changeId=handoff, dryRun=True)["dryRun"]
        assert site.post("undo", 400, changeId=handoff, seen=[change])["code"] == "stale"
    assert project.journal.read_bytes() == before
