-- What the agent keeps between looks. None of it is trading state, which lives
-- in the records: a desk that is restored without these tables carries on.
-- Times are the agent's, in milliseconds since 1970.

-- +goose Up

CREATE TABLE agent_desks (
    desk      bytea PRIMARY KEY CHECK (length(desk) = 20),
    -- Most looks write no record, so only this can tell a pause from a quiet day.
    last_look bigint NOT NULL DEFAULT 0,
    -- When the owner lifted the loss stop, until a record has shown it.
    lifted_at bigint NOT NULL DEFAULT 0
);

-- The owner's answers, until the execution record that quotes each.
CREATE TABLE approvals (
    desk     bytea   NOT NULL CHECK (length(desk) = 20),
    seq      bigint  NOT NULL,
    approved boolean NOT NULL,
    at       bigint  NOT NULL,
    via      text    NOT NULL,
    note     bytea   NOT NULL,
    PRIMARY KEY (desk, seq)
);

-- Five-minute mean ticks, for horizons that a pool's own oracle does not reach.
CREATE TABLE averages (
    chain_id bigint  NOT NULL,
    pool     bytea   NOT NULL CHECK (length(pool) = 20),
    at       bigint  NOT NULL,
    tick     integer NOT NULL,
    PRIMARY KEY (chain_id, pool, at)
);
