-- The Cost page sums a space's model calls in this order, and so need not sort them.

-- +goose Up
DROP INDEX usage_day;
CREATE INDEX usage_summed ON usage (space, day, role, task, replay);
