"""The store's tables. A released step is never edited: append a new one."""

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
)
