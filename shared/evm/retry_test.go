package evm_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
)

func echoes(n int) []evm.Request {
	requests := make([]evm.Request, n)
	for i := range requests {
		requests[i] = evm.Request{Method: "echo", Params: []any{evm.At(uint64(i))}}
	}
	return requests
}

func wantAllAnswers(t *testing.T, client *evm.Client, n int) {
	t.Helper()
	results, err := client.Batch(t.Context(), echoes(n)...)
	if err != nil {
		t.Error(err)
	}
	for i, result := range results {
		if got, err := result.Number(); err != nil || got != uint64(i) {
			t.Errorf("answer %d is %d, %v", i, got, err)
			return
		}
	}
}

func eachWay(t *testing.T, silentToo bool, test func(t *testing.T, w way)) {
	all := maps.Clone(ways)
	if silentToo {
		all["silence"] = way{status: silence}
	}
	for name, w := range all {
		t.Run(name, func(t *testing.T) { test(t, w) })
	}
}

func TestAWillingRPCIsNeverKeptWaiting(t *testing.T) {
	s := new(server)
	if wantAllAnswers(t, s.client(), 50); s.requests != 3 || s.now != 3*roundTrip {
		t.Errorf("%d requests in %d ms", s.requests, s.now)
	}
}

func TestTheLargestBatchIsFoundAndRemembered(t *testing.T) {
	eachWay(t, true, func(t *testing.T, w way) {
		for _, most := range []int{1, 3} {
			s := &server{whole: w.when(func(calls []canon.Value) bool { return len(calls) > most })}
			client := s.client()
			wantAllAnswers(t, client, 600)
			s.requests = 0
			if wantAllAnswers(t, client, 600); s.requests > 600/most+20 {
				t.Errorf("with batches of %d, 600 more calls took %d requests", most, s.requests)
			}
		}
	})
}

// bucket refuses what comes faster than so many calls a second.
func bucket(now func() base.Time, rate int) func(calls int) bool {
	credit, last := 1000*rate, now()
	return func(calls int) bool {
		credit, last = min(credit+int(now()-last)*rate, 1000*rate), now()
		if credit < 1000*calls {
			return true
		}
		credit -= 1000 * calls
		return false
	}
}

func TestAThrottledRPCIsUsedNearItsRate(t *testing.T) {
	const n = 2000
	check := func(t *testing.T, s *server, rate int) {
		wantAllAnswers(t, s.client(), n)
		if least := base.Time(n/rate) * base.Second; s.now > least*3/2 || s.calls > n*3/2 {
			t.Errorf("at %d a second, %d calls took %d s and %d were sent", rate, n, s.now/base.Second, s.calls)
		}
	}
	for _, rate := range []int{5, 20, 50} {
		eachWay(t, false, func(t *testing.T, w way) {
			s := new(server)
			over := bucket(func() base.Time { return s.now }, rate)
			s.whole = w.when(func(calls []canon.Value) bool { return over(len(calls)) })
			check(t, s, rate)
		})
		t.Run("call by call", func(t *testing.T) {
			s := new(server)
			over := bucket(func() base.Time { return s.now }, rate)
			s.each = func(canon.Value) string {
				if over(1) {
					return refusal(-32012, "credits")
				}
				return ""
			}
			check(t, s, rate)
		})
	}
}

func TestRefusalsThatComeAtAnyPaceDoNotSlowItForGood(t *testing.T) {
	s := new(server)
	s.whole = ways["a bare 429"].when(func([]canon.Value) bool { return s.requests%7 == 0 })
	if wantAllAnswers(t, s.client(), 2000); s.now > 70*base.Second || s.requests > 200 {
		t.Errorf("%d requests in %d s", s.requests, s.now/base.Second)
	}
}

func TestAProbeDoesNotUseUpTheRation(t *testing.T) {
	eachWay(t, false, func(t *testing.T, w way) {
		s, used := new(server), base.Time(-1)
		s.whole = w.when(func([]canon.Value) bool {
			second := s.now / base.Second
			defer func() { used = second }()
			return second == used
		})
		wantAllAnswers(t, s.client(), 100)
	})
}

// A process shares one server between goroutines, on synctest's clock.
type process struct {
	pace.Table
	mu     sync.Mutex
	server server
}

func (p *process) Pace(url string) *pace.RPC { return p.For(url) }

func (p *process) Wait(_ context.Context, span base.Time) error {
	time.Sleep(time.Duration(span) * time.Millisecond)
	return nil
}

func (p *process) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	defer p.Wait(ctx, roundTrip)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.server.Post(ctx, url, body, limit)
}

func TestClientsOfOneProcessTakeTurns(t *testing.T) {
	eachWay(t, false, func(t *testing.T, w way) {
		synctest.Test(t, func(t *testing.T) {
			p, start := new(process), time.Now()
			over := bucket(func() base.Time { return base.Time(time.Since(start).Milliseconds()) }, 20)
			p.server.whole = w.when(func(calls []canon.Value) bool { return over(len(calls)) })
			var all sync.WaitGroup
			for range 200 {
				all.Go(func() {
					client := evm.NewClient(p, "http://127.0.0.1")
					for range 3 {
						wantAllAnswers(t, client, 3)
					}
				})
			}
			all.Wait()
			if took := time.Since(start); took > 150*time.Second {
				t.Errorf("90 s of calls took %v, and %d were sent", took, p.server.calls)
			}
		})
	})
}

func TestOldStateIsGivenUpQuicklyAndIsNoOutage(t *testing.T) {
	for _, status := range []int{200, 400} {
		s := new(server)
		s.whole = func(calls []canon.Value) (int, string) {
			if method(calls[0]) == "echo" {
				return status, refusal(-32000, fmt.Sprintf("no state at 0x%x", s.calls))
			}
			return 0, ""
		}
		client := s.client().Patient()
		if result := client.Do(t.Context(), echoes(1)[0]); evm.Refusal(result.Err) == nil || s.now > base.Second/2 {
			t.Errorf("the first refusal is %v after %d ms", result.Err, s.now)
		}
		results, err := client.Batch(t.Context(), echoes(2000)...)
		if err != nil || s.calls > 2200 || s.now > 15*base.Second || slices.ContainsFunc(results, func(r evm.Result) bool { return evm.Refusal(r.Err) == nil }) {
			t.Errorf("%v after %d calls and %d ms", err, s.calls, s.now)
		}
	}
}

func TestOneCallThatIsNeverAnsweredCostsOnlyItself(t *testing.T) {
	eachWay(t, true, func(t *testing.T, w way) {
		seventh := func(call canon.Value) bool { return string(call.Get("params").Bytes()) == `["0x7"]` }
		s := &server{whole: w.when(func(calls []canon.Value) bool { return w.members == "" && slices.ContainsFunc(calls, seventh) })}
		s.each = func(call canon.Value) string {
			if seventh(call) {
				return w.members
			}
			return ""
		}
		results, err := s.client().Batch(t.Context(), echoes(30)...)
		for i, result := range results {
			if (result.Err != nil) != (i == 7) || errors.Is(result.Err, evm.ErrUnreachable) {
				t.Errorf("call %d gives %v", i, result.Err)
			}
		}
		if err != nil {
			t.Error(err)
		}
	})
}

func TestAReplicaMayCatchUp(t *testing.T) {
	s := new(server)
	s.each = func(call canon.Value) string {
		if method(call) == "echo" && s.now < 1500 {
			return refusal(-32000, "never heard of it")
		}
		return ""
	}
	if n, err := s.client().Do(t.Context(), evm.Request{Method: "echo", Params: []any{evm.At(head + 1)}}).Number(); n != head+1 {
		t.Error(err)
	}
}

func TestOutages(t *testing.T) {
	eachWay(t, true, func(t *testing.T, w way) {
		away := func(from, to base.Time) *server {
			s := new(server)
			s.whole = w.when(func([]canon.Value) bool { return from <= s.now && s.now < to })
			return s
		}
		gone := func(s *server, client *evm.Client, least, most base.Time) {
			t.Helper()
			_, err := client.Batch(t.Context(), echoes(100)...)
			if !errors.Is(err, evm.ErrUnreachable) || evm.Refusal(err) != nil || s.now < least*base.Second || s.now > most*base.Second {
				t.Errorf("%v after %d ms", err, s.now)
			}
		}
		for _, span := range []base.Time{1, 12, 105} {
			wantAllAnswers(t, away(100, span*base.Second).client().Patient(), 100)
		}
		s := away(100, base.Hour)
		gone(s, s.client().Patient(), 115, 135)
		s = away(100, base.Hour)
		gone(s, s.client(), 5, 20)
		s = away(0, base.Hour)
		gone(s, s.client().Patient(), 5, 20)
	})
}

func scan(t *testing.T, client *evm.Client, to uint64) error {
	next := uint64(5)
	err := client.ScanLogs(t.Context(), evm.Filter{From: next, To: to}, func(window evm.Filter, _ []evm.Log) error {
		if window.From != next {
			t.Fatalf("after block %d comes %d", next-1, window.From)
		}
		next = window.To + 1
		return nil
	})
	if err == nil && next != to+1 {
		t.Errorf("the scan ends before block %d", next)
	}
	return err
}

func wider(most uint64) func([]canon.Value) bool {
	return func(calls []canon.Value) bool {
		from, to := blocks(calls[0])
		return to-from >= most
	}
}

func TestTheWidestLogWindowIsFoundAndRemembered(t *testing.T) {
	eachWay(t, true, func(t *testing.T, w way) {
		for most, to := range map[uint64]uint64{10: 1000, 101: 10_000, 10_000_000: head} {
			s := &server{whole: w.when(wider(most))}
			client, least := s.client(), int(to/most)
			if err := scan(t, client, to); err != nil || s.now > 150*base.Second {
				t.Errorf("windows of %d: %v after %d s", most, err, s.now/base.Second)
			}
			s.requests = 0
			if err := scan(t, client, to); err != nil || s.requests > least*3/2 {
				t.Errorf("windows of %d: the second scan gives %v after %d requests, where %d would do", most, err, s.requests, least)
			}
		}
	})
}

func TestALogWindowWidensAgainPastDenseBlocks(t *testing.T) {
	s := &server{whole: ways["an error under 200"].when(func(calls []canon.Value) bool {
		from, to := blocks(calls[0])
		return min(to, 5_003_000) > max(from, 5_000_000)+500
	})}
	if err := scan(t, s.client(), head); err != nil || s.requests > 200 {
		t.Errorf("%v after %d requests", err, s.requests)
	}
}

func TestAScanThatCannotEndSaysWhy(t *testing.T) {
	s := &server{whole: ways["a bare 413"].when(wider(10))}
	if err := scan(t, s.client(), head); err == nil || !strings.Contains(err.Error(), "only 10 blocks at a time") || s.requests > 300 {
		t.Errorf("%v after %d requests", err, s.requests)
	}
	s = &server{whole: ways["an error under 200"].when(func(calls []canon.Value) bool { return method(calls[0]) == "eth_getLogs" })}
	if err := scan(t, s.client(), head); evm.Refusal(err) == nil || s.requests > 50 {
		t.Errorf("with no logs at all: %v after %d requests", err, s.requests)
	}
}
