-- Times are Unix seconds. Columns named `body`, `settings`, `examples` and `grades` hold JSON.

CREATE TABLE sessions (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    name    TEXT NOT NULL UNIQUE,
    place   TEXT,                       -- where the user left the TUI
    created INTEGER NOT NULL DEFAULT (unixepoch()),
    opened  INTEGER NOT NULL DEFAULT 0  -- the highest is the current session
);

CREATE TABLE drafts (
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    task     TEXT NOT NULL,
    strategy TEXT NOT NULL,
    text     TEXT NOT NULL,
    PRIMARY KEY (session, task, strategy)
);

CREATE TABLE revisions (
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    task     TEXT NOT NULL,
    strategy TEXT NOT NULL,
    number   INTEGER NOT NULL,
    parent   INTEGER,
    note     TEXT NOT NULL,
    text     TEXT NOT NULL,
    created  INTEGER NOT NULL DEFAULT (unixepoch()),
    PRIMARY KEY (session, task, strategy, number)
);

-- Own materials, dialogues and searches.
CREATE TABLE documents (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    body    TEXT NOT NULL,
    UNIQUE (session, kind, name)
);

CREATE TABLE runs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    session  INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    label    TEXT NOT NULL,
    settings TEXT NOT NULL,
    state    TEXT NOT NULL,
    wanted   TEXT,                      -- the state that a watcher asks the worker to stop in
    message  TEXT,
    spent    REAL NOT NULL DEFAULT 0,
    seconds  REAL NOT NULL DEFAULT 0,
    created  INTEGER NOT NULL DEFAULT (unixepoch())
);
CREATE INDEX runs_by_session ON runs (session, kind);

-- One prompt on one task and model.
CREATE TABLE trials (
    id            INTEGER PRIMARY KEY,
    run           INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    task          TEXT NOT NULL,
    strategy      TEXT NOT NULL,
    model         TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    prompt        TEXT NOT NULL,
    examples      TEXT NOT NULL,
    tool_assisted INTEGER NOT NULL
);
CREATE INDEX trials_by_run ON trials (run);
CREATE INDEX trials_by_task ON trials (task, strategy, model);

-- Copies of questions, and the messages that requests start with, each kept once.
CREATE TABLE copies (
    digest BLOB NOT NULL UNIQUE,
    body   TEXT NOT NULL
);

CREATE TABLE answers (
    id          INTEGER PRIMARY KEY,    -- ascending in the order of asking
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    trial       INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    question_id TEXT NOT NULL,
    question    BLOB NOT NULL,          -- in copies
    repeat      INTEGER NOT NULL,
    leaky       INTEGER NOT NULL,
    state       TEXT NOT NULL DEFAULT 'pending',
    error       TEXT,
    grades      TEXT,
    score       REAL,
    fingerprint BLOB                    -- of the question and the replies, for overrides
);
CREATE INDEX answers_by_run ON answers (run, state);
CREATE INDEX answers_by_trial ON answers (trial);

-- Every whole reply with its exact request. This is also the cache.
CREATE TABLE replies (
    id      INTEGER PRIMARY KEY,
    key     BLOB NOT NULL,
    model   TEXT NOT NULL,
    opening BLOB NOT NULL,              -- in copies: every message but the last
    last    TEXT NOT NULL,
    params  TEXT NOT NULL,
    body    TEXT NOT NULL,
    created INTEGER NOT NULL DEFAULT (unixepoch())
);
CREATE INDEX replies_by_key ON replies (key);

-- Which replies an answer is made of.
CREATE TABLE ballots (
    answer   INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    position INTEGER NOT NULL,
    expert   TEXT,
    reply    INTEGER NOT NULL REFERENCES replies,
    cached   INTEGER NOT NULL,
    PRIMARY KEY (answer, position)
) WITHOUT ROWID;
CREATE INDEX ballots_by_reply ON ballots (reply);

CREATE TABLE overrides (
    session     INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    fingerprint BLOB NOT NULL,
    score       REAL NOT NULL,
    note        TEXT NOT NULL,
    PRIMARY KEY (session, fingerprint)
);
