package forecast

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
)

// A Status is how a forecast stands.
type Status string

// A forecast gets the first of these that fits.
const (
	Void   Status = "void"   // it does not count
	Open   Status = "open"   // its second price has not come
	Hidden Status = "hidden" // its probability is not shown, so it has the worst score
	Even   Status = "even"
	Right  Status = "right"
	Wrong  Status = "wrong"
)

// Why a forecast is void. These are its `reason` in a report.
const (
	PrivateQuestion = "private_question"
	TwoQuestions    = "two_questions"
	BadQuestion     = "bad_question"
	OtherFeed       = "other_feed"
	Overlaps        = "overlaps"
	TooLate         = "too_late"
	SamePrice       = "same_price"
)

// An answer is some seconds old when it lands, so one that comes this soon after a seal may have been known.
const staleFor = base.Minute

// A Judged forecast has its status, and the prices that have come.
type Judged struct {
	Forecast
	Status   Status
	Reason   string // of a void one
	From, To *history.Answer
}

// IsScored reports whether the forecast is neither void nor open.
func (j *Judged) IsScored() bool { return j.Reason == "" && j.To != nil }

// Rose reports whether a scored forecast's price ended higher.
func (j *Judged) Rose() bool { return j.IsScored() && j.To.Price.Cmp(j.From.Price) > 0 }

// A Score is the judgement of all of a desk's sealed forecasts.
type Score struct {
	Forecasts                              []Judged
	Right, Wrong, Even, Hidden, Open, Void int64
	// Rose is how many of those scored ended higher.
	Rose int64
	// BrierBps is the mean squared error in ten-thousandths. It counts only if some are scored.
	BrierBps int64
}

// Scored is how many forecasts are neither void nor open.
func (s *Score) Scored() int64 { return s.Right + s.Wrong + s.Even + s.Hidden }

// Times are those after which [Judge] needs the feed's first answer. There are none for a forecast that is void by its question.
func (f *Forecast) Times(builtIn []evm.Feed) []base.Time {
	if _, reason := f.admit(builtIn); reason != "" {
		return nil
	}
	return []base.Time{f.SealedAt + staleFor, f.Until}
}

func (f *Forecast) admit(builtIn []evm.Feed) (symbol, reason string) {
	if f.Unreadable != "" || len(builtIn) == 0 {
		return f.Symbol, f.Unreadable
	}
	for _, feed := range builtIn {
		if feed.Address == f.Feed {
			return feed.Symbol, ""
		}
	}
	return "", OtherFeed
}

// Judge scores forecasts, given in the order of their records, on a chain with these built-in feeds.
func Judge(forecasts []Forecast, builtIn []evm.Feed, answers map[base.Address]history.Answers) (s Score) {
	runsUntil := map[base.Address]base.Time{}
	var squares int64
	for _, f := range forecasts {
		j := Judged{Forecast: f}
		j.Symbol, j.Reason = f.admit(builtIn)
		if j.Reason == "" && runsUntil[f.Feed] > f.SealedAt {
			j.Reason = Overlaps
		}
		if j.Reason == "" {
			j.Reason = j.price(answers[f.Feed])
		}
		if j.Reason == "" {
			runsUntil[f.Feed] = max(runsUntil[f.Feed], f.Until)
		}
		miss := s.add(&j)
		squares += miss * miss
	}
	if n := s.Scored() * Certain; n > 0 {
		s.BrierBps = (squares + n/2) / n
	}
	return s
}

// price gives the reason for which the prices make a forecast void, if they do.
func (j *Judged) price(answers history.Answers) string {
	j.From = answers.FirstAfter(j.SealedAt + staleFor)
	if j.From == nil {
		return ""
	}
	if j.From.At > j.Until {
		return TooLate
	}
	j.To = answers.FirstAfter(j.Until)
	if j.To != nil && j.To.Price.Cmp(j.From.Price) == 0 {
		return SamePrice
	}
	return ""
}

// add gives a forecast its status and counts it. miss is how far its probability was from the outcome.
func (s *Score) add(j *Judged) (miss int64) {
	switch {
	case j.Rose():
		miss = Certain - j.UpBps
		s.Rose++
	case j.IsScored():
		miss = j.UpBps
	}
	var count *int64
	switch {
	case j.Reason != "":
		j.Status, count = Void, &s.Void
	case j.To == nil:
		j.Status, count = Open, &s.Open
	case !j.Shown:
		j.Status, count, miss = Hidden, &s.Hidden, Certain
	case miss == Certain/2:
		j.Status, count = Even, &s.Even
	case miss < Certain/2:
		j.Status, count = Right, &s.Right
	default:
		j.Status, count = Wrong, &s.Wrong
	}
	*count++
	s.Forecasts = append(s.Forecasts, *j)
	return miss
}
