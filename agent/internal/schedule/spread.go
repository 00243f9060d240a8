package schedule

import (
	"time"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	// A few desks need not wait minutes for their turns.
	widestGap = 2 * time.Second
	// Five looks a second are about what a public RPC can serve.
	narrowestGap = 200 * time.Millisecond
	// The end of a slot is left free, for River's polling and for the last look to be tried again.
	leastFree = 10 * time.Second
)

// due is when the desk has its turn in a slot. Turns are spread evenly from the
// slot's start or, in the process's first slot, over what is left of it; those
// that do not fit there fall after its end.
func (s *scheduler) due(desk Desk, slot base.Time) time.Time {
	gap := func(span time.Duration) time.Duration {
		return min(widestGap, max(0, span-max(span/5, leastFree))/time.Duration(len(s.desks)))
	}
	start, between := time.UnixMilli(int64(slot)), gap(desk.Every)
	if s.started.After(start) {
		start, between = s.started, max(gap(desk.Every-s.started.Sub(start)), min(between, narrowestGap))
	}
	return start.Add(time.Duration(desk.turn) * between)
}
