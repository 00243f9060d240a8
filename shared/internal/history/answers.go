package history

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"sort"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// An Answer is a price that a feed gave, to 8 decimals.
type Answer struct {
	At        base.Time
	Price     *big.Int
	Backdated base.Time // by how much the feed dates it before At
}

// Answers are one feed's, oldest first.
type Answers []Answer

// Robinhood Chain's feeds began with answers that are 10^8 too large.
var misscaledOver, misscale = big.NewInt(1e15), big.NewInt(1e8)

// AnswersOf reads a feed's rounds. It leaves out answers that are not
// positive, and those that an old phase gave after the next had begun.
func AnswersOf(rounds []Round) (answers Answers) {
	for i, round := range rounds {
		if i > 0 && round.Phase != rounds[i-1].Phase {
			answers = answers[:answers.through(round.At)]
		}
		price := round.Answer
		if price.Cmp(misscaledOver) > 0 {
			price = new(big.Int).Quo(price, misscale)
		}
		if price.Sign() <= 0 {
			continue
		}
		// No answer was given before the one that it followed, whatever its date.
		at := round.At
		if len(answers) > 0 {
			at = max(at, answers[len(answers)-1].At)
		}
		answers = append(answers, Answer{at, price, at - round.At})
	}
	return answers
}

func (a Answers) through(t base.Time) int {
	return sort.Search(len(a), func(i int) bool { return a[i].At > t })
}

// FirstAfter is nil while the feed has given no answer after t.
func (a Answers) FirstAfter(t base.Time) *Answer {
	if i := a.through(t); i < len(a) {
		return &a[i]
	}
	return nil
}

// FindAnswers reads enough of a feed that [Answers.FirstAfter] is right for each of
// some times. It searches by halves, since ETH's feed may have a thousand rounds a
// day. latest is the reply to [LatestCall] at the block.
func (r *Reader) FindAnswers(ctx context.Context, feed base.Address, at evm.Header, latest evm.Reply, times []base.Time) (Answers, error) {
	phase, last := roundID(latest)
	if _, ok := parseRound(phase, latest); !ok || phase > maxPhases {
		return nil, nil
	}
	slices.Sort(times)
	var rounds []Round
	for {
		found, err := r.searchPhase(ctx, feed, at, phase, last, times)
		if err != nil {
			return nil, err
		}
		rounds = append(found, rounds...)
		if phase <= 1 || len(found) > 0 && found[0].At <= times[0] {
			return AnswersOf(rounds), nil
		}
		phase--
		if last, err = r.lastRound(ctx, feed, phase); err != nil {
			return nil, err
		}
	}
}

// searchPhase gives a phase's first and last rounds, and those on each side of every time.
func (r *Reader) searchPhase(ctx context.Context, feed base.Address, at evm.Header, phase uint16, last uint64, times []base.Time) ([]Round, error) {
	if last == 0 {
		return nil, nil
	}
	known := map[uint64]Round{}
	var numbers []uint64
	for wanted := []uint64{1, last}; len(wanted) > 0; wanted = between(numbers, known, times) {
		if len(numbers)+len(wanted) > maxRounds {
			return nil, errors.New("the feed " + feed.String() + " has over " + utoa(maxRounds) + " rounds to read, which is past the limit")
		}
		calls := make([]evm.Call, len(wanted))
		for i, n := range wanted {
			calls[i] = roundCall(feed, phase, n)
		}
		replies, err := r.Calls(ctx, evm.Latest, calls...)
		for i := 0; i < len(replies) && err == nil; i++ {
			round, found := parseRound(phase, replies[i])
			// A replica that lags says that a round is missing, but refuses a block that it lacks.
			if !found {
				var again []evm.Reply
				if again, err = r.Calls(ctx, evm.At(at.Number), calls[i]); err == nil {
					round, found = parseRound(phase, again[0])
				}
			}
			if known[wanted[i]] = round; !found && err == nil {
				err = errors.New("the RPC has no round " + utoa(wanted[i]) + " of the feed " + feed.String() + ". Try again")
			}
		}
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, wanted...)
		slices.Sort(numbers)
	}
	rounds := make([]Round, len(numbers))
	for i, n := range numbers {
		rounds[i] = known[n]
	}
	return rounds, nil
}

// between picks further rounds from each gap that may hold the first answer after one of the times.
func between(numbers []uint64, known map[uint64]Round, times []base.Time) (wanted []uint64) {
	var gaps []int
	for i := 1; i < len(numbers); i++ {
		low, high := known[numbers[i-1]], known[numbers[i]]
		next, _ := slices.BinarySearch(times, low.At)
		holdsTime := next < len(times) && times[next] < high.At
		if numbers[i] > numbers[i-1]+1 && (holdsTime || low.Answer.Sign() <= 0) {
			gaps = append(gaps, i)
		}
	}
	for _, i := range gaps {
		// Few gaps are cut finer, since a call costs the same for one round as for a hundred.
		parts := uint64(max(roundsAtOnce/len(gaps), 1) + 1)
		step := (numbers[i]-numbers[i-1]-1)/parts + 1
		for n := numbers[i-1] + step; n < numbers[i] && n > numbers[i-1]; n += step {
			wanted = append(wanted, n)
		}
	}
	return wanted
}
