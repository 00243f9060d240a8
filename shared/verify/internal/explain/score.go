package explain

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

// Under this many scored forecasts, luck decides more than skill does.
const fewForecasts = 30

// Score words a score. audit is the conclusion of the audit that it rests on, whose doubts it keeps.
func Score(audit Conclusion, o judge.Outcome, s *forecast.Score, builtInFeeds bool) Conclusion {
	c := Conclusion{Caveats: audit.Caveats}
	if c.notVerified("The score", o) {
		return c
	}
	scored := s.Scored()
	c.Summary = scoreSummary(s)
	if s.Hidden > 0 {
		c.Caveats = slices.DeleteFunc(c.Caveats, func(caveat Caveat) bool { return caveat.ID == "withheld" })
		c.caveat(true, "withheld", "The probability of "+count(s.Hidden, "forecast")+" is withheld or unreadable. Each has the worst score that there is.")
	}
	c.caveat(!builtInFeeds && len(s.Forecasts) > 0, "owner_prices",
		"This chain has no built-in price feeds. The forecaster chose and named the feeds, and may have written their prices too.")
	c.caveat(scored < fewForecasts, "few_forecasts", "With "+count(scored, "forecast")+" scored, the result says more about luck than about skill.")
	c.prove(o.Recognised, "These are all of the forecasts that a checkpoint or an operator's action has sealed on this desk: none was left out or changed.")
	c.prove(true, "Each that is scored was sealed before its first price came, and both its prices are its feed's own answers.")
	c.leaveUnproven(!o.Recognised, "That none was left out. A contract of unknown code can seal both answers, and later count only the winner.")
	c.NotProven = append(c.NotProven,
		"That this is the forecaster's only desk. One can run many, and publish only those that win.",
		"That a model made the forecasts, or that any money followed them.",
		rpcUnproven)
	c.Next = "Compare the Brier score with 0.25, which is what saying one half every time gets. Lower is better."
	return c
}

func scoreSummary(s *forecast.Score) string {
	scored := s.Scored()
	if len(s.Forecasts) == 0 {
		return "The desk has no sealed forecasts."
	}
	text := "No forecast has been scored yet."
	if scored > 0 {
		text = "Of " + count(scored, "scored forecast") + ": " + itoa(s.Right) + " right and " + itoa(s.Wrong+s.Hidden) + " missed"
		if s.Hidden > 0 {
			text += ", counting " + itoa(s.Hidden) + " hidden"
		}
		if s.Even > 0 {
			text += "; " + itoa(s.Even) + " said one half"
		}
		text += ". Always saying \"up\" would have got " + itoa(s.Rose) + " right. The Brier score is " +
			base.FormatDecimal(big.NewInt(s.BrierBps), 4) + ", where 0 is perfect and always saying one half gets 0.25."
	}
	if s.Open > 0 {
		text += " Still open: " + itoa(s.Open) + "."
	}
	if s.Void > 0 {
		text += " Void, so not counted: " + itoa(s.Void) + "."
	}
	return text
}

func aboutScore(cause judge.Cause) string {
	if c, ok := cause.(judge.ScoreMade); ok {
		return "The feeds' answers for " + count(c.Forecasts, "sealed forecast") + " were read, up to block " + utoa(c.Block) + "."
	}
	return ""
}

var voidReasons = [...][2]string{
	{forecast.PrivateQuestion, "Its question was private."},
	{forecast.TwoQuestions, "It has two questions."},
	{forecast.BadQuestion, "Its question does not name a feed and a time."},
	{forecast.OtherFeed, "Its feed is not one of this chain's built-in ones."},
	{forecast.Overlaps, "An earlier forecast of the same feed was still running when it was sealed."},
	{forecast.TooLate, "The feed gave no price between a minute after its seal and its end."},
	{forecast.SamePrice, "The price ended where it began."},
}

// VoidReason says why a forecast does not count, or gives "".
func VoidReason(reason string) string {
	for _, each := range voidReasons {
		if each[0] == reason {
			return each[1]
		}
	}
	return ""
}
