package gateway

import (
	"context"
	"errors"
	"sync"
)

// smallBody is the size of the largest body that counts as small.
const smallBody = 1 << 20

// A budget bounds the bytes of bodies that are held at once. Large bodies may use only
// a part of it, so that they cannot starve small ones.
type budget struct {
	forLarge, forAll int64

	mu   sync.Mutex
	used int64
	// overdrawn is the one share that may pass the limits. Bodies that have each
	// taken a part and need more would otherwise wait for one another for ever.
	overdrawn *share
	stalled   int64         // what the requests hold that wait for more
	freed     chan struct{} // closed and replaced when bytes are given back
}

func newBudget(forLarge, forAll int64) *budget {
	return &budget{forLarge: forLarge, forAll: forAll, freed: make(chan struct{})}
}

// A share is what one request or response holds of a budget.
type share struct {
	budget *budget
	held   int64
	// canRetry is set for a request, which can be refused, so that too many that are half read do not fill the budget.
	canRetry bool
}

// maxStalled is how many bytes the half-read requests that wait for room may hold.
const maxStalled = 24 << 20

var errBusy = errors.New("too many large requests are in flight")

// grow waits until the share can hold size bytes in all.
func (s *share) grow(ctx context.Context, size int64) error {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	for size > s.held && !b.fits(s, size) && b.overdrawn != s {
		if b.overdrawn == nil {
			b.overdrawn = s
		} else if err := s.wait(ctx); err != nil {
			return err
		}
	}
	size = max(size, s.held)
	b.used += size - s.held
	s.held = size
	return nil
}

// fits leaves an overdraft out of the count for a small body, so that it does not use up their room.
func (b *budget) fits(s *share, size int64) bool {
	after := b.used - s.held + size
	if size > smallBody {
		return after <= b.forLarge
	}
	if b.overdrawn != nil {
		after -= b.overdrawn.held
	}
	return after <= b.forAll
}

// wait lets go of the budget's mutex until some bytes are given back.
func (s *share) wait(ctx context.Context) error {
	b := s.budget
	if s.canRetry && s.held > 0 {
		if b.stalled+s.held > maxStalled {
			return errBusy
		}
		b.stalled += s.held
		defer func() { b.stalled -= s.held }()
	}
	freed := b.freed
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-freed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// shrink gives back all but size bytes. Every share must end with shrink(0).
func (s *share) shrink(size int64) {
	if size >= s.held {
		return
	}
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= s.held - size
	s.held = size
	if b.overdrawn == s && size == 0 || b.used <= b.forLarge {
		b.overdrawn = nil
	}
	close(b.freed)
	b.freed = make(chan struct{})
}

// shares are what one exchange with a client holds, until its handler returns.
type shares struct{ request, response share }

type sharesKey struct{}

func (g *Gateway) withShares(ctx context.Context) (_ context.Context, release func()) {
	s := &shares{request: share{budget: g.requests, canRetry: true}, response: share{budget: g.responses}}
	return context.WithValue(ctx, sharesKey{}, s), func() {
		s.request.shrink(0)
		s.response.shrink(0)
	}
}

func sharesOf(ctx context.Context) *shares { return ctx.Value(sharesKey{}).(*shares) }

// oneLargeAtATime is for a step that makes copies of a body, which no budget counts.
func (g *Gateway) oneLargeAtATime(body []byte) (done func()) {
	if len(body) <= smallBody {
		return func() {}
	}
	g.copying.Lock()
	return g.copying.Unlock
}

// larger gives data with more capacity, up to one byte past the limit of a body, so that a reader can tell that it passed it.
func larger(ctx context.Context, s *share, data []byte, capacity int64) ([]byte, error) {
	capacity = min(capacity, maxBody+1)
	if err := s.grow(ctx, capacity); err != nil {
		return data, err
	}
	return append(make([]byte, 0, capacity), data...), nil
}
