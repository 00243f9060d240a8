-- What the config says of a desk's site, so that every process shows the same.

-- +goose Up
ALTER TABLE desks
    ADD name     bytea NOT NULL DEFAULT '', -- of a desk that has no mandate to name it
    ADD site_url text NOT NULL DEFAULT '';  -- where the site is published, ending in a slash
