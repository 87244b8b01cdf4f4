"""The tables that change events fill."""

# A place is a checkout on one machine. Agents are given by key, except in `owners`.
# `change_files` has a row for each path of a change, and `uncommitted` one for each owner of a
# file, in which `first_seq` and `seq` are the owner's first and last change to it.
# `change_news` says who must hear of a change; the empty name stands for everyone at its place.
CHANGE_TABLES = """
CREATE TABLE changes (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, ts, about, agents, place, undone_by);
CREATE INDEX changes_about ON changes (about) WHERE about IS NOT NULL;
CREATE TABLE undoings (id, path, by, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX undoings_by ON undoings (by);
CREATE TABLE change_files (
    path TEXT, seq INTEGER, place, author, before, after, owners, PRIMARY KEY (path, seq)
) WITHOUT ROWID;
CREATE INDEX change_files_seq ON change_files (seq);
CREATE TABLE uncommitted (
    place, path, agent, name, first_seq, seq, PRIMARY KEY (place, path, agent)
) WITHOUT ROWID;
CREATE TABLE change_news (agent, seq INTEGER, PRIMARY KEY (agent, seq)) WITHOUT ROWID;
CREATE TABLE losses (
    path, place, victim, seq, version, PRIMARY KEY (path, place, victim, seq)
) WITHOUT ROWID;
"""
