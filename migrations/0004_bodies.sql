-- The files that version 4 records name, and the gateway's calls in flight.

-- +goose Up

-- The published files, salt files among them.
CREATE TABLE bodies (
    desk     bytea NOT NULL,
    hash     bytea NOT NULL,
    revision bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (desk, hash)
);
CREATE INDEX bodies_revision ON bodies (desk, revision);
CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON bodies
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
ALTER TABLE bodies ENABLE ALWAYS TRIGGER only_grows;

-- The files that are withheld. Revealing one moves it and its salt file to bodies.
-- A table of its own, so that a role can be given everything but this.
CREATE TABLE private_bodies (
    desk      bytea NOT NULL,
    seq       bigint NOT NULL,
    dated     bigint NOT NULL,               -- the record's date, in milliseconds since 1970
    salt_file bytea NOT NULL,
    body      bytea NOT NULL,
    PRIMARY KEY (desk, seq, salt_file)
);

-- What leads a reader to a record: its files' hashes and its call's id.
CREATE TABLE record_hashes (
    desk     bytea NOT NULL,
    hash     bytea NOT NULL,
    seq      bigint NOT NULL,
    revision bigint,                         -- null unless it is the hash of a revealed file's content
    PRIMARY KEY (desk, hash, seq)
);
CREATE INDEX record_hashes_revision ON record_hashes (desk, revision) WHERE revision IS NOT NULL;

-- A call is written here before it is sent, so that a crash cannot lose it.
CREATE TABLE calls (
    id        bytea PRIMARY KEY,
    desk      bytea NOT NULL,
    gateway   bigint NOT NULL,               -- the advisory lock that its gateway holds while it runs
    draft     bytea NOT NULL,                -- the record to append if the call is cut short
    request   bytea,                         -- null if it held a credential
    salt_file bytea                          -- null unless the request is private
);

-- +goose StatementBegin
DO $$
BEGIN
    ALTER TABLE bodies ALTER body SET STORAGE MAIN;
    ALTER TABLE private_bodies ALTER body SET STORAGE MAIN;
    ALTER TABLE calls ALTER request SET STORAGE MAIN;
    BEGIN
        ALTER TABLE bodies ALTER body SET COMPRESSION lz4;
        ALTER TABLE private_bodies ALTER body SET COMPRESSION lz4;
        ALTER TABLE calls ALTER request SET COMPRESSION lz4;
    EXCEPTION WHEN feature_not_supported OR syntax_error THEN
        NULL; -- this server has only its slower, default compression
    END;
END $$;
-- +goose StatementEnd
