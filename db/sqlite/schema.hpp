#pragma once

#include <array>

namespace beambench::db {

/// Step n takes the schema from version n to n + 1. A released step is never changed.
inline constexpr std::array kMigrations{
    R"sql(CREATE TABLE runs (
    run INTEGER PRIMARY KEY,
    started TEXT NOT NULL,      -- UTC
    ended TEXT,                 -- NULL while it runs, and after a crash
    error TEXT,
    source TEXT NOT NULL,       -- crate, emulator or replay
    origin TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    version TEXT NOT NULL,
    settings TEXT NOT NULL,     -- JSON
    fills_triggered INTEGER,
    fills_written INTEGER,
    fills_lost INTEGER,
    fills_damaged INTEGER,
    islands INTEGER,
    raw_bytes INTEGER
) STRICT;
CREATE TABLE run_files (
    run INTEGER NOT NULL REFERENCES runs,
    subrun INTEGER NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (run, subrun)
) STRICT;
CREATE TABLE pedestals (
    run INTEGER NOT NULL REFERENCES runs,
    crate INTEGER NOT NULL,
    channel INTEGER NOT NULL,   -- as in the run's results
    slot INTEGER,               -- this and the next two are NULL for a source without boards
    board_serial INTEGER,
    board_channel INTEGER,
    emulated INTEGER NOT NULL,
    fills INTEGER NOT NULL,
    pedestal REAL NOT NULL,     -- ADC counts
    noise REAL NOT NULL,        -- ADC counts, rms
    PRIMARY KEY (run, crate, channel)
) STRICT;)sql",
    R"sql(CREATE TABLE calibration_sets (
    id INTEGER PRIMARY KEY,
    created TEXT NOT NULL,      -- UTC, as are the last two
    kind TEXT NOT NULL,
    tag TEXT NOT NULL,
    author TEXT NOT NULL,
    comment TEXT NOT NULL,
    run INTEGER,                -- that it came from
    emulated INTEGER NOT NULL,
    valid_from TEXT NOT NULL,
    valid_until TEXT
) STRICT;
CREATE TABLE calibrations (
    set_id INTEGER NOT NULL REFERENCES calibration_sets,
    part TEXT NOT NULL,         -- a sensor's name, or a board's serial and channel
    value REAL NOT NULL,
    error REAL,
    shape TEXT,                 -- a template, as JSON
    UNIQUE (set_id, part)
) STRICT;
CREATE TABLE run_calibrations (
    run INTEGER NOT NULL REFERENCES runs,
    set_id INTEGER NOT NULL,
    PRIMARY KEY (run, set_id)
) STRICT;
CREATE TABLE readings (
    time TEXT NOT NULL,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    emulated INTEGER NOT NULL,
    run INTEGER
) STRICT;
CREATE INDEX readings_by_time ON readings (time);
CREATE TABLE alarms (
    time TEXT NOT NULL,
    name TEXT NOT NULL,
    message TEXT NOT NULL,
    run INTEGER
) STRICT;
CREATE TABLE bias_holds (
    supply TEXT PRIMARY KEY,
    volts REAL,                 -- NULL if no user has set it
    since TEXT NOT NULL
) STRICT;
CREATE TABLE emulated_supply (
    id INTEGER PRIMARY KEY,
    output REAL NOT NULL,
    volts REAL NOT NULL,
    limit_amps REAL NOT NULL
) STRICT;
CREATE TABLE procedures (
    run INTEGER PRIMARY KEY REFERENCES runs,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,   -- its files, and the parts that it tested
    channels TEXT NOT NULL,     -- JSON
    reached_end INTEGER NOT NULL,
    verdict TEXT,
    signed_off_by TEXT
) STRICT;
CREATE TABLE procedure_steps (
    run INTEGER NOT NULL REFERENCES procedures,
    step TEXT NOT NULL,
    finished TEXT NOT NULL,
    sets TEXT NOT NULL,         -- JSON
    PRIMARY KEY (run, step)
) STRICT;
CREATE TABLE procedure_results (
    run INTEGER NOT NULL REFERENCES procedures,
    step TEXT NOT NULL,
    channel INTEGER NOT NULL,
    verdict TEXT NOT NULL,      -- pass, fail or not tested
    cause TEXT NOT NULL,
    detail TEXT NOT NULL,
    data TEXT NOT NULL,         -- JSON
    PRIMARY KEY (run, step, channel)
) STRICT;
CREATE TABLE regressions (
    time TEXT NOT NULL,
    version TEXT NOT NULL,
    scenario TEXT NOT NULL,
    backend TEXT NOT NULL,
    device TEXT NOT NULL,
    outcome TEXT NOT NULL,      -- of the scenario on that backend
    quantity TEXT NOT NULL,
    value REAL
) STRICT;
CREATE TRIGGER sets_stay BEFORE DELETE ON calibration_sets
    BEGIN SELECT raise(ABORT, 'calibrations are append-only'); END;
CREATE TRIGGER sets_are_fixed BEFORE UPDATE ON calibration_sets
    BEGIN SELECT raise(ABORT, 'calibrations are append-only'); END;
CREATE TRIGGER constants_stay BEFORE DELETE ON calibrations
    BEGIN SELECT raise(ABORT, 'calibrations are append-only'); END;
CREATE TRIGGER constants_are_fixed BEFORE UPDATE ON calibrations
    BEGIN SELECT raise(ABORT, 'calibrations are append-only'); END;)sql",
    R"sql(CREATE TABLE run_comments (
    run INTEGER NOT NULL REFERENCES runs,
    time TEXT NOT NULL,         -- UTC
    author TEXT NOT NULL,
    comment TEXT NOT NULL
) STRICT;
CREATE INDEX comments_by_run ON run_comments (run);
CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    created TEXT NOT NULL,      -- UTC, as are valid_from and valid_until
    role TEXT NOT NULL,         -- what the bench uses it for
    file TEXT NOT NULL,         -- the name that it had
    tag TEXT NOT NULL,
    author TEXT NOT NULL,
    comment TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    valid_from TEXT NOT NULL,
    valid_until TEXT,
    onnx BLOB NOT NULL
) STRICT;
CREATE TABLE run_models (
    run INTEGER NOT NULL REFERENCES runs,
    first_fill INTEGER NOT NULL,
    model_id INTEGER NOT NULL,  -- 0 for the built-in one, -1 for none
    PRIMARY KEY (run, first_fill)
) STRICT;
CREATE TRIGGER models_stay BEFORE DELETE ON models
    BEGIN SELECT raise(ABORT, 'models are append-only'); END;
CREATE TRIGGER models_are_fixed BEFORE UPDATE ON models
    BEGIN SELECT raise(ABORT, 'models are append-only'); END;)sql",
    R"sql(ALTER TABLE runs ADD COLUMN identity TEXT; -- its files carry it too
UPDATE runs SET settings = json_replace(settings, '$.alarms.command', '') WHERE json_valid(settings);
CREATE TABLE reserved_runs (
    id INTEGER PRIMARY KEY,
    highest INTEGER NOT NULL    -- the highest run number that a program has reserved
) STRICT;
CREATE INDEX alarms_by_run ON alarms (run);
CREATE TABLE masks (
    sensor TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    since TEXT NOT NULL,        -- UTC
    author TEXT NOT NULL,
    PRIMARY KEY (sensor, emulated)
) STRICT;

-- A supply now has a row only while it may be on.
DELETE FROM bias_holds WHERE volts IS NULL;
ALTER TABLE bias_holds ADD COLUMN emulated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bias_holds ADD COLUMN step_volts REAL;
ALTER TABLE bias_holds ADD COLUMN volts_per_second REAL;

-- The conditions in which a set was measured. Older procedures gave the bias in the comment.
ALTER TABLE calibration_sets ADD COLUMN bias_volts REAL;
ALTER TABLE calibration_sets ADD COLUMN celsius REAL;
DROP TRIGGER sets_are_fixed;
UPDATE calibration_sets SET bias_volts = CAST(substr(comment, instr(comment, ', at ') + 5) AS REAL)
    WHERE kind IN ('gain', 'pe_gain') AND run IS NOT NULL AND comment GLOB '*, step *, at [0-9]* V';
CREATE TRIGGER sets_are_fixed BEFORE UPDATE ON calibration_sets
    BEGIN SELECT raise(ABORT, 'calibrations are append-only'); END;

ALTER TABLE procedures ADD COLUMN report TEXT;
CREATE TEMP VIEW first_crates AS SELECT run,
    coalesce(iif(json_valid(settings), json_extract(settings, '$.crate.number'), NULL), 1) AS crate FROM runs;
ALTER TABLE procedure_results RENAME TO old_results;
CREATE TABLE procedure_results (
    run INTEGER NOT NULL REFERENCES procedures,
    step TEXT NOT NULL,
    channel INTEGER NOT NULL,
    verdict TEXT NOT NULL,      -- pass, fail or not tested
    cause TEXT NOT NULL,
    detail TEXT NOT NULL,
    data TEXT NOT NULL,         -- JSON
    crate INTEGER NOT NULL,
    PRIMARY KEY (run, step, crate, channel)
) STRICT;
INSERT INTO procedure_results SELECT * FROM old_results JOIN first_crates USING (run);
DROP TABLE old_results;
ALTER TABLE run_models RENAME TO old_models;
CREATE TABLE run_models (
    run INTEGER NOT NULL REFERENCES runs,
    first_fill INTEGER NOT NULL,
    model_id INTEGER NOT NULL,  -- 0 for the built-in one, -1 for none
    crate INTEGER NOT NULL,
    PRIMARY KEY (run, crate, first_fill)
) STRICT;
INSERT INTO run_models SELECT * FROM old_models JOIN first_crates USING (run);
DROP TABLE old_models;
DROP VIEW first_crates;)sql",
    R"sql(-- For an energy scale: whether it is of heights or charges, and how those were measured.
ALTER TABLE calibration_sets ADD COLUMN method TEXT NOT NULL DEFAULT '';
CREATE TABLE withdrawals (
    set_id INTEGER NOT NULL REFERENCES calibration_sets,
    time TEXT NOT NULL,         -- UTC
    withdrawn INTEGER NOT NULL, -- 0 if the set was restored
    author TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX withdrawals_by_set ON withdrawals (set_id);

CREATE TABLE log_entries (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,         -- UTC
    kind TEXT NOT NULL,
    author TEXT NOT NULL,       -- empty if the bench wrote it
    run INTEGER,
    text TEXT NOT NULL
) STRICT;
CREATE TABLE log_pictures (
    entry INTEGER NOT NULL REFERENCES log_entries,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    content BLOB NOT NULL
) STRICT;
CREATE INDEX pictures_by_entry ON log_pictures (entry);

-- A file's size and its XXH3 hash. In a copy of a bench, a path is relative to the database's folder.
ALTER TABLE run_files ADD COLUMN bytes INTEGER;
ALTER TABLE run_files ADD COLUMN xxh3 TEXT;
ALTER TABLE procedures ADD COLUMN report_bytes INTEGER;
ALTER TABLE procedures ADD COLUMN report_xxh3 TEXT;
ALTER TABLE runs ADD COLUMN left_behind INTEGER NOT NULL DEFAULT 0; -- 1 in a copy that lacks the run's files)sql",
    R"sql(ALTER TABLE procedures ADD COLUMN paused INTEGER NOT NULL DEFAULT 0; -- 1 while its scan is asked to wait
CREATE TABLE scan_points (
    procedure_run INTEGER NOT NULL REFERENCES procedures,
    step TEXT NOT NULL,
    point INTEGER NOT NULL,     -- counted from 0
    run INTEGER REFERENCES runs, -- NULL for a point without a run
    flaw TEXT NOT NULL,         -- why it was left out, or is not whole; empty if all is well
    data TEXT NOT NULL,         -- JSON: its settings, its conditions and what was measured
    PRIMARY KEY (procedure_run, step, point)
) STRICT;
CREATE INDEX points_by_run ON scan_points (run);)sql"};

}  // namespace beambench::db
