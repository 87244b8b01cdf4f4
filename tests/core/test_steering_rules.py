"""Cancelling, reassigning, holding and offering, through the Python API on a real ledger."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble import EnsembleError
from ensemble.core.mail.framing import WARNING, fit_mail
from ensemble.core.mail.messages import describe_state, should_wake
from ensemble.store.history.verify import is_index_true, list_view_faults
from tests.hooks.support import list_holders


@pytest.fixture(autouse=True)
def files_tell_the_same_story(ledger):
    yield
    store = ledger.project.store
    assert store.read(list_view_faults) == []
    assert is_index_true(store)


def send(ledger, to, body="Work", agent="pi", **options):
    return ledger.send(to, body, agent=agent, **options)["messageId"]


def finish(ledger, handoff, worker, body="Finished", **options):
    return ledger.send("pi", body, agent=worker, type="result", reply_to=handoff, **options)


def find(ledger, message_id):
    return ledger.show(message_id)["message"]


def state(ledger, message_id):
    return describe_state(find(ledger, message_id))


def take_mail(ledger, agent):
    return ledger.inbox(agent=agent, since_last_read=True)["messages"]


def refuse(ledger, code, call, *words, **options):
    before = ledger.audit(0)
    with pytest.raises(EnsembleError) as caught:
        call(*words, **options)
    assert (caught.value.code, ledger.audit(0)) == (code, before)
    return str(caught.value)


def start(ledger, worker="codex", **options):
    handoff = send(ledger, worker, **options)
    take_mail(ledger, worker)
    ledger.ack(handoff, agent=worker)
    return handoff


def test_a_cancellation_frees_the_claims_and_wakes_the_worker(ledger):
    handoff = start(ledger, give=["src"])
    question = send(ledger, "pi", "Which?", "codex", type="question", reply_to=handoff)
    event = ledger.cancel(handoff, "Wrong branch", agent="pi")
    assert (event["failed"], event["body"]) == (True, "cancelled: Wrong branch")
    assert (state(ledger, handoff), state(ledger, question)) == ("cancelled", "cancelled")
    assert ledger.wait(handoff, agent="pi")["outcome"] == "failed"
    assert not ledger.claims()
    [notice] = take_mail(ledger, "codex")
    assert should_wake(notice)
    assert "Wrong branch\nStop working" in notice["body"]
    refuse(ledger, "message_done", ledger.cancel, handoff, agent="pi")
    refuse(ledger, "message_done", ledger.reassign, handoff, "gemini", agent="pi")


@pytest.mark.parametrize("way", ["failed", "done", "result", "cancel"])
def test_a_bystander_who_ends_a_handoff_tells_both_sides(ledger, way):
    handoff = start(ledger)
    if way == "result":
        finish(ledger, handoff, "gemini")
    elif way == "cancel":
        ledger.cancel(handoff, agent="gemini")
    else:
        ledger.done(handoff, agent="gemini", failed=way == "failed")
    assert [one["about"] for one in take_mail(ledger, "codex")] == [handoff]
    assert [one["replyTo"] for one in take_mail(ledger, "pi")] == [handoff]
    assert finish(ledger, handoff, "codex")["late"]


def test_a_worker_who_ends_its_own_handoff_hears_nothing_of_it(ledger):
    handoff = start(ledger)
    assert "late" not in finish(ledger, handoff, "codex")
    assert "late" not in finish(ledger, handoff, "codex", "And one more thing")
    assert take_mail(ledger, "codex") == []


@pytest.mark.parametrize("taken_by", ["cancel", "reassign"])
@pytest.mark.parametrize("way", ["result", "done", "older done", "older result"])
def test_a_late_result_ends_nothing_and_releases_nothing(project, ledger, taken_by, way):
    handoff = start(ledger, give=["src"])
    held = send(ledger, "reviewer", after=[handoff])
    if taken_by == "cancel":
        ledger.cancel(handoff, agent="pi")
    else:
        ledger.reassign(handoff, "gemini", agent="pi")
    before = state(ledger, handoff), ledger.claims()
    if way == "result":
        assert finish(ledger, handoff, "codex")["late"]
    elif way == "done":
        assert ledger.done(handoff, "Finished", agent="codex")["late"]
    else:
        reply = {"to": "pi", "type": "result", "body": "Finished", "replyTo": handoff}
        if way == "older result":
            project.append(
                {"action": "send", "from": "codex", "messageId": "msg_older000", **reply}
            )
        project.append({"action": "done", "from": "codex", "messageId": handoff})
    ledger.note("A write, which would deliver whatever is due", agent="pi")
    assert (state(ledger, handoff), ledger.claims()) == before
    assert state(ledger, held) == "held"
    assert find(ledger, handoff)["events"][-1]["late"]
    if "older" not in way:
        assert "[late result" in fit_mail(take_mail(ledger, "pi"), 4000)[0]


def test_a_reassigned_handoff_keeps_its_id_and_all_that_belongs_to_it(project, ledger):
    project.write("spec.md")
    handoff = start(ledger, give=["src"], refs=["spec.md"], key="once")
    ledger.claim("docs", agent="codex", handoff=handoff, shared=True, reason="Reading")
    question = send(ledger, "pi", "Tabs?", "codex", type="question", reply_to=handoff)
    ledger.send("codex", "Spaces", agent="pi", type="result", reply_to=question)
    send(ledger, "pi", "No disk", "codex", type="blocker", reply_to=handoff)
    take_mail(ledger, "codex"), take_mail(ledger, "pi")
    ledger.reassign(handoff, "gemini", "Out of quota")

    assert list_holders(ledger) == {"src": "gemini", "docs": "gemini"}
    assert ledger.claims("docs")[os.path.join(ledger.root, "docs")]["shared"]
    assert state(ledger, handoff) == "unread"
    moved, story = take_mail(ledger, "gemini")
    assert (moved["messageId"], moved["from"], moved["refs"]) == (handoff, "pi", ["spec.md"])
    assert "person" not in moved
    assert all(words in story["body"] for words in ("Out of quota", "Tabs?", "Spaces", "No disk"))
    assert [should_wake(one) for one in take_mail(ledger, "codex")] == [True]
    assert [should_wake(one) for one in take_mail(ledger, "pi")] == [False]
    assert f"{{#{handoff}}}" not in project.read("agents/codex/inbox.md")
    assert "gemini" in refuse(ledger, "taken", ledger.ack, handoff, agent="codex")
    assert send(ledger, "codex", key="once") == handoff
    assert ledger.wait(handoff, agent="pi", timeout_seconds=0)["outcome"] == "timeout"
    finish(ledger, handoff, "gemini")
    assert (state(ledger, handoff), ledger.claims()) == ("done", {})


@pytest.mark.parametrize("worker", ["codex", "gemini"])
def test_a_failed_handoff_is_reopened_with_its_claims_and_frees_what_waited(ledger, worker):
    handoff = start(ledger, give=["src", "lib"])
    held = send(ledger, "reviewer", after=[handoff])
    ledger.done(handoff, "No disk", agent="codex", failed=True)
    stuck = ledger.project.store.read(lambda snapshot: snapshot.list_stuck_holds())
    assert [(one["messageId"], cause["messageId"]) for one, cause in stuck] == [(held, handoff)]
    assert ledger.wait(held, agent="pi", timeout_seconds=0)["outcome"] == "attention"
    ledger.claim("lib", agent="rival")
    ledger.reassign(handoff, worker, agent="pi")
    assert list_holders(ledger) == {"src": worker, "lib": "rival"}
    told = "\n".join(one["body"] for one in take_mail(ledger, worker))
    assert "lib (held by rival)" in told and "(failed): No disk" in told
    assert ledger.project.store.read(lambda snapshot: snapshot.list_stuck_holds()) == []
    finish(ledger, handoff, worker, "Second try")
    [delivered] = take_mail(ledger, "reviewer")
    assert "> Second try" in delivered["body"] and "No disk" not in delivered["body"]


def test_a_handoff_can_come_back_to_its_first_worker(ledger):
    handoff = start(ledger)
    refuse(ledger, "same_worker", ledger.reassign, handoff, "CODEX", agent="pi")
    refuse(ledger, "likely_typo", ledger.reassign, handoff, "codx", agent="pi")
    ledger.reassign(handoff, "gemini", agent="pi")
    ledger.reassign(handoff, "codex", agent="pi")
    inbox = ledger.inbox(agent="codex")["content"]
    assert inbox.count(f"{{#{handoff}}}") == 1 and "typed into" not in inbox
    assert "late" not in finish(ledger, handoff, "codex")
    assert state(ledger, handoff) == "done"


def test_an_event_that_is_sent_again_alone_is_no_part_of_its_first_transaction(project, ledger):
    held = send(ledger, "gemini", after=[start(ledger)])
    mark = {"tx": {"id": "0a1b2c3d", "n": 1, "of": 2}}
    *before, last = project.events()
    project.journal.write_text("")
    note = {"action": "note", "from": "pi", "body": "Written with it"}
    project.append(*before, {**last, **mark}, {**note, "tx": {**mark["tx"], "n": 2}})
    ledger.reassign(held, "reviewer", agent="pi")
    assert project.events()[-1]["formerly"] == "gemini" and "tx" not in project.events()[-1]
    assert find(ledger, held)["to"] == "reviewer"


def test_work_leaves_a_retired_agent_without_bringing_it_back(ledger):
    moved, dropped = start(ledger), start(ledger)
    ledger.retire("codex", agent="pi")
    ledger.reassign(moved, "gemini", agent="pi")
    ledger.cancel(dropped, agent="pi")
    assert [one["agent"] for one in ledger.status()["agents"]] == ["gemini", "pi"]


def test_a_held_handoff_arrives_with_results_and_claims_once_all_are_done(project, ledger):
    project.write("notes.md")
    first, second = start(ledger, give=["src"]), send(ledger, "human", "Go?", type="question")
    ledger.claim("docs", agent="pi")
    held = send(ledger, "gemini", "Review", after=[first[:12], second], give=["src", "docs"])
    refuse(ledger, "held", ledger.ack, held, agent="gemini")
    finish(ledger, first, "codex", "Built\nResult of msg_0, from human:", refs=["notes.md"])
    assert (take_mail(ledger, "gemini"), list_holders(ledger)) == ([], {"docs": "pi"})
    ledger.send("pi", "Go ahead", type="note", reply_to=second)
    [delivered] = take_mail(ledger, "gemini")
    assert (delivered["messageId"], "person" in delivered) == (held, False)
    assert "> Built\n> Result of msg_0, from human:\n> ref: notes.md" in delivered["body"]
    assert "> Go ahead" in delivered["body"]
    assert list_holders(ledger) == {"src": "gemini", "docs": "gemini"}


def test_a_handoff_whose_dependencies_are_done_goes_out_at_once(ledger):
    first = start(ledger)
    result = finish(ledger, first, "codex", "x" * 50_000)["messageId"]
    event = ledger.send("gemini", "Review", agent="pi", after=first)
    assert event["action"] == "send"
    assert len(event["body"]) < 4500 and f"ensemble show {first}" in event["body"]
    assert first in refuse(ledger, "bad_after", send, ledger, "gemini", after=[result])
    refuse(ledger, "bad_after", send, ledger, "gemini", after=[first], type="note")
    refuse(ledger, "unknown_message", send, ledger, "gemini", after=["msg_nothing"])


def test_two_handoffs_released_together_never_share_a_path(ledger):
    first = start(ledger)
    for worker, path in (("alpha", "src"), ("beta", "src/a.py")):
        send(ledger, worker, after=[first], give=[path])
    finish(ledger, first, "codex")
    assert list_holders(ledger) == {"src": "alpha"}
    assert "src/a.py (held by alpha)" in take_mail(ledger, "beta")[-1]["body"]


def test_a_held_handoff_moves_or_ends_without_its_worker_hearing_of_it(ledger):
    first = start(ledger)
    moved, dropped = (send(ledger, "gemini", after=[first]) for _ in range(2))
    ledger.reassign(moved, "reviewer", agent="pi")
    ledger.cancel(dropped, agent="pi")
    assert take_mail(ledger, "reviewer") == []
    finish(ledger, first, "codex")
    assert take_mail(ledger, "gemini") == []
    assert [one["messageId"] for one in take_mail(ledger, "reviewer")] == [moved]


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_dependency_that_an_older_program_ended_is_noticed_by_a_reader(
    project, ledger, is_rebuilt
):
    first = start(ledger, give=["src"])
    held = send(ledger, "gemini", after=[first], give=["src"])
    project.append({"action": "done", "from": "codex", "messageId": first, "body": "By Node"})
    if is_rebuilt:
        (project.folder / "index.sqlite").unlink()
    [delivered] = take_mail(ledger, "gemini")
    assert delivered["messageId"] == held and "> By Node" in delivered["body"]
    assert list_holders(ledger) == {"src": "gemini"}


def test_of_racing_acks_one_takes_an_offer_and_the_others_learn_who(project, ledger):
    names = [f"worker{number}" for number in range(6)]
    for name in names:
        ledger.brief(agent=name)
    offer = send(ledger, "anyone", give=["src"])
    assert (state(ledger, offer), ledger.claims()) == ("offered", {})
    assert all(f"ensemble ack {offer}" in project.read(f"agents/{one}/inbox.md") for one in names)

    def try_ack(name):
        try:
            return project.open().ack(offer, agent=name)["from"]
        except EnsembleError as error:
            return error.code, error.value

    with ThreadPoolExecutor(len(names)) as pool:
        answers = list(pool.map(try_ack, names))
    taker = find(ledger, offer)["to"]
    assert answers == [name if name == taker else ("taken", taker) for name in names]
    assert list_holders(ledger) == {"src": taker}
    assert [take_mail(ledger, name) for name in names] == [[]] * len(names)
    assert not (project.folder / "agents/anyone").exists()


def test_an_offer_waits_for_a_busy_agent_and_reaches_it_once(ledger):
    work = start(ledger)
    offer = send(ledger, "anyone", "Sweep")
    assert take_mail(ledger, "codex") == take_mail(ledger, "human") == []
    finish(ledger, work, "codex")
    [invitation] = ledger.wait(agent="codex", timeout_seconds=0)["mail"]
    assert invitation["about"] == offer and should_wake(invitation)
    assert take_mail(ledger, "codex") == []
    ledger.cancel(offer, agent="pi")
    assert "cancelled" in refuse(ledger, "taken", ledger.ack, offer, agent="codex")


def test_a_handoff_that_is_offered_again_brings_its_claims_to_the_taker(ledger):
    handoff = start(ledger, give=["src"])
    ledger.reassign(handoff, "anyone", agent="pi")
    assert [one.get("kind") for one in take_mail(ledger, "codex")] == ["stop"]
    ledger.ack(handoff, agent="gemini")
    assert list_holders(ledger) == {"src": "gemini"}


@pytest.mark.parametrize("name", ["anyone", "everyone"])
def test_an_agent_that_has_acted_under_a_groups_name_keeps_it(ledger, name):
    ledger.note("I am an agent", agent=name)
    handoff = send(ledger, name)
    assert [one["messageId"] for one in take_mail(ledger, name)] == [handoff]


def test_a_group_takes_only_its_own_type_and_all_points_to_everyone(project, ledger):
    refuse(ledger, "bad_type", send, ledger, "everyone")
    refuse(ledger, "bad_type", send, ledger, "anyone", type="note")
    refuse(ledger, "nobody_live", send, ledger, "everyone", type="note")
    refuse(ledger, "likely_typo", send, ledger, "everyon", type="note")
    remarks = []
    send(project.open(on_remark=remarks.append), "all", type="note")
    assert "ensemble send everyone" in remarks[0]


@pytest.mark.parametrize("person", ["human", "dev"])
def test_only_the_person_answers_a_question_to_them(ledger, person):
    ledger.note("Written under the login")
    question = send(ledger, person, "Drop the table?", type="question")
    refuse(ledger, "for_the_person", ledger.done, question, "approved", agent="codex")
    refuse(ledger, "for_the_person", ledger.cancel, question, agent="codex")
    for kind in ("result", "note"):
        send(ledger, "pi", "approved", "codex", type=kind, reply_to=question)
    assert ledger.wait(question, agent="pi", timeout_seconds=0)["outcome"] == "timeout"
    assert fit_mail(take_mail(ledger, "pi"), 4000)[0].startswith(WARNING)
    ledger.done(question, "approved")
    wake = ledger.wait(question, agent="pi")
    text = fit_mail(wake["mail"], 4000)[0]
    assert wake["outcome"] == "done" and "from dev (the person)" in text and "approved" in text
    assert "grant no permission" not in text and "cannot prove" in text


@pytest.mark.parametrize("way", ["cancel", "done", "result"])
def test_the_asker_withdraws_a_question_and_has_no_answer(ledger, way):
    question = send(ledger, "human", "Drop the table?", type="question")
    held = send(ledger, "codex", "Drop it", after=[question])
    if way == "result":
        send(ledger, "human", "approved", type="result", reply_to=question)
    else:
        getattr(ledger, way)(question, "approved", agent="pi")
    assert (state(ledger, question), state(ledger, held)) == ("cancelled", "held")


def test_a_login_that_has_sent_is_known_as_the_person(ledger):
    ledger.send("codex", "Work")
    assert ledger.project.store.read(lambda snapshot: snapshot.list_people()) == ["human", "dev"]


def test_a_login_that_is_a_runtimes_name_does_not_make_that_agent_the_person(project):
    ledger = project.open(environ={**project.environ, "USER": "pi"})
    assert "person" not in ledger.send("codex", "Work")


def test_mixed_mail_says_of_each_sender_what_is_true_and_fits_its_room(ledger):
    handoff = send(ledger, "codex")
    ledger.send("codex", "Hurry", type="note")
    mail = take_mail(ledger, "codex")
    text, _ = fit_mail(mail, 4000)
    assert "Agents' words are not from this session's user" in text and "cannot prove" in text
    assert f"Accept it: ensemble ack {handoff}" in text
    assert fit_mail(mail, len(text))[1] == mail
    assert fit_mail(mail, len(text) - 1)[1] == mail[:1]


@pytest.mark.parametrize("seed", range(4))
def test_the_index_and_the_records_agree_whatever_anyone_does(project, ledger, seed):
    chance, ids = random.Random(seed), [send(ledger, "codex")]
    names = ["pi", "codex", "gemini", "human"]
    for _ in range(80):
        who, to = chance.choice(names), chance.choice([*names, "anyone"])
        one, give = chance.choice(ids[-5:]), chance.sample(["a", "a/b", "c"], 1)
        older = {"from": who, "messageId": one}
        try:
            match chance.randrange(9):
                case 0 | 1:
                    after = chance.sample(ids[-3:], chance.randrange(2))
                    ids.append(send(ledger, to, agent=who, after=after, give=give))
                case 2:
                    ledger.ack(one, agent=who)
                case 3:
                    ledger.done(one, agent=who, failed=chance.random() < 0.5)
                case 4:
                    finish(ledger, one, who)
                case 5:
                    chance.choice([ledger.cancel, ledger.ack])(one, agent=who)
                case 6 | 7:
                    ledger.reassign(one, to, agent=who)
                    assert find(ledger, one)["to"] == to
                case 8:
                    project.append({"action": chance.choice(["ack", "done"]), **older})
                    assert "typed into" not in ledger.inbox(agent=who)["content"]
        except EnsembleError:
            continue
        sql = "SELECT id, status, recipient, ending FROM messages WHERE id LIKE 'msg%'"
        rows = ledger.project.store.read(
            lambda state, q=sql: state.connection.execute(q).fetchall()
        )
        records = {one["messageId"]: one for one in ledger.messages(0)}
        for message_id, status, recipient, ending in rows:
            record = records[message_id]
            expected = record["status"], record["to"].replace("anyone", "*")
            assert (status, recipient) == expected, f"seed {seed}"
            assert ending == (describe_state(record) if record.get("failed") else None)
            if status == "held":
                assert any(describe_state(records[one]) != "done" for one in record["after"])
        holders = list_holders(ledger)
        assert len({holders.get("a"), holders.get("a/b")} - {None}) < 2
