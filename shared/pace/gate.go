package pace

import (
	"sync"

	"github.com/sealbook/sealbook/shared/base"
)

const (
	// A public RPC allows about ten calls a second, and bans whoever sends a burst of many more.
	rationedGap = 110 // milliseconds for each call
	burst       = base.Second

	// The pause after a refusal that looks like a ban doubles with each further one.
	firstPause, longestPause = base.Second, base.Minute
	// TrialPause is how long all others hold back while one request finds out whether a ban is over.
	TrialPause = 10 * base.Second
)

// A Gate keeps a whole process within an RPC's ration, and silent while the RPC bans it.
type Gate struct {
	now func() base.Time // nil without a clock

	mu       sync.Mutex
	rationed bool
	// owed is the time that the calls so far are worth, less that which had passed by counted.
	owed, counted base.Time
	strikes       int // refusals in a row that look like a ban
	since, until  base.Time
}

// Ration paces every call from now on, before the RPC has refused anything.
func (g *Gate) Ration() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rationed = true
}

// charge gives how long so many calls must wait for their ration, which the caller then does.
func (g *Gate) charge(calls int) base.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.rationed {
		return 0
	}
	if g.now != nil {
		// While another caller waits, counted is ahead of now, and that adds to what is owed.
		now := g.now()
		g.owed, g.counted = max(g.owed-(now-g.counted), 0), now
	}
	g.owed += base.Time(calls) * rationedGap
	wait := max(g.owed-burst, 0)
	g.owed, g.counted = g.owed-wait, g.counted+wait
	return wait
}

func (g *Gate) largestBatch() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.rationed {
		return int(burst / rationedGap)
	}
	return maxBatch
}

// Ban says whether the RPC seems to ban this machine, for how long it has, and how long nothing may be sent.
func (g *Gate) Ban() (banned bool, lasted, pause base.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.strikes == 0 {
		return false, 0, 0
	}
	now := g.now()
	return true, now - g.since, max(g.until-now, 0)
}

// Pass says whether a request may be sent now. After a pause it lets one through.
// The ticket is for [Gate.Barred].
func (g *Gate) Pass() (ticket int, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.strikes == 0 {
		return 0, true
	}
	now := g.now()
	if now < g.until {
		return 0, false
	}
	g.until = now + TrialPause
	return g.strikes, true
}

// Barred notes a refusal that looks like a ban. Requests that were in flight together count once.
func (g *Gate) Barred(ticket int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.now == nil || ticket != g.strikes {
		return
	}
	now := g.now()
	if g.strikes == 0 {
		g.since = now
	}
	g.until = now + min(firstPause<<min(g.strikes, 8), longestPause)
	g.strikes++
	// One refusal may be of the request. Two are of the sender, who must not earn another ban.
	g.rationed = g.rationed || g.strikes > 1
}

// Open notes any other outcome of a request, which ends a ban.
func (g *Gate) Open(ticket int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ticket == g.strikes {
		g.strikes = 0
	}
}
