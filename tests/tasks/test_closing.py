"""The messages here are model-written and model-labelled."""

import pytest

from ensemble.tasks.rules.closing import judge_ending

ASKED = [
    "I need your decision",
    "I need your decision: drop the old column, or keep it for a release?",
    "The schema is drafted. Should the ids be UUIDs or integers?",
    "Should I delete the legacy table?",
    "Do you want me to use Redis or memcached?",
    "Which database should this target?\n\n1. Postgres\n\n2. SQLite\n\n3. Both",
    "Two ways are open:\n\n- A: rewrite\n- B: patch\n\nLet me know which you prefer.",
    "What is the bucket's name? I'll put it into the config once I have it.",
    "The migration is written. Please confirm before I run it on production.",
    "Can you give me the staging password?",
    "I wrote the client. I need an API key from you to go on.",
    "Is it okay to drop support for Python 3.9?",
    "The script is ready. Once you have logged in to npm, I'll continue with the release.",
    "The plan is written. Any objections before I start?",
    "Soll die alte Tabelle bleiben?",
    "古いテーブルは残しますか\uff1f",
]
BLOCKED = [
    "I could not finish",
    "I couldn\u2019t finish the migration: the database refuses connections.",
    "I wasn't able to get the build to pass.\n\nWhat I tried:\n\nA clean.\n\nA pin.\n\nA patch.",
    "I'm blocked on missing credentials for the registry.",
    "Blocked: the token has expired.",
    "The code is written, but I can't push because the branch is protected.",
    "Unable to continue without the signing key.",
    "The task is not finished. Three tests still fail.",
    "I don't have permission to write to /etc, so I stopped there.",
    "I could not install the driver, so I have stopped. Want me to try another?",
    "The deploy is blocked until someone renews the certificate.",
    "The upgrade cannot be completed without a newer compiler.",
]
DONE = [
    "",
    "Done. Want me to add tests too?",
    "All 40 tests pass. Would you like me to commit this, or leave it for your review?",
    "The page is in. Should I also update the README?",
    "Fixed. Shall I commit and push?",
    "Should I add tests for this as well?",
    "Added the flag. Let me know if you need anything else.",
    "It is renamed everywhere. Does that look right?",
    "Merged. What's next?",
    "That is merged. On to the parser next?",
    "The layout is in. Any wishes?",
    "The helper is a little odd. Worth tidying now?",
    "Why did it fail? The cache key lacked the version. That is fixed.",
    'The prompt now reads "Overwrite the file?"',
    "It prints:\n\n```\nContinue?\n```",
    "I couldn't use the old client, so I wrote a small one instead. All tests pass.",
    "The fix is in. I could not run the tests here, as Docker is missing.",
    "Users who are blocked now see a banner. The parser can't crash on empty input any more.",
    "Done. The warning now shows whenever we can't reach the server.",
    "Requests that failed to parse are now logged.",
    "If you want another colour, let me know which.",
    "The button is blocked until the form is valid, as you asked.",
]


@pytest.mark.parametrize(
    ("state", "messages"), [("asked", ASKED), ("blocked", BLOCKED), ("done", DONE)]
)
def test_only_what_the_work_cannot_go_on_without_is_a_need(state, messages):
    assert [words for words in messages if judge_ending(words) != state] == []
