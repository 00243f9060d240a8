package ledger_test

import (
	"slices"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/forecast"
)

func TestAForecastIsRevealedAtItsEndThoughTheClockIsFast(t *testing.T) {
	l, ctx := ledger.New(pgtest.New(t).Pool), t.Context()
	e := ledgertest.Entry(desk, `{"upBps":7000}`, true)
	v := must(canon.Parse(e.Record))
	date := must(base.ParseTime(v.Get("decidedAt").Str()))
	until := date + base.Day
	question := forecast.Question{Feed: base.Address{1}, Until: until}.Bytes()
	e.Record = v.With("files", []canon.Value{
		canon.Object("name", forecast.QuestionFile, "sha256", base.SHA256(question).Digits(), "salted", false),
		v.Get("files").Items()[0].With("name", forecast.AnswerFile),
	}).Bytes()
	e.Bodies = append(e.Bodies, ledger.Body{Content: question})
	appended := must(l.Append(ctx, chain, desk, e))
	const fast = 40 * base.Minute
	ok(t, l.PutSeals(ctx, desk, ledger.Seal{ChainSeq: 1, DecisionHash: appended.Fingerprint, At: date - fast}))

	forecasts := &ledger.Forecasts{Desk: desk}
	for _, c := range []struct {
		now  base.Time
		want []int64
	}{{until - 1, nil}, {until + fast, nil}, {until + fast + 1, []int64{1}}, {until + base.Day, nil}} {
		if got := must(forecasts.RevealEnded(ctx, l, c.now)); !slices.Equal(got, c.want) {
			t.Errorf("at %s it revealed %v, want %v", c.now, got, c.want)
		}
	}
}
