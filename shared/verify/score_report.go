package verify

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/verify/internal/explain"
)

// A ScoreReport is the outcome of [Score].
type ScoreReport struct {
	Findings
	// Score is nil unless the verdict is verified.
	Score *forecast.Score
	// Time is that of the block up to which the feeds were read.
	Time base.Time
	// Audit is the one that the score rests on.
	Audit *AuditReport
}

// JSON is the report in canonical JSON, the same bytes on every platform.
func (r *ScoreReport) JSON() []byte {
	s, known := r.Score, r.Score != nil
	if !known {
		s = new(forecast.Score)
	}
	forecasts := make([]canon.Value, len(s.Forecasts))
	for i := range s.Forecasts {
		forecasts[i] = ForecastValue(&s.Forecasts[i])
	}
	audit, _ := canon.Parse(r.Audit.JSON())
	return canon.Object(append(r.members(),
		"right", only(known, s.Right), "wrong", only(known, s.Wrong), "even", only(known, s.Even), "hidden", only(known, s.Hidden),
		"open", only(known, s.Open), "void", only(known, s.Void), "rose", only(known, s.Rose),
		"brierBps", only(s.Scored() > 0, s.BrierBps), "forecasts", forecasts, "time", blockTime(r.Time), "audit", audit,
	)...).Bytes()
}

// ForecastValue is one of a report's forecasts, as its JSON has it.
func ForecastValue(f *forecast.Judged) canon.Value {
	asked := f.Unreadable == ""
	fromAt, fromPrice := answerValues(f.From)
	toAt, toPrice := answerValues(f.To)
	return canon.Object(
		"seq", f.Seq, "status", string(f.Status), "reason", only(f.Reason != "", f.Reason), "detail", only(f.Reason != "", explain.VoidReason(f.Reason)),
		"feed", only(asked, f.Feed), "symbol", only(f.Symbol != "", f.Symbol), "upBps", only(f.Shown, f.UpBps),
		"sealedAt", blockTime(f.SealedAt), "until", only(asked, f.Until),
		"fromAt", fromAt, "fromPrice", fromPrice, "toAt", toAt, "toPrice", toPrice, "rose", only(f.IsScored(), f.Rose()),
	)
}

func answerValues(a *history.Answer) (at, price any) {
	if a == nil {
		return nil, nil
	}
	return blockTime(a.At), base.FormatDecimal(a.Price, base.PriceDecimals)
}
