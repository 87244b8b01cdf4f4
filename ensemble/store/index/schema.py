"""The tables that the fold fills."""

from ensemble.store.index.change_tables import CHANGE_TABLES

SCHEMA_VERSION = 9

# The `recipient` of an offer that nobody has taken. No agent can have this name.
NOBODY = "*"
# A column of names compares as `Name` does.
_NAME = "TEXT COLLATE NOCASE"

# `events.action` is NULL for a malformed line, '' for an event that is kept but not understood,
# '!' for a known one with unusable fields, and '-' for one whose transaction was cut short.
# A mention is a step where it bears on the message's state, and not where it is only `about` it.
# `is_step` is 2 for the message's own events, which are listed once it has more than one.
# `messages.retained` is NULL for one that lies in no inbox: it is held, or was offered.
# The copy that a reassignment leaves in the old worker's archive has `@` before its id.
# `ending` is NULL, 'failed' or 'cancelled', and `former` lists the workers it was taken from.
# `dependencies` has rows only for handoffs that are still held.
# `guesses` has the changes that may be for any of several handoffs, `among`.
SCHEMA = f"""
BEGIN;
CREATE TABLE roots (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE events (seq INTEGER PRIMARY KEY, action TEXT, line TEXT NOT NULL);
CREATE INDEX notes ON events (seq) WHERE action = 'note';
CREATE INDEX failures ON events (seq) WHERE action = 'done' AND instr(line, '"failed"');
CREATE TABLE agents (
    key {_NAME} PRIMARY KEY, name, since, first_seq, listed, retired, acted_at, last_read_at,
    pending, unread, is_person
) WITHOUT ROWID;
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT, ts, sender {_NAME}, recipient {_NAME}, type, status,
    reply_to, retry_key, unread, retained, read_at, ending, former, is_due
);
CREATE INDEX by_id ON messages (id);
CREATE INDEX by_retry_key ON messages (sender, retry_key) WHERE retry_key IS NOT NULL;
CREATE INDEX open ON messages (seq) WHERE status != 'done';
CREATE INDEX open_to ON messages (recipient, status) WHERE status != 'done';
CREATE INDEX blockers ON messages (reply_to) WHERE type = 'blocker';
CREATE INDEX tasks ON messages (seq) WHERE type = 'task';
CREATE INDEX open_tasks ON messages (recipient) WHERE type = 'task' AND status != 'done';
CREATE INDEX unread ON messages (recipient) WHERE unread;
CREATE INDEX retained ON messages (recipient) WHERE retained;
CREATE INDEX due ON messages (seq) WHERE is_due;
CREATE TABLE dependencies (id TEXT, dependency TEXT, PRIMARY KEY (dependency, id)) WITHOUT ROWID;
CREATE INDEX by_dependent ON dependencies (id);
CREATE TABLE mentions (id TEXT, is_step, seq INTEGER, PRIMARY KEY (id, is_step, seq)) WITHOUT ROWID;
CREATE TABLE claims (
    seq INTEGER PRIMARY KEY, key, holder {_NAME}, anchor, needle, path, expires_at, handoff, area
);
CREATE INDEX by_anchor ON claims (anchor, needle);
CREATE INDEX by_holder ON claims (holder);
CREATE INDEX by_path ON claims (path);
CREATE INDEX by_handoff ON claims (handoff) WHERE handoff IS NOT NULL;
CREATE INDEX by_expiry ON claims (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE releases (anchor, path, checkout, seq, PRIMARY KEY (anchor, path)) WITHOUT ROWID;
CREATE TABLE guesses (seq INTEGER PRIMARY KEY, among, is_open);
CREATE INDEX open_guesses ON guesses (seq) WHERE is_open;
{CHANGE_TABLES}
PRAGMA user_version = {SCHEMA_VERSION};
"""
