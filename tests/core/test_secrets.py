import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble.core.secrets import find_secret, redact

# Keys are put together here so that no scanner takes this file for a leak.
TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
KEYS = [
    ("Anthropic key", "sk-ant-api03-" + TAIL),
    ("OpenAI-style key", "sk-proj-" + TAIL),
    ("OpenAI-style key", "sk-" + "a" * 40),
    ("GitHub token", "ghp_" + TAIL),
    ("GitHub token", "github_pat_" + TAIL),
    ("GitLab token", "glpat-" + TAIL),
    ("AWS access key", "AKIA" + "Q2W3E4R5T6Y7U2I3"),
    ("Google key", "AIza" + TAIL),
    ("Slack token", "xoxb-" + "1234-5678-" + TAIL),
    ("Stripe key", "sk_live_" + TAIL),
    ("npm token", "npm_" + TAIL),
    ("PyPI token", "pypi-Ag" + TAIL),
    ("Hugging Face token", "hf_" + TAIL),
    ("SendGrid key", f"SG.{TAIL}.{TAIL}"),
    ("API key", "gsk_" + TAIL),
    ("JWT", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
    ("private key", f"{BEGIN}\n{TAIL}\n{END}"),
]


@pytest.mark.parametrize(("kind", "key"), KEYS)
@pytest.mark.parametrize("frame", ["{}", "use `{}` now", "鍵は{}です", 'x="a\\n{}"', "({})"])
def test_a_key_is_named_and_only_the_key_is_hidden(kind, key, frame):
    assert find_secret(frame.format(key)) == kind
    assert redact(frame.format(key)) == frame.format("[redacted]")


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("postgres://app:{}@db:5432/main", "hunter2"),
        ("redis://:{}@cache", "p@ss:word"),
        ("amqp://app:{}@queue/", "ab/cd+ef"),
        ("https://me@example.org:{}@example.org/x", "hunter2"),
        ("Authorization: Bearer {}", "abcdefgh"),
        ("-H 'authorization: basic {}' -v", "dXNlcjpwYXNz"),
        ("send Bearer {} along", TAIL),
        ("curl -u admin:{} example.org", "hunter2"),
        ("DB_PASSWORD={} make run", "swordfish"),
        ("PGPASSWORD={} psql", "a&b;c"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ('{{"password": "{}", "port": 1}}', 'two \\"words'),
        ('{{\\"password\\": \\"{}\\"}}', "hunter2"),
        ("password = '{}'", "two words"),
        ("Server=db;Pwd={};Port=1", "hunter2"),
        ("the password is {} for now", "Tr0ub4dor&3"),
        ("mysql --password {} -h db", "Tr0ub4dor"),
        ("/cb?access_token={}&state=1", TAIL),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG+" + TAIL),
        ("X-Api-Key: {}", TAIL),
        ("export SESSION_SECRET={}", "keyboardcat"),
        ("https://hooks.slack.com/services/{}", "T01/B01/" + TAIL),
        ("before {}", f"{BEGIN}\n{TAIL}\ncut short"),
    ],
)
def test_a_value_is_hidden_and_its_setting_stays(frame, secret):
    assert find_secret(frame.format(secret))
    assert redact(frame.format(secret)) == frame.format("[redacted]")
    assert find_secret(frame.format("[redacted]")) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The token count is off by one; max_tokens=4096 and tokens: 120000.",
        "Refresh token: expires after 15 minutes.",
        "The bearer token is dropped by the proxy. Basic authentication works.",
        "About the password: it is never logged. The password is hashed.",
        "Fixed in 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39, see msg_m4x9k2ab_7f3a9c1d.",
        "token: msg_m4x9k2ab_7f3a9c1d",
        "Bad token: src/oauth2/token.py:42",
        "password=$DB_PASSWORD token=${TOKEN} api_key=<your key> password=***",
        "password = os.environ['DB_PASSWORD']; token = get_token()",
        "def login(password: str, token: str | None = None)",
        "Authorization: Bearer $TOKEN",
        "postgres://app:${PASSWORD}@db/main git@example.org:a/b.git",
        "http://localhost:4873/@scope/name and ssh://git@example.org:22/a",
        "task-runner-configuration-v2 and sk-learn-compatible-estimators",
        "PWD=/home/me tests pass: 12",
        "-----BEGIN PUBLIC KEY-----",
    ],
)
def test_ordinary_talk_stays_intact(text):
    assert find_secret(text) is None
    assert redact(text) == text


@given(st.text(), st.sampled_from(KEYS), st.text())
def test_a_key_never_survives_its_surroundings(before, key, after):
    assert key[1] not in redact(f"{before} {key[1]} {after}")


@given(st.lists(st.sampled_from([*"=:\"'@/ \n\\", "password", "token", "://", "x1", TAIL])))
def test_text_changes_only_when_a_secret_is_found(pieces):
    text = "".join(pieces)
    assert (redact(text) != text) == (find_secret(text) is not None)
