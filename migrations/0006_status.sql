-- What the site says of a desk between its records. These are columns of desks
-- so that a role which may already read the site's tables needs no new grant.
-- Times are in milliseconds since 1970.

-- +goose Up
ALTER TABLE desks
    ADD state          text NOT NULL DEFAULT '',  -- the contract's, as last read
    ADD state_at       bigint NOT NULL DEFAULT 0, -- when that state was first seen
    ADD balances       bytea,                     -- the contract's, as last read, in JSON
    ADD balances_at    bigint NOT NULL DEFAULT 0,
    ADD balances_after bigint NOT NULL DEFAULT 0, -- the newest record then
    ADD stopped        bytea NOT NULL DEFAULT ''; -- why the agent has stopped, for readers

-- A role that was set up to read the site must still be able to, now that the site has bodies.
-- +goose StatementBegin
DO $$
DECLARE reader oid;
BEGIN
    FOR reader IN SELECT grantee FROM pg_class, aclexplode(relacl) WHERE oid = 'snapshots'::regclass AND privilege_type = 'SELECT' LOOP
        EXECUTE 'GRANT SELECT ON bodies, record_hashes TO ' || CASE reader WHEN 0 THEN 'PUBLIC' ELSE reader::regrole::text END;
    END LOOP;
END $$;
-- +goose StatementEnd
