package pace

// A Habit is what came of earlier refusals of one kind.
type Habit int

// The habits.
const (
	Unknown Habit = iota
	Passes        // a later try was answered, or eth_blockNumber failed too
	Stays         // it outlasted its retries while the RPC was answering
)

// An RPC that words each refusal anew must not fill the memory.
const maxKinds = 64

// Habit says what to expect of a refusal. One that stays is doubted again at
// its 4th, 8th, 16th… showing, so that a mistake does not last.
func (r *RPC) Habit(kind string) Habit {
	r.mu.Lock()
	defer r.mu.Unlock()
	count := r.refusals[kind]
	switch {
	case count < 0:
		return Passes
	case count == 0:
		return Unknown
	}
	count++
	r.refusals[kind] = count
	if count >= 4 && count&(count-1) == 0 {
		return Unknown
	}
	return Stays
}

// Passes says whether a refusal of this kind was last seen to pass.
func (r *RPC) Passes(kind string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusals[kind] < 0
}

// Learn notes what came of a refusal.
func (r *RPC) Learn(kind string, habit Habit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusals == nil || len(r.refusals) > maxKinds {
		r.refusals = map[string]int{}
	}
	switch habit {
	case Unknown:
		delete(r.refusals, kind)
	case Passes:
		r.refusals[kind] = -1
	case Stays:
		r.refusals[kind] = max(r.refusals[kind], 1)
	}
}
