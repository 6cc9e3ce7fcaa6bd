"""The store's tables. A released step is never edited: append a new one.

Any change to a stored document takes a step too, if only an empty one, or an older release would drop what is new.
"""


def _guard_against_format_1(table: str) -> str:
    """Format 1's release reads the version only when it connects, so it may still be writing after an upgrade.

    It may finish its own work, but not overwrite a document that has a `format`, as every later one does.
    The bad JSON path stands for RAISE, whose error that release would show as a traceback.
    """
    return f"""CREATE TRIGGER {table}_keep_their_format BEFORE UPDATE OF document ON {table}
        WHEN json_type(NEW.document, '$.format') IS NULL AND json_type(OLD.document, '$.format') IS NOT NULL
        BEGIN SELECT json_type(NEW.document, 'a newer release has taken over, so restart this program'); END"""


MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            seq INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            repo_root TEXT NOT NULL,
            git_dir TEXT,
            branch TEXT,
            status TEXT NOT NULL,
            urgency INTEGER NOT NULL,
            digest TEXT NOT NULL,
            document TEXT NOT NULL)""",
        "CREATE INDEX sessions_by_branch ON sessions (repo_root, branch, seq)",
        "CREATE INDEX sessions_by_root ON sessions (repo_root, urgency, seq)",
        "CREATE INDEX sessions_by_urgency ON sessions (urgency, seq)",
        "CREATE INDEX sessions_by_digest ON sessions (git_dir, digest)",
        """CREATE TABLE snapshots (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
            round INTEGER NOT NULL,
            content BLOB NOT NULL,
            UNIQUE (session_id, round))""",
        # The list of files is apart from their patches, so that it loads without reading them.
        """CREATE TABLE files (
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
            rows INTEGER NOT NULL)""",
        "CREATE INDEX files_by_snapshot ON files (snapshot_id, span)",
        """CREATE TABLE patches (
            file_id INTEGER PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE,
            patch BLOB NOT NULL)""",
        """CREATE TABLE turns (
            seq INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            session_id TEXT REFERENCES sessions (id) ON DELETE CASCADE,
            folder TEXT NOT NULL,
            state TEXT NOT NULL,
            document TEXT NOT NULL)""",
        "CREATE INDEX turns_by_session ON turns (session_id, folder, seq)",
        "CREATE UNIQUE INDEX one_running_turn ON turns (session_id) WHERE state = 'running'",
        """CREATE TABLE progress (
            turn_id TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
            number INTEGER NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            state TEXT NOT NULL,
            PRIMARY KEY (turn_id, number))""",
        """CREATE TABLE drafts (
            session_id TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
            document TEXT NOT NULL)""",
        "CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ),
    (
        _guard_against_format_1("sessions"),
        _guard_against_format_1("turns"),
        "CREATE INDEX sessions_by_repository ON sessions (git_dir, branch, seq)",
        # Which session spoke last on some content. `seq` gives the order, since a clock may be set back.
        """CREATE TABLE verdicts (
            seq INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
            digest TEXT NOT NULL,
            is_advice INTEGER NOT NULL,
            UNIQUE (digest, session_id))""",
        "CREATE INDEX verdicts_by_session ON verdicts (session_id)",
        """REPLACE INTO verdicts (session_id, digest, is_advice)
            SELECT sessions.id,
                json_extract(document, printf('$.snapshots[%d].digest', json_extract(value, '$.round') - 1)),
                json_extract(document, '$.mode') = 'advise'
            FROM sessions, json_each(document, '$.messages')
            WHERE json_extract(value, '$.role') = 'reviewer'
            ORDER BY json_extract(value, '$.at'), sessions.seq""",
        # A trigger, so that a worker from before the upgrade has its verdict listed too. A ruling at a
        # deadlock is a new verdict, and so is whatever makes an accepted session wait for a person again.
        """CREATE TRIGGER list_verdicts AFTER UPDATE OF document ON sessions
            WHEN OLD.status = 'awaiting_reviewer' AND NEW.status NOT IN ('awaiting_reviewer', 'closed')
                OR OLD.status = 'deadlocked' AND NEW.status = 'deadlocked'
                    AND json_array_length(OLD.document, '$.decisions') < json_array_length(NEW.document, '$.decisions')
                OR OLD.status IN (NEW.status, 'agreed') AND NEW.status IN ('awaiting_proposer', 'deadlocked')
                    AND OLD.urgency = 0 AND NEW.urgency > 0
            BEGIN
                REPLACE INTO verdicts (session_id, digest, is_advice)
                VALUES (NEW.id, NEW.digest, NEW.status = 'advised');
            END""",
        # Each round's way from the base, file by file. A snapshot has a digest once its edits are listed.
        "ALTER TABLE snapshots ADD COLUMN digest TEXT",
        """CREATE TABLE edits (
            snapshot_id INTEGER NOT NULL REFERENCES snapshots (id) ON DELETE CASCADE,
            path TEXT NOT NULL,
            old_path TEXT NOT NULL,
            old TEXT NOT NULL,
            new TEXT NOT NULL,
            line_sum INTEGER,
            renamed_to TEXT,
            PRIMARY KEY (snapshot_id, path)) WITHOUT ROWID""",
        "CREATE INDEX edits_by_path ON edits (path, snapshot_id)",
        # Questions and proofs run beside the rounds' turns.
        "DROP INDEX one_running_turn",
        """CREATE UNIQUE INDEX one_running_turn ON turns (session_id)
            WHERE state = 'running' AND json_extract(document, '$.role') NOT IN ('question', 'prove')""",
        """CREATE INDEX sessions_ruled_on ON sessions (git_dir, seq)
            WHERE json_array_length(document, '$.decisions') > 0""",
        """CREATE TABLE run_results (
            seq INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
            digest TEXT NOT NULL,
            finding TEXT NOT NULL,
            command TEXT NOT NULL,
            round INTEGER NOT NULL,
            has_failed INTEGER NOT NULL,
            UNIQUE (digest, session_id, finding, has_failed))""",
        "CREATE INDEX run_results_by_session ON run_results (session_id)",
    ),
    (  # format 3 also adds fields to the documents
        # It has no foreign key, since a half-written file must be repaired even if its session is gone.
        "CREATE TABLE pending_edits (id INTEGER PRIMARY KEY CHECK (id = 1), document TEXT NOT NULL)",
    ),
)
FORMAT = len(MIGRATIONS)
