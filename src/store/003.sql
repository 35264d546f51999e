-- Format 3 adds tools.

-- The tools that a trial's prompt offers, as the model is told of them: a JSON list.
ALTER TABLE trials ADD COLUMN tools TEXT NOT NULL DEFAULT '[]';

-- What tool servers gave for the calls of a reply, kept at once so that no call is made twice.
-- What the model was sent is in `turns`.
CREATE TABLE tool_results (
    reply    INTEGER NOT NULL REFERENCES replies ON DELETE CASCADE,
    number   INTEGER NOT NULL,          -- which of the reply's calls
    edition  TEXT NOT NULL,             -- a digest of the server's program
    text     TEXT NOT NULL,
    is_error INTEGER NOT NULL,
    PRIMARY KEY (reply, number, edition)
) WITHOUT ROWID;
