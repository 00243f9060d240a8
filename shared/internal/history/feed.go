package history

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Round is one answer of a feed, as the feed gave it.
type Round struct {
	Phase  uint16
	At     base.Time
	Answer *big.Int
}

// A Feed is a Chainlink feed's rounds up to the block Through, by phase and then by number.
type Feed struct {
	Rounds  []Round
	Through evm.Header
	// Every round that is dated after From is there, unless Gaps says that one could not be read.
	From base.Time
	Gaps bool

	byTime map[base.Time][]*big.Int
}

// Gave reports whether one of the rounds has this answer and this date.
func (f *Feed) Gave(answer *big.Int, at base.Time) bool {
	return slices.ContainsFunc(f.byTime[at], func(given *big.Int) bool { return given.Cmp(answer) == 0 })
}

const (
	// roundsAtOnce is what an RPC's limit on gas allows in one call.
	roundsAtOnce = 100
	// A feed that a desk's owner wrote may claim any number of rounds and phases.
	maxRounds, maxPhases = 200_000, 100
	lastSecond           = 253402300799 // of the year 9999
)

// LatestCall asks for a feed's newest round.
func LatestCall(feed base.Address) evm.Call { return evm.NewCall(feed, "latestRoundData()") }

// A round's id is its phase, shifted by 64 bits, and its number in the phase.
func roundCall(feed base.Address, phase uint16, n uint64) evm.Call {
	id := evm.UintWord(n)
	id[22], id[23] = byte(phase>>8), byte(phase)
	return evm.NewCall(feed, "getRoundData(uint80)", id)
}

func roundID(reply evm.Reply) (phase uint16, n uint64) {
	id := reply.Word(0)
	return uint16(id[22])<<8 | uint16(id[23]), new(big.Int).SetBytes(id[24:]).Uint64()
}

// parseRound reports false for a missing round, which reverts or gives zeros.
func parseRound(phase uint16, reply evm.Reply) (Round, bool) {
	seconds := reply.Uint(3)
	if !reply.Has(5) || seconds.Sign() == 0 || !seconds.IsInt64() || seconds.Int64() > lastSecond {
		return Round{}, false
	}
	return Round{phase, base.Time(seconds.Int64()) * base.Second, reply.Int(1)}, true
}

// ReadFeed reads a feed's rounds back to a time, from latest, the reply to
// [LatestCall] at a block. A feed that gave no such reply has no rounds. It
// tells progress of the time that it has come back to.
func (r *Reader) ReadFeed(ctx context.Context, address base.Address, at evm.Header, latest evm.Reply, since base.Time, progress func(base.Time)) (*Feed, error) {
	phase, number := roundID(latest)
	newest, ok := parseRound(phase, latest)
	feed := &Feed{Through: at, Gaps: !ok, byTime: map[base.Time][]*big.Int{}}
	if ok {
		feed.Rounds = append(feed.Rounds, newest)
		number = max(number, 1) - 1
	}
	// A new phase's rounds may begin long before the feed switches to it, so every phase is read.
	for asked := 0; ok; phase-- {
		for done := false; number > 0 && !done; {
			calls := make([]evm.Call, min(number, roundsAtOnce))
			for i := range calls {
				calls[i] = roundCall(address, phase, number-uint64(i))
			}
			if asked += len(calls); asked > maxRounds || phase > maxPhases {
				return nil, errors.New("the feed " + address.String() + " has over " + utoa(maxRounds) + " rounds to read, or over " + utoa(maxPhases) + " phases, which is past the limit")
			}
			replies, err := r.readRounds(ctx, at, calls)
			if err != nil {
				return nil, err
			}
			for _, reply := range replies {
				round, found := parseRound(phase, reply)
				if feed.Gaps = feed.Gaps || !found; found {
					feed.Rounds, done = append(feed.Rounds, round), round.At < since
				}
			}
			number -= uint64(len(calls))
			progress(feed.Rounds[len(feed.Rounds)-1].At)
		}
		if number > 0 {
			feed.From = max(feed.From, feed.Rounds[len(feed.Rounds)-1].At)
		}
		if phase <= 1 {
			break
		}
		var err error
		if number, err = r.lastRound(ctx, address, phase-1); err != nil {
			return nil, err
		}
	}
	slices.Reverse(feed.Rounds)
	for _, round := range feed.Rounds {
		feed.byTime[round.At] = append(feed.byTime[round.At], round.Answer)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.feeds[address] = feed
	return feed, nil
}

// readRounds asks at the newest block, since a past round never changes and the
// state of the block at may be gone by now. But a replica that lags says that a round
// is missing, so then it asks at that block, which such a replica refuses.
func (r *Reader) readRounds(ctx context.Context, at evm.Header, calls []evm.Call) ([]evm.Reply, error) {
	replies, err := r.Calls(ctx, evm.Latest, calls...)
	if err != nil {
		return nil, err
	} else if _, found := parseRound(0, replies[0]); found {
		return replies, nil
	}
	again, err := r.Calls(ctx, evm.At(at.Number), calls...)
	if err == nil || Interrupts(err) {
		return again, err
	}
	return replies, nil
}

// lastRound finds how many rounds a past phase has, which no call says.
func (r *Reader) lastRound(ctx context.Context, feed base.Address, phase uint16) (uint64, error) {
	// Round low is there, unless it is 0, and round high is not.
	low, high := uint64(0), uint64(1)<<32
	var tries []uint64
	for n := uint64(1); n < high; n *= 2 {
		tries = append(tries, n)
	}
	for len(tries) > 0 {
		calls := make([]evm.Call, len(tries))
		for i, n := range tries {
			calls[i] = roundCall(feed, phase, n)
		}
		replies, err := r.Calls(ctx, evm.Latest, calls...)
		if err != nil {
			return 0, err
		}
		for i := len(tries) - 1; i >= 0 && tries[i] > low; i-- {
			if _, found := parseRound(phase, replies[i]); found {
				low = tries[i]
			} else {
				high = tries[i]
			}
		}
		step := (high-low)/roundsAtOnce + 1
		tries = tries[:0]
		for n := low + step; n < high; n += step {
			tries = append(tries, n)
		}
	}
	return low, nil
}

// Feed gives a feed's rounds, and reads them back to a time unless they have been read.
func (r *Reader) Feed(ctx context.Context, address base.Address, since base.Time) (*Feed, error) {
	r.mu.Lock()
	feed := r.feeds[address]
	r.mu.Unlock()
	if feed != nil && feed.From < since {
		return feed, nil
	}
	at, err := r.Pin(ctx)
	if err != nil {
		return nil, err
	}
	replies, err := r.Calls(ctx, evm.At(at.Number), LatestCall(address))
	if err != nil {
		return nil, err
	}
	return r.ReadFeed(ctx, address, at, replies[0], since, func(base.Time) {})
}
