-- The ledger. JSON is kept as bytea, since jsonb rewrites it and refuses NUL.
-- Whoever writes to a desk holds its advisory lock, so its revisions and seqs
-- become visible in order.

-- +goose Up
CREATE TABLE desks (
    desk       bytea PRIMARY KEY CHECK (length(desk) = 20),
    chain_id   bigint,                       -- null until the first record
    published  boolean NOT NULL DEFAULT true,
    public_rpc text NOT NULL DEFAULT '',     -- offered to readers
    contract   boolean,                      -- whether one is at the address; null when nobody has said
    revision   bigint NOT NULL DEFAULT 0,    -- rises with each change that is not a new record
    rewound    bigint NOT NULL DEFAULT 0     -- the revision that last dropped or replaced a seal
);

CREATE TABLE records (
    desk        bytea NOT NULL,
    seq         bigint NOT NULL CHECK (seq >= 1),
    fingerprint bytea NOT NULL,
    key         bytea,                       -- the writer's idempotency key
    -- Copied from the body, so that lists and charts need not read every one.
    version     smallint NOT NULL,
    linked      boolean NOT NULL,            -- it has a prevHash
    paper       boolean NOT NULL,
    valued      boolean NOT NULL,            -- it has a valuation
    advised     boolean NOT NULL,            -- it has serv
    outcome     bytea NOT NULL,
    side        text NOT NULL,
    symbol      bytea NOT NULL,
    mandate     bytea,
    snapshot    bytea,
    body        bytea NOT NULL,              -- the canonical bytes
    PRIMARY KEY (desk, seq)
);
CREATE UNIQUE INDEX records_fingerprint ON records (fingerprint);
CREATE UNIQUE INDEX records_key ON records (desk, key) WHERE key IS NOT NULL;
CREATE INDEX records_snapshot ON records (desk, snapshot) WHERE snapshot IS NOT NULL;

CREATE TABLE snapshots (
    desk     bytea NOT NULL,
    hash     bytea NOT NULL CHECK (hash = sha256(body)),
    revision bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (desk, hash)
);
CREATE INDEX snapshots_revision ON snapshots (desk, revision);

CREATE TABLE mandates (
    desk     bytea NOT NULL,
    hash     bytea NOT NULL,
    revision bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (desk, hash)
);

-- The contract's actions. A reorganisation may change or drop the newest.
CREATE TABLE seals (
    desk          bytea NOT NULL,
    chain_seq     bigint NOT NULL CHECK (chain_seq >= 1),
    decision_hash bytea NOT NULL,
    head          bytea NOT NULL,            -- the contract's head after this action
    kind          smallint NOT NULL,         -- 1 Bought, 2 Sold, 3 Swept, 4 Redeemed, 5 Checkpoint, 0 unknown
    tx_hash       bytea NOT NULL,
    block_number  bigint NOT NULL,
    block_time    bigint NOT NULL,           -- milliseconds; 0 when unknown
    revision      bigint NOT NULL,
    PRIMARY KEY (desk, chain_seq)
);
CREATE INDEX seals_hash ON seals (decision_hash);
CREATE INDEX seals_revision ON seals (desk, revision);

CREATE TABLE results (
    desk     bytea NOT NULL,
    seq      bigint NOT NULL,
    revision bigint NOT NULL,
    body     bytea NOT NULL,
    PRIMARY KEY (desk, seq)
);
CREATE INDEX results_revision ON results (desk, revision);

-- A table of its own, so that a role can be given everything but this.
CREATE TABLE private_parts (
    desk bytea NOT NULL,
    seq  bigint NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (desk, seq)
);

-- +goose StatementBegin
CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% of % is refused: the ledger only grows', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'restrict_violation';
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
DO $$
DECLARE
    kept text;
BEGIN
    FOREACH kept IN ARRAY ARRAY['records', 'snapshots', 'mandates'] LOOP
        EXECUTE format('CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON %I
                        FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()', kept);
        -- Also in a session that acts as a replica, which skips ordinary triggers.
        EXECUTE format('ALTER TABLE %I ENABLE ALWAYS TRIGGER only_grows', kept);
        -- A body that fits its page stays in it, which spares an append two more writes.
        EXECUTE format('ALTER TABLE %I ALTER body SET STORAGE MAIN', kept);
        BEGIN
            EXECUTE format('ALTER TABLE %I ALTER body SET COMPRESSION lz4', kept);
        EXCEPTION WHEN feature_not_supported OR syntax_error THEN
            NULL; -- this server has only its slower, default compression
        END;
    END LOOP;
END $$;
-- +goose StatementEnd
