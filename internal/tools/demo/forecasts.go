package demo

import (
	"context"
	"time"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/forecast"
)

// forecast makes the forecasts of an hour of the history, before what happens in it.
func (f *forecaster) forecast(ctx context.Context, hour int) error {
	switch {
	// The story has AAPL fall and NVDA rise this morning, so there is a hit and a miss.
	case hour == 1:
		f.predict(ctx, f.private, "AAPL", 0.2, 4*time.Hour)
		f.predict(ctx, f.public, "NVDA", 0.4, 4*time.Hour)
		f.loseOne(ctx, "SPY", 4*time.Hour)
	case hour > 1 && hour%24 == 1:
		guesses := []float64{0.55, 0.7, 0.35, 0.8, 0.5, 0.6, 0.25}
		for i, asset := range f.Chain.Assets {
			f.predict(ctx, f.public, asset.Symbol, guesses[(hour/24+i)%len(guesses)], 23*time.Hour)
		}
	default:
		return nil
	}
	return f.seal(ctx)
}

func (f *forecaster) predict(ctx context.Context, gateway, asset string, up float64, within time.Duration) {
	f.post(ctx, gateway+"/forecasts", object{"asset": asset, "up": up, "until": f.Chain.Now().Add(within).Format(time.RFC3339)})
}

// loseOne records a forecast whose probability is kept nowhere, since a gateway would reveal it once it had ended.
func (f *forecaster) loseOne(ctx context.Context, symbol string, within time.Duration) {
	if f.err != nil {
		return
	}
	now := f.Chain.Now()
	question := forecast.Question{Feed: f.Chain.Asset(symbol).Feed, Until: instant(now.Add(within)), Symbol: symbol}.Bytes()
	files := []canon.Value{
		canon.Object("name", forecast.QuestionFile, "sha256", base.SHA256(question).Digits(), "salted", false),
		canon.Object("name", forecast.AnswerFile, "sha256", base.Keccak(question).Digits(), "salted", true),
	}
	entry := canon.Object("schemaVersion", 4, "kind", "entry", "chainId", f.Chain.ID, "desk", f.Gateway, "decidedAt", instant(now), "mandate", nil,
		"title", "Forecast: will "+symbol+" be higher at noon?", "files", files, "call", nil, "follows", nil, "trade", nil)
	_, f.err = f.ledger().Append(ctx, f.Chain.ID, f.Gateway, ledger.Entry{Record: entry.Bytes(), Bodies: []ledger.Body{{Content: question}}})
}

// endForecasts leaves one open, and reveals those that have ended without waiting for the gateway to.
func (f *forecaster) endForecasts(ctx context.Context) error {
	f.predict(ctx, f.private, "ETH", 0.6, 7*24*time.Hour)
	_, err := (&ledger.Forecasts{Desk: f.Gateway}).RevealEnded(ctx, f.ledger(), instant(f.Chain.Now()))
	return err
}
