package evm_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// Nothing dials it: a process answers in its place.
var publicURL = evm.KnownChain(evm.RobinhoodChainID).RPC

func newProcess() *process {
	p, start := new(process), time.Now()
	p.Now = func() base.Time { return base.Time(time.Since(start).Milliseconds()) }
	return p
}

// crowd has eight patient clients make so many calls each.
func crowd(t *testing.T, p *process, url string, calls int) {
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { wantAllAnswers(t, evm.NewClient(p, url).Patient(), calls) })
	}
	all.Wait()
}

func TestThePublicRPCNeverSeesABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess()
		over := bucket(p.Now, 10)
		p.server.whole = func(calls []canon.Value) (int, string) {
			if over(len(calls)) {
				t.Errorf("at %d ms, %d calls are too many", p.Now(), len(calls))
			}
			return 0, ""
		}
		if wantAllAnswers(t, evm.NewClient(p, publicURL), 8); p.Now() != roundTrip {
			t.Errorf("the first few calls took %d ms", p.Now())
		}
		if crowd(t, p, publicURL, 100); p.Now() > 95*base.Second {
			t.Errorf("800 calls took %d ms", p.Now())
		}
	})
}

func TestABanIsSatOutInSilence(t *testing.T) {
	for name, c := range map[string]struct {
		url    string
		status int
		span   base.Time
		most   int
	}{
		"a 403 page":                  {publicURL, 403, 13 * base.Minute, 22},
		"a 429":                       {publicURL, 429, 13 * base.Minute, 22},
		"a failed fetch":              {publicURL, hangUp, 13 * base.Minute, 22},
		"a 403 page from another RPC": {"http://127.0.0.1", 403, 50 * base.Second, 14},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const from = 12 * base.Second
				p, refused := newProcess(), 0
				p.server.whole = way{status: c.status}.when(func([]canon.Value) bool {
					banned := from <= p.Now() && p.Now() < from+c.span
					if banned {
						refused++
					}
					return banned
				})
				if crowd(t, p, c.url, 5000); refused == 0 || refused > c.most {
					t.Errorf("%d requests were sent during the ban", refused)
				}
			})
		})
	}
}

func TestABanThatLastsIsToldOfAndGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess()
		p.server.whole = way{status: hangUp}.when(func([]canon.Value) bool { return p.Now() > 0 && p.Now() < base.Hour })
		var last evm.Waiting
		ctx := evm.OnWaiting(t.Context(), func(w evm.Waiting) { last = w })
		givenUp := func(client *evm.Client) {
			t.Helper()
			if _, err := client.Batch(ctx, echoes(20)...); !errors.Is(err, evm.ErrUnreachable) || !strings.Contains(err.Error(), "use another RPC") {
				t.Error(err)
			}
		}
		givenUp(evm.NewClient(p, publicURL).Patient())
		if last.Limit != 15*base.Minute || last.Waited < 13*base.Minute || p.Now() > last.Limit {
			t.Errorf("after %d ms, the last word was %+v", p.Now(), last)
		}
		before, sent := p.Now(), p.server.requests
		if givenUp(evm.NewClient(p, publicURL)); p.Now() != before || p.server.requests != sent {
			t.Errorf("another client sent %d requests in %d ms", p.server.requests-sent, p.Now()-before)
		}
		time.Sleep(time.Hour)
		wantAllAnswers(t, evm.NewClient(p, publicURL), 20)
	})
}

func TestAnRPCWithoutLogsIsFoundOutQuickly(t *testing.T) {
	eachWay(t, true, func(t *testing.T, w way) {
		s := &server{whole: w.when(func(calls []canon.Value) bool { return method(calls[0]) == "eth_getLogs" })}
		client := s.client()
		if err := scan(t, client, head); err == nil || s.requests > 20 || s.now > 35*base.Second {
			t.Errorf("%v after %d requests and %d ms", err, s.requests, s.now)
		}
		s.now = 0
		if err := scan(t, client, head); err == nil || s.now > 12*base.Second {
			t.Errorf("the second scan gives %v after %d ms", err, s.now)
		}
	})
}

func TestABusyTokenDoesNotNarrowTheDesksWindow(t *testing.T) {
	token := base.Address{1}
	s := &server{whole: ways["a bare 504"].when(func(calls []canon.Value) bool {
		return wider(100_000)(calls) && strings.Contains(string(calls[0].Bytes()), token.String())
	})}
	client := s.client()
	_ = scan(t, client, head)
	if _, err := client.Logs(t.Context(), evm.Filter{Address: token, To: 1_000_000}); err != nil {
		t.Fatal(err)
	}
	s.requests = 0
	if err := scan(t, client, head); err != nil || s.requests != 1 {
		t.Errorf("%v after %d requests", err, s.requests)
	}
}
