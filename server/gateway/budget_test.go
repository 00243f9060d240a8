package gateway

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestLargeBodiesWaitAndSmallOnesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const large = 20 << 20
		b := newBudget(2*large, 2*large+large/2)
		admitted := make(chan *share, 10)
		for range cap(admitted) {
			go func() {
				s := &share{budget: b}
				s.grow(t.Context(), large)
				admitted <- s
			}()
		}
		// Two fit, and one may overdraw.
		for left := cap(admitted); left > 0; left-- {
			synctest.Wait()
			if len(admitted) != min(left, 3) {
				t.Fatalf("%d of %d are admitted", len(admitted), left)
			}
			small := &share{budget: b}
			small.grow(t.Context(), smallBody)
			small.shrink(0)
			(<-admitted).shrink(0)
		}
		if b.used != 0 || b.overdrawn != nil {
			t.Errorf("%d bytes are left", b.used)
		}
	})
}

func TestHalfReadRequestsCannotFillTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(smallBody, 100*smallBody)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, maxStalled/smallBody+2)
		for range cap(ended) {
			go func() {
				s := &share{budget: b, canRetry: true}
				ended <- errors.Join(s.grow(ctx, smallBody), s.grow(ctx, maxBody))
			}()
			synctest.Wait()
		}
		if len(ended) != 2 || <-ended != nil || !errors.Is(<-ended, errBusy) {
			t.Error("the first must go on, and the last be refused")
		}
	})
}
