-- The block header of each trade and vault move, which a site publishes to save its readers a call.

-- +goose Up

-- In RLP. It is null until the RPC has been asked, and empty if that gave none.
ALTER TABLE seals ADD COLUMN header bytea;
CREATE INDEX seals_without_header ON seals (desk, chain_seq) WHERE header IS NULL AND kind BETWEEN 1 AND 4;
