-- Format 2 only adds to format 1. `upgrade.rs` fills in what SQL cannot work out.

-- All that decides a score besides the prompt, as JSON.
ALTER TABLE trials ADD COLUMN conditions TEXT NOT NULL DEFAULT '{}';

-- How the questions were chosen: 'fair', 'picked' or 'misses'.
ALTER TABLE runs ADD COLUMN sample TEXT NOT NULL DEFAULT 'fair';
-- The path of the data; '' for the built-in data, and NULL where it is not known.
ALTER TABLE runs ADD COLUMN data TEXT;
-- What to tell of its replies, such as a setting that a service dropped: a JSON list of sentences.
ALTER TABLE runs ADD COLUMN notes TEXT NOT NULL DEFAULT '[]';
-- For one task in value form; kept so that lists need not work it out.
ALTER TABLE runs ADD COLUMN mae REAL;

-- What the user calls a revision, and whether they starred it.
ALTER TABLE revisions ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE revisions ADD COLUMN starred INTEGER NOT NULL DEFAULT 0;

-- What the nearest measured materials say with no model, as JSON; NULL where none were sought.
ALTER TABLE answers ADD COLUMN neighbours TEXT;

-- An override holds only while the truth is the one that the user saw.
ALTER TABLE answers ADD COLUMN truth TEXT;
ALTER TABLE overrides ADD COLUMN truth TEXT;
UPDATE answers SET truth = (SELECT body ->> '$.rubric.truth' FROM copies WHERE digest = question);
UPDATE overrides SET truth = (
    SELECT a.truth FROM answers a JOIN runs r ON r.id = a.run
    WHERE r.session = overrides.session AND a.fingerprint = overrides.fingerprint
    ORDER BY a.id LIMIT 1
);

-- The replies that came before a ballot's own, each with the messages that answered it.
CREATE TABLE turns (
    answer   INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    position INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    reply    INTEGER NOT NULL REFERENCES replies,
    cached   INTEGER NOT NULL,
    response TEXT NOT NULL,
    PRIMARY KEY (answer, position, number)
) WITHOUT ROWID;
CREATE INDEX turns_by_reply ON turns (reply);

-- Which session asked for a reply that is part of no answer: a judge's, a dialogue's, a rewrite.
CREATE TABLE side_replies (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    reply   INTEGER NOT NULL REFERENCES replies ON DELETE CASCADE,
    PRIMARY KEY (session, reply)
) WITHOUT ROWID;
CREATE INDEX side_replies_by_reply ON side_replies (reply);
INSERT OR IGNORE INTO side_replies
    SELECT d.session, r.id FROM documents d, json_tree(d.body) part, replies r
    WHERE d.kind = 'dialogue' AND part.key = 'text' AND r.body ->> 'text' = part.atom
      AND r.id NOT IN (SELECT reply FROM ballots);

-- The table that a run predicts for, as JSON.
CREATE TABLE sheets (
    run  INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    body TEXT NOT NULL
);
