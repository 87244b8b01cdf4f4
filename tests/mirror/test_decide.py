import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.mirror.rules.kinds import MILESTONE_KINDS, NOISE_KINDS
from ensemble.mirror.rules.team import Team
from ensemble.mirror.rules.user_rules import parse_rules
from ensemble.mirror.weights import load_model
from tests.mirror.support import GUESS, SPEND, decide

RESULT = "Result: the export fix is merged and all 88 tests pass. The report is in out/export.md."
KEEP_ALL = parse_rules([{"action": "keep", "pattern": "*"}])


def say(text, to=None):
    return decide("team-lead", to, text, outside=["pi", "codex"])


@pytest.mark.parametrize("rules", [(), KEEP_ALL])
@pytest.mark.parametrize(
    ("sender", "recipient", "rule"),
    [
        ("tester", "team-lead", "structure:from-teammate"),
        ("tester", "pi", "structure:from-teammate"),
        ("tester", None, "structure:from-teammate"),
        ("", "human", "structure:from-teammate"),
        ("team-lead", "tester", "structure:to-teammate"),
        ("team-lead", "*", "structure:to-teammate"),
        ("team-lead", "Team-Lead", "structure:to-teammate"),
    ],
)
def test_team_traffic_is_dropped_however_it_sounds(sender, recipient, rule, rules):
    decision = decide(sender, recipient, RESULT, outside=["pi", "team-lead"], rules=rules)
    assert decision == ("drop", "teammate", rule)


@pytest.mark.parametrize("recipient", [None, "", "pi", " PI ", "Human"])
def test_the_lead_is_heard_in_any_letter_case(recipient):
    decision = decide("BOSS", recipient, RESULT, lead="Boss", outside=["Pi"])
    assert decision == ("mirror", "result", "classifier:milestone")


@pytest.mark.parametrize(
    ("kind", "to", "text"),
    [
        ("accept", "pi", "Accepted your handoff, we're taking the importer rewrite."),
        ("claim", None, "Claiming src/export/ until the rewrite lands, please don't edit it."),
        ("run", None, "Kicked off the full load test on staging, ETA two hours."),
        ("fact", None, "Confirmed: the price is wrong because cached tokens are counted twice."),
        ("fact", "pi", "The refresh token is never rotated, so a stolen one works forever."),
        ("blocker", "human", "We're blocked until an admin grants access to the bucket."),
        ("question", "codex", "Should the export keep the old column names, or use yours?"),
        ("finish", "pi", "All done on our side. Handing control back to you."),
    ],
)
def test_a_milestone_is_mirrored(kind, to, text):
    assert say(text, to) == ("mirror", kind, "classifier:milestone")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("teammate", "Told the tester to pick up task 4 once the reviewer is idle."),
        ("debate", "One reviewer argues for a queue and the other disagrees; I'm torn."),
        ("hypothesis", "Result: maybe it's the cache, but that is only a guess."),
        ("cost", "We've spent 400k tokens so far, about $5."),
        ("scrollback", "$ pytest -q\nFAILED tests/test_a.py::test_b\n1 failed in 0.31s"),
        ("scrollback", f"```\n{RESULT}\n```"),
        ("topology", "Spawned three teammates, each in its own tmux pane."),
        ("narration", "Let me look at the exporter first."),
    ],
)
def test_noise_is_dropped(kind, text):
    assert say(text)[:2] == ("drop", kind)


@pytest.mark.parametrize("text", ["", " \n\t"])
def test_no_rule_keeps_empty_text(text):
    assert decide("team-lead", None, text, rules=KEEP_ALL).rule == "structure:empty"


@pytest.mark.parametrize(
    "text",
    [
        "Result: 修正はマージされ、すべてのテストが通りました。",
        "Готово: исправление в PR 12, все тесты проходят.",
        "Der Fix ist gemerged und alle Tests sind grün, Report in out/export.md.",
        "Le patch est mergé dans la branche main, les tests passent.",
        "El fix ya está en el branch main y los tests pasan.",
        "O handoff foi aceito, os testes passam no branch main.",
        "Korjaus yhdistetty, kaikki testit menevät läpi: out/export.md",
        "Bản sửa lỗi đã được hợp nhất vào nhánh main.",
    ],
)
def test_other_languages_are_dropped_as_unsure_unless_a_rule_keeps_them(text):
    assert say(text, "pi")[::2] == ("drop", "unsure:not-english")
    assert decide("team-lead", None, text, rules=KEEP_ALL).decision == "mirror"


def test_english_may_quote_another_language():
    assert say(RESULT + " It covers names like Müller and 東京.").decision == "mirror"


@settings(deadline=None)
@given(st.text(st.characters()), st.sampled_from([None, "pi"]))
def test_any_text_gets_a_decision_whose_kind_fits(text, to):
    decision, kind, rule = say(text, to)
    assert kind in {"mirror": MILESTONE_KINDS, "drop": NOISE_KINDS}[decision]
    assert rule.startswith(("structure:", "classifier:", "unsure:"))


@given(st.text("abAB-"), st.text("abAB-", min_size=1), st.text())
def test_nothing_from_or_to_a_teammate_is_ever_mirrored(sender, recipient, text):
    assert decide(sender, "human", text, rules=KEEP_ALL).decision == "drop"
    assert decide("team-lead", recipient, text, rules=KEEP_ALL).decision == "drop"


def test_the_weights_load_only_when_there_is_text_to_judge():
    loads = []
    team = Team("team-lead", lambda: loads.append(1) or load_model())
    team.decide("tester", None, "Done.")
    assert not loads
    team.decide("team-lead", None, "Done.")
    assert loads


@pytest.mark.parametrize(
    "text",
    [
        "**Changed**\n- `src/sort.py`: escaped the column name\n- Added two tests",
        "| File | Change |\n|---|---|\n| `src/sort.py` | Fixed the sort, added a test |",
        "https://git.example.com/team/shop/pull/12",
        "Still waiting for both reviewers. In the meantime I pushed 4be19d0.",
        "プルリクエストを作成しました: https://git.example.com/team/shop/-/merge_requests/12",
    ],
)
def test_markdown_reports_and_pull_requests_are_results(text):
    assert say(text)[:2] == ("mirror", "result")


@pytest.mark.parametrize(
    "text",
    [
        "## Files changed",
        "---",
        "- [ ] Tests pass\n- [ ] Changelog updated\n- [ ] Merged to main",
        "**Plan**\n1. Add an index\n2. Rewrite the query\n3. Update the tests",
        "sort-dev is working through the review comments. Waiting for it to finish.",
    ],
)
def test_headings_plans_and_progress_are_noise(text):
    assert say(text).decision == "drop"


@pytest.mark.parametrize(
    "text",
    [
        "`render()` reads the template, fills in each field and returns the page as a string.",
        "**How login works:**\n1. The form posts a code\n2. The server checks it and sets a cookie",
        "| | Cron | Queue |\n|---|---|---|\n| Delay | A minute | None |\n| Setup | None | Redis |",
        "The exporter will write one file a month, and the report will link to each.",
    ],
)
def test_explanations_comparisons_and_forecasts_are_noise(text):
    assert say(text).decision == "drop"


def test_a_blocked_team_is_heard_amid_talk_about_the_team():
    talk = "Both reviewers are idle, and I told the tester to stand by. Waiting for the coder."
    assert say(talk).decision == "drop"
    blocked = say(f"{talk} The team is blocked on the licence. {talk}")
    assert blocked == ("mirror", "blocker", "classifier:blocked")


def test_a_teammates_name_tells_progress_from_a_result():
    text = "kestrel finished its part and importer is on the next one."
    named = decide("team-lead", None, text, teammates=["Kestrel", "importer"])
    assert named == say("teammate finished its part and teammate is on the next one.")
    assert named[:2] == ("drop", "teammate")


def test_a_message_keeps_its_milestones_with_their_lists_and_mail_stays_whole():
    report = "The export is fixed. Here is what changed:\n\n- Escaped the column\n- Added a test"
    text = f"{GUESS}\n\n{report}\n\n---\n\n{SPEND}"
    team = Team("team-lead", load_model)
    assert team.decide("team-lead", None, text)[1] == report
    decision, kept = team.decide("team-lead", "pi", text)
    assert (decision.decision, kept) == ("mirror", text)
