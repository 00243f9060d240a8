package schedule

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/sealbook/sealbook/shared/base"
)

func TestTurnsAreSpreadOverTheSlot(t *testing.T) {
	slot := base.Date(2026, 9, 22)
	start := time.UnixMilli(int64(slot))
	for _, c := range []struct {
		desks                       int
		every, started, first, last time.Duration
	}{
		{200, 5 * time.Minute, -time.Hour, 0, 199 * 1200 * time.Millisecond},
		{200, time.Minute, -time.Hour, 0, 199 * 240 * time.Millisecond},
		{200, 5 * time.Minute, 200 * time.Second, 200 * time.Second, 200*time.Second + 199*400*time.Millisecond},
		{200, 5 * time.Minute, 299 * time.Second, 299 * time.Second, 299*time.Second + 199*narrowestGap},
		{8000, time.Minute, -time.Hour, 0, 7999 * 6 * time.Millisecond},
		{3, 5 * time.Minute, time.Minute, time.Minute, time.Minute + 2*widestGap},
		{3, time.Second, -time.Hour, 0, 0},
	} {
		s := &scheduler{started: start.Add(c.started), desks: map[base.Address]Desk{}}
		for i := range c.desks {
			s.desks[base.Address{byte(i), byte(i >> 8)}] = Desk{}
		}
		first, last := s.due(Desk{Every: c.every}, slot).Sub(start), s.due(Desk{Every: c.every, turn: c.desks - 1}, slot).Sub(start)
		if first != c.first || last != c.last {
			t.Errorf("%+v: turns run from %s to %s", c, first, last)
		}
	}
}

func TestRiverHoldsALookUntilItsTurn(t *testing.T) {
	desk := Desk{Every: 1e6 * time.Hour, turn: 1000, Look: func(context.Context, base.Time) error { return errors.New("too early") }}
	s := &scheduler{now: still, started: still(), desks: map[base.Address]Desk{{}: desk}}
	err := s.Work(t.Context(), &river.Job[lookArgs]{Args: lookArgs{Slot: desk.slot(s.started)}})
	if _, held := errors.AsType[*rivertype.JobSnoozeError](err); !held {
		t.Error(err)
	}
}
