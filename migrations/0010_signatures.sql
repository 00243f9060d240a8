-- Providers' signatures of answers.

-- +goose Up

-- The published ones, by their record's fingerprint.
CREATE TABLE signatures (
    desk     bytea NOT NULL,
    hash     bytea NOT NULL,
    revision bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (desk, hash)
);
CREATE INDEX signatures_revision ON signatures (desk, revision);
CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON signatures
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
ALTER TABLE signatures ENABLE ALWAYS TRIGGER only_grows;

ALTER TABLE desks ADD COLUMN signatures bigint NOT NULL DEFAULT 0;

-- The two tables below are private, since they hold the plain hashes of private files.

-- Those that wait for their record's files to be revealed.
CREATE TABLE private_signatures (
    desk bytea NOT NULL,
    hash bytea NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (desk, hash)
);

-- Those that are still to be fetched. The provider's URL and key are not here: either may be a secret.
CREATE TABLE awaited_signatures (
    desk          bytea NOT NULL,
    seq           bigint NOT NULL,
    upstream      text NOT NULL,             -- the name of a gateway's upstream, or empty
    answer_id     text NOT NULL,
    model         text NOT NULL,
    request_hash  bytea NOT NULL,
    response_hash bytea NOT NULL,
    request       bytea,                     -- both are null where the record names them as files
    response      bytea,
    answered_at   timestamptz NOT NULL DEFAULT now(),
    due_at        timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (desk, seq)
);
