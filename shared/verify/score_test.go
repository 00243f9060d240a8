package verify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/verify"
)

// forecast appends one that a feed is 90% sure to be higher in an hour.
func (h *history) forecast(feed base.Address, edits ...any) base.Hash {
	file := func(name string, content []byte) canon.Value {
		h.extra[bodyPath(string(content))] = content
		return canon.Object("name", name, "sha256", base.SHA256(content).Digits(), "salted", false)
	}
	question := forecast.Question{Feed: feed, Until: h.now() + base.Hour, Symbol: "GOLD"}
	files := []canon.Value{file(forecast.QuestionFile, question.Bytes()), file(forecast.AnswerFile, forecast.AnswerBytes(9000, ""))}
	return h.entry("", false, append(edits, "files", files)...)
}

func TestOnlyTheOperatorsTradeDatesAForecast(t *testing.T) {
	chain := knownChain(t)
	asset := chain.Assets[0]
	move := func(factor float64, after time.Duration) {
		chain.SleepFeed(asset.Symbol)
		chain.Advance(after)
		chain.SetPrice(asset.Symbol, chain.Price(asset.Symbol)*factor)
	}
	for want, key := range map[forecast.Status]string{forecast.Right: "operator", forecast.Wrong: "owner"} {
		h := realDesk(chain, deskSetup(chain))
		chain.Mint(chain.USDG, h.desk, devnet.Dollars(10))
		h.forecast(base.Address{0xbe, 0xef})
		hash := h.forecast(asset.Feed, "trade", canon.Object("side", "buy", "token", asset.Token, "amountIn", "5", "minOut", "0"))
		sender := owner
		if key == "operator" {
			sender = operator
		}
		h.send(sender, h.desk, h.buyCall(5, hash), hash)
		move(1, 2*time.Minute)
		move(1.1, 2*time.Minute)
		h.entry("later", false)
		h.seal()
		move(1, 2*time.Minute)
		move(0.98, time.Hour)

		report := must(verify.Score(t.Context(), h.folder(), h.options()))
		expect(t, report, "verdict", "verified", "void", 1, "caveat.owner_prices", false, "caveat.few_forecasts", true)
		if all := report.Score.Forecasts; all[0].Reason != forecast.OtherFeed || all[1].Status != want || all[1].Symbol != asset.Symbol {
			t.Errorf("after a trade of the %s: %s", key, report.JSON())
		}

		h.edit(1, "title", "Changed")
		expect(t, must(verify.Score(t.Context(), h.folder(), h.options())), "verdict", "failed", "right", nil, "brierBps", nil)
	}
}

func TestOnlyRecognisedCodeShowsThatNoForecastWasLeftOut(t *testing.T) {
	chain := startChain(t, devnet.Options{})
	ours, other := realDesk(chain, deskSetup(chain)), newPuppet(chain)
	ours.forecast(chain.Assets[0].Feed)
	ours.seal()
	other.act(operator, checkpoint, other.forecast(chain.Assets[0].Feed))
	for h, claimed := range map[*history]bool{ours: true, other: false} {
		report := must(verify.Score(t.Context(), h.folder(), h.options()))
		expect(t, report, "verdict", "verified", "open", 1, "caveat.unknown_code", !claimed)
		if strings.Contains(strings.Join(report.Proven, " "), "none was left out") != claimed {
			t.Errorf("it claims %q", report.Proven)
		}
	}
}
