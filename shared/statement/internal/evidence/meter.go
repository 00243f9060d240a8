package evidence

import (
	"context"
	"sync"

	"github.com/sealbook/sealbook/shared/rpcs"
)

// A meter adds up the progress of tasks that run at once, in percent.
type meter struct {
	*reader
	phase string
	done  []uint64
	each  uint64
}

func (m *meter) set(task int, done uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done[task] = min(max(m.done[task], done), m.each)
	var percent uint64
	for _, n := range m.done {
		percent += 100 * n / max(m.each, 1)
	}
	m.OnProgress(m.phase, int64(percent)/int64(len(m.done)), 100)
}

// together runs tasks a few at a time, and starts no more once one has failed.
func together(ctx context.Context, n int, task func(i int) error) error {
	const atOnce = 4
	// A task in flight is left to finish, so that the same error is the first each time.
	errs := make([]error, n)
	var mu sync.Mutex
	failed := n
	rpcs.Together(n, atOnce, func(i int) {
		mu.Lock()
		skip := failed < i
		mu.Unlock()
		if skip {
			return
		}
		if errs[i] = task(i); errs[i] != nil {
			mu.Lock()
			failed = min(failed, i)
			mu.Unlock()
		}
	})
	if failed < n {
		return errs[failed]
	}
	return ctx.Err()
}
