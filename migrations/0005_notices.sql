-- Notices on several channels, what they are about, and the Telegram bot.
-- A bigint time is the agent's, in milliseconds since 1970.

-- +goose Up

ALTER TABLE notices
    ADD COLUMN channel text NOT NULL DEFAULT 'webhook',
    -- What the owner chooses by, such as "stopped" for a stop and for its end.
    ADD COLUMN kind    text NOT NULL DEFAULT '';
CREATE INDEX notices_in_order ON notices (desk, channel, id);

-- A trouble that has been announced and has not ended. Its subject is a desk,
-- or for low gas an operator's account.
CREATE TABLE alarms (
    subject bytea NOT NULL CHECK (length(subject) = 20),
    kind    text  NOT NULL,
    PRIMARY KEY (subject, kind)
);

ALTER TABLE agent_desks
    -- The time slots in a row whose look failed, and the last of them.
    ADD COLUMN failed_slots   integer NOT NULL DEFAULT 0,
    ADD COLUMN failed_slot    bigint  NOT NULL DEFAULT 0,
    -- The last daily summary's day, counted from 1970, and its newest record.
    ADD COLUMN summary_day    bigint  NOT NULL DEFAULT 0,
    ADD COLUMN summary_seq    bigint  NOT NULL DEFAULT 0,
    -- The owner has asked for a pause that no contract has taken over.
    ADD COLUMN pause_requested boolean NOT NULL DEFAULT false;

-- A bot is known by its public id. Its token is never stored.
CREATE TABLE telegram_bots (
    bot          bigint PRIMARY KEY,
    owner        bigint,      -- the one user whom it obeys
    code_sha256  bytea,       -- of the pairing code that is on offer
    code_expires timestamptz,
    poller       text,        -- the one process that polls
    poller_until timestamptz
);

-- The desks that processes with this bot have been running.
CREATE TABLE telegram_desks (
    bot     bigint NOT NULL,
    desk    bytea  NOT NULL CHECK (length(desk) = 20),
    name    text   NOT NULL,
    chain_id bigint NOT NULL,
    mode    text   NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (bot, desk)
);

-- Messages and presses that were acted on, since Telegram may deliver one twice.
CREATE TABLE telegram_updates (
    bot       bigint NOT NULL,
    update_id bigint NOT NULL,
    at        timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (bot, update_id)
);
