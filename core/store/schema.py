"""The store's tables, in the current format.

Any change to a table or to a stored model needs a new format and a conversion in `migration.py`. Otherwise an older
release would open the store, and drop what it does not know.
"""

FORMAT = 3

# Sessions and turns are JSON documents. Their other columns are copies, by which they are looked up.
# Order always comes from `seq`, never from a time, since a clock can be set back.
TABLES = """
CREATE TABLE IF NOT EXISTS sessions (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    repo_root TEXT NOT NULL,
    git_dir TEXT,
    branch TEXT,
    status TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    digest TEXT NOT NULL,
    has_decisions INTEGER NOT NULL,
    has_withdrawals INTEGER NOT NULL,
    has_objections INTEGER NOT NULL,
    document TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS sessions_by_branch ON sessions (repo_root, branch, seq);
CREATE INDEX IF NOT EXISTS sessions_by_root ON sessions (repo_root, urgency, seq);
CREATE INDEX IF NOT EXISTS sessions_by_urgency ON sessions (urgency, seq);
CREATE INDEX IF NOT EXISTS sessions_by_digest ON sessions (git_dir, digest);
CREATE INDEX IF NOT EXISTS sessions_by_repository ON sessions (git_dir, branch, seq);
CREATE INDEX IF NOT EXISTS sessions_with_decisions ON sessions (git_dir, seq) WHERE has_decisions;
CREATE INDEX IF NOT EXISTS sessions_with_objections ON sessions (git_dir, seq) WHERE has_objections;

-- Each round's content: the plan's text, or a git pack. `digest` is null until the round's edits are listed.
CREATE TABLE IF NOT EXISTS snapshots (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    round INTEGER NOT NULL,
    content BLOB NOT NULL,
    digest TEXT,
    UNIQUE (session_id, round));

-- The list of changed files is apart from their patches, so that it loads without reading them.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    snapshot_id INTEGER NOT NULL REFERENCES snapshots (id) ON DELETE CASCADE,
    span TEXT NOT NULL,
    path TEXT NOT NULL,
    old_path TEXT NOT NULL,
    status TEXT NOT NULL,
    additions INTEGER,
    deletions INTEGER,
    old_mode TEXT NOT NULL,
    new_mode TEXT NOT NULL,
    rows INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS files_by_snapshot ON files (snapshot_id, span);
CREATE TABLE IF NOT EXISTS patches (
    file_id INTEGER PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE,
    patch BLOB NOT NULL);

-- The next three tables are the gate's index, so that it need not read every session.
-- Which sessions have judged some content, in the order of their latest verdicts.
CREATE TABLE IF NOT EXISTS verdicts (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    is_advice INTEGER NOT NULL,
    UNIQUE (digest, session_id));
CREATE INDEX IF NOT EXISTS verdicts_by_session ON verdicts (session_id);

-- For each round, each changed file's version at the base and in the snapshot.
CREATE TABLE IF NOT EXISTS edits (
    snapshot_id INTEGER NOT NULL REFERENCES snapshots (id) ON DELETE CASCADE,
    path TEXT NOT NULL,
    old_path TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    line_sum INTEGER,
    renamed_to TEXT,
    PRIMARY KEY (snapshot_id, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS edits_by_path ON edits (path, snapshot_id);

-- What came of running each reproduction, or the tests, on some content.
CREATE TABLE IF NOT EXISTS run_results (
    seq INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    finding TEXT NOT NULL,
    command TEXT NOT NULL,
    round INTEGER NOT NULL,
    has_failed INTEGER NOT NULL,
    UNIQUE (digest, session_id, finding, has_failed));
CREATE INDEX IF NOT EXISTS run_results_by_session ON run_results (session_id);

-- A consensus run is a turn with no session. Questions and `prove` run beside a session's one turn.
CREATE TABLE IF NOT EXISTS turns (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    folder TEXT NOT NULL,
    role TEXT NOT NULL,
    state TEXT NOT NULL,
    document TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS turns_by_session ON turns (session_id, folder, seq);
CREATE UNIQUE INDEX IF NOT EXISTS one_running_turn ON turns (session_id)
    WHERE state = 'running' AND role NOT IN ('question', 'prove');
CREATE TABLE IF NOT EXISTS progress (
    turn_id TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (turn_id, number));

CREATE TABLE IF NOT EXISTS drafts (
    session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    document TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- This has no foreign key, since a half-written file must be repaired even if its session is gone.
CREATE TABLE IF NOT EXISTS pending_edits (id INTEGER PRIMARY KEY CHECK (id = 1), document TEXT NOT NULL)
"""
