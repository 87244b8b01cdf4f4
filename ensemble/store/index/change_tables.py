"""The tables that change events fill."""

# A place is a checkout on one machine. Agents are given by key, except in `names`.
# `change_files` has a row for each path of a change. `open_files` has one for each file with
# changes since it was last committed whole, from which its weave is made.
# `losses` has the lines that are still gone. Those that an edit or the person removed are no need.
# `change_news` says who must hear of a change; the empty name stands for everyone at its place.
CHANGE_TABLES = """
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY, id TEXT UNIQUE, ts, about, agents, place, names, member, head,
    is_edit, is_undo, is_unsure, undone_by
);
CREATE INDEX changes_about ON changes (about) WHERE about IS NOT NULL;
CREATE TABLE undoings (id, path, by, PRIMARY KEY (id, path)) WITHOUT ROWID;
CREATE INDEX undoings_by ON undoings (by);
CREATE TABLE change_files (
    path TEXT, seq INTEGER, place, author, before, after, is_probable, source,
    PRIMARY KEY (path, seq)
) WITHOUT ROWID;
CREATE INDEX change_files_seq ON change_files (seq);
CREATE TABLE open_files (
    place, path, first_seq, steps, sole, is_dirty, PRIMARY KEY (place, path)
) WITHOUT ROWID;
CREATE INDEX dirty_files ON open_files (place) WHERE is_dirty;
CREATE INDEX gifts ON events (seq)
    WHERE action IN ('claim', 'claim_update') AND instr(line, '"via":"give"');
CREATE TABLE change_news (agent, seq INTEGER, PRIMARY KEY (agent, seq)) WITHOUT ROWID;
CREATE TABLE losses (
    path, place, victim TEXT COLLATE NOCASE, seq, version, is_need,
    PRIMARY KEY (path, place, victim, seq)
) WITHOUT ROWID;
"""
