-- The sender's journal, the Desks' events, and what processes need to share desks.

-- +goose Up

-- An action is one call to a Desk, planned before anything is signed.
CREATE TABLE actions (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chain_id      bigint NOT NULL,
    signer        bytea NOT NULL,
    desk          bytea NOT NULL,
    purpose       text NOT NULL CHECK (purpose IN ('move', 'seal', 'repair')),
    decision_hash bytea NOT NULL,
    record_seq    bigint NOT NULL,
    calldata      bytea NOT NULL,
    -- Times are the agent's, in milliseconds since 1970.
    planned_at    bigint NOT NULL,
    deadline      bigint NOT NULL,
    -- The Desk's seq() and head() that the action builds on.
    seq_before    bigint NOT NULL,
    head_before   bytea NOT NULL,
    status        text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'landed', 'reverted', 'dead')),
    reason        text NOT NULL DEFAULT '',
    ended_block   bigint NOT NULL DEFAULT 0
);

-- A key's turn is its one pending row. Nobody holds it: any process can bring
-- that action to its end, so a crashed or frozen one keeps nothing.
CREATE UNIQUE INDEX actions_turn_of_key ON actions (chain_id, signer) WHERE status = 'pending';
CREATE UNIQUE INDEX actions_turn_of_desk ON actions (desk) WHERE status = 'pending';
CREATE UNIQUE INDEX actions_one_move ON actions (decision_hash) WHERE purpose = 'move';
CREATE INDEX actions_by_key ON actions (chain_id, signer, id);
CREATE INDEX actions_checkpoints ON actions (desk, id) WHERE purpose <> 'move';

-- An attempt is a signed transaction, written before it is broadcast.
CREATE TABLE attempts (
    action_id bigint NOT NULL REFERENCES actions,
    n         integer NOT NULL,
    tx_hash   bytea NOT NULL,
    raw       bytea NOT NULL,
    PRIMARY KEY (action_id, n)
);
CREATE INDEX attempts_by_hash ON attempts (tx_hash);

-- The Desk's events: the seals, with what only the agent needs of them.
CREATE TABLE events (
    desk          bytea NOT NULL,
    chain_seq     bigint NOT NULL,
    kind          smallint NOT NULL,
    decision_hash bytea NOT NULL,
    head          bytea NOT NULL,
    token         bytea NOT NULL,
    amount_in     numeric,
    amount_out    numeric,
    feed_price    numeric,
    counted       numeric,
    tx_hash       bytea NOT NULL,
    block_number  bigint NOT NULL,
    block_hash    bytea NOT NULL,
    block_time    bigint NOT NULL, -- 0 when it was not read
    -- fresh: its block is checked again on each look. dropped: a reorganisation
    -- took it for good, and its hash is to be checkpointed in the same place.
    standing      text NOT NULL CHECK (standing IN ('fresh', 'final', 'dropped')),
    -- Why it stops the desk, until the owner resumes it.
    fault         text NOT NULL CHECK (fault IN ('', 'unrecorded', 'undescribed', 'forked')),
    PRIMARY KEY (desk, chain_seq)
);
CREATE INDEX events_unsettled ON events (desk, chain_seq) WHERE standing <> 'final';
CREATE INDEX events_faults ON events (desk, chain_seq) WHERE fault <> '';

-- One row for each desk and time slot; the row with a holder is the desk's lease.
CREATE TABLE looks (
    desk       bytea NOT NULL,
    slot       timestamptz NOT NULL,
    holder     text,
    expires_at timestamptz NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    tries      integer NOT NULL DEFAULT 1,
    done       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (desk, slot)
);
CREATE UNIQUE INDEX looks_one_at_a_time ON looks (desk) WHERE holder IS NOT NULL;

-- Why a desk is stopped; a running desk has no row.
CREATE TABLE stops (
    desk   bytea PRIMARY KEY,
    reason text NOT NULL
);

-- Webhook calls that have not yet been answered.
CREATE TABLE notices (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    desk       bytea NOT NULL,
    body       bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now()
);
