-- The newest record of each run, which the run's next record follows.

-- +goose Up
CREATE TABLE runs (
    desk bytea NOT NULL,
    run  bytea NOT NULL,                     -- the SHA-256 of its name, which is never published
    seq  bigint NOT NULL,
    PRIMARY KEY (desk, run)
);

ALTER TABLE calls ADD COLUMN run bytea;      -- null for a call that is in no run
