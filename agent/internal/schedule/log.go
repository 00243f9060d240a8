package schedule

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// quieter passes on River's warnings, each at most once a minute. While the
// database is away, River reports every poll of every queue.
type quieter struct {
	slog.Handler
	said *sync.Map // from a message to when it was last passed on
}

func (q quieter) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, level)
}

func (q quieter) Handle(ctx context.Context, r slog.Record) error {
	last, _ := q.said.Load(r.Message)
	if at, ok := last.(time.Time); ok && r.Time.Sub(at) < time.Minute {
		return nil
	}
	q.said.Store(r.Message, r.Time)
	r.Message = "job queue: " + r.Message
	return q.Handler.Handle(ctx, r)
}

func (q quieter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quieter{q.Handler.WithAttrs(attrs), q.said}
}
