-- The progress of a search for a Desk's events, and a stop whose sender is not known.

-- +goose Up

-- One row for each action that a search has found or is looking for. The rows
-- go once the events rebuild the Desk's head, or turn out not to.
CREATE TABLE scans (
    desk        bytea NOT NULL,
    chain_seq   bigint NOT NULL,
    event       bytea,                       -- as JSON; null until it is found
    top_block   bigint NOT NULL,             -- the search for it began at this block
    below_block bigint NOT NULL,             -- and goes on below this one
    PRIMARY KEY (desk, chain_seq)
);

-- unrecorded: the operator sent it, and no record has its hash.
-- unattributed: the same, but the chain does not show who sent it.
ALTER TABLE events DROP CONSTRAINT events_fault_check;
ALTER TABLE events ADD CONSTRAINT events_fault_check
    CHECK (fault IN ('', 'unrecorded', 'unattributed', 'undescribed', 'forked'));

-- A trade with no feed price is the owner's, also when a wallet contract relayed it.
UPDATE events SET fault = 'unattributed' WHERE fault = 'unrecorded' AND feed_price = 0;
