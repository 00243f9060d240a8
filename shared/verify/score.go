package verify

import (
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// A scorer is an audit that also gathers a desk's forecasts, and then their prices.
type scorer struct {
	*auditor
	forecasts []forecast.Forecast
	past      *history.Reader
	builtIn   []evm.Feed
}

// Score judges all of a desk's sealed forecasts by the chain's price feeds. It
// takes what [Audit] takes, and has figures only if that audit is verified.
func Score(ctx context.Context, location string, o Options) (*ScoreReport, error) {
	o.RecordsOnly, o.Deep, o.Sample = false, false, 0
	a, err := newAuditor(o)
	if err != nil {
		return nil, err
	}
	s := &scorer{auditor: a}
	a.onFiles = s.addRecord
	if err := a.auditAt(ctx, location); err != nil {
		return nil, err
	}
	report := &ScoreReport{Findings: a.report.Findings, Audit: a.report}
	if report.Verdict != Verified {
		return report, nil
	}

	a.findings, report.Caveats = &report.Findings, nil
	s.past, s.builtIn = history.NewReader(a.chain.Set, report.Desk), evm.BuiltInFeeds(report.ChainID)
	answers, through, err := s.readPrices(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		a.step(judge.Score, judge.Inconclusive.With(err))
	default:
		a.step(judge.Score, judge.Passed.With(judge.ScoreMade{Forecasts: int64(len(s.forecasts)), Block: through.Number}))
		report.Score, report.Time = new(forecast.Judge(s.forecasts, s.builtIn, answers)), through.Time
	}
	a.conclude(explain.Score(a.conclusion, a.outcome, report.Score, s.builtIn != nil))
	return report, nil
}

func (s *scorer) addRecord(r *record.Record, bodies []judge.ComparedBody) {
	f, ok := forecast.Read(r, func(i int) []byte {
		if i < len(bodies) && bodies[i].State == judge.BodyMatched {
			return bodies[i].Content
		}
		return nil
	})
	if ok {
		s.forecasts = append(s.forecasts, f)
	}
}

// readPrices dates the forecasts by their seals, and reads their feeds' answers up to a block.
func (s *scorer) readPrices(ctx context.Context) (answers map[base.Address]history.Answers, through evm.Header, err error) {
	if err := s.readSeals(ctx); err != nil {
		return nil, through, err
	}
	var feeds []base.Address
	var calls []evm.Call
	wanted := map[base.Address][]base.Time{}
	for _, f := range s.forecasts {
		times := f.Times(s.builtIn)
		if times != nil && wanted[f.Feed] == nil {
			feeds, calls = append(feeds, f.Feed), append(calls, history.LatestCall(f.Feed))
		}
		wanted[f.Feed] = append(wanted[f.Feed], times...)
	}
	if len(feeds) > maxContracts {
		return nil, through, errTooManyContracts
	}
	if through, err = s.past.Pin(ctx); err != nil {
		return nil, through, err
	}
	latest, err := s.past.Calls(ctx, evm.At(through.Number), calls...)
	answers = map[base.Address]history.Answers{}
	for i := 0; i < len(feeds) && err == nil; i++ {
		s.progress("prices", int64(i), int64(len(feeds)))
		answers[feeds[i]], err = s.past.FindAnswers(ctx, feeds[i], through, latest[i], wanted[feeds[i]])
		// Without this, an RPC that could not ask the feed would turn every miss into an open forecast.
		if err == nil && answers[feeds[i]] == nil && s.builtIn != nil {
			err = errors.New("the RPC gave no answer of the feed " + feeds[i].String())
		}
	}
	return answers, through, err
}

// readSeals gives each forecast the time of its seal, and drops those that have none.
func (s *scorer) readSeals(ctx context.Context) error {
	var blocks []uint64
	roles := map[int]desk.Role{}
	for _, f := range s.forecasts {
		seal, err := s.sealOf(ctx, f.Seq, roles)
		if err != nil {
			return err
		}
		if seal == nil {
			break // nor has any later one
		}
		blocks = append(blocks, seal.BlockNumber)
	}
	s.forecasts = s.forecasts[:len(blocks)]
	err := s.past.ReadTimes(ctx, blocks, func(done, total int) { s.progress("times", int64(done), int64(total)) })
	for i, block := range blocks {
		s.forecasts[i].SealedAt, _ = s.past.Time(block)
	}
	return err
}

// sealOf is the first checkpoint or operator's action that commits to a record. An
// owner's trade does not count, since an audit lets others of those seal a twin history.
func (s *scorer) sealOf(ctx context.Context, seq int64, roles map[int]desk.Role) (*evm.Event, error) {
	actions := s.history.Actions
	for i := range s.history.SealsOf(seq) {
		action := &actions.Events[i]
		if action.Kind == evm.Checkpoint {
			return action, nil
		}
		if _, known := roles[i]; !known {
			parties := make([]desk.Parties, 1)
			if actions.NeedsParties(action) {
				var err error
				if parties, err = s.chain.Parties(ctx, []evm.Event{*action}); err != nil {
					return nil, err
				}
				if parties[0].From.IsZero() {
					return nil, errors.New("the RPC does not say who sent the transaction " + action.TxHash.String())
				}
			}
			roles[i] = actions.SentBy(action, parties[0])
		}
		if roles[i] == desk.Operator {
			return action, nil
		}
	}
	return nil, nil
}
