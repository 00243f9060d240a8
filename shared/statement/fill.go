package statement

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/explain"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

var (
	assetKinds = [...]string{judge.Cash: "cash", judge.Vault: "vault", judge.Token: "token"}
	entryKinds = [...]string{
		judge.Deposit: "deposit", judge.Withdrawal: "withdrawal", judge.Loss: "loss", judge.Dust: "dust",
		judge.Buy: "buy", judge.Sell: "sell", judge.Sweep: "sweep", judge.Redeem: "redeem",
	}
	roles = [...]string{desk.Owner: "owner", desk.Operator: "operator"}
)

// fill rounds a desk's figures into a statement.
func (s *Statement) fill(e *evidence.Evidence, f *judge.Figures, knownChain bool) {
	s.Verdict, s.Summary, s.history = Verified, explain.Summary(e, f), &e.History
	s.Owner, s.Operator, s.Prices, s.PricesAt, s.Since = e.Owner, e.Operator, "known", f.PricesAt, f.Since
	for _, caveat := range explain.Caveats(e, f, knownChain) {
		if s.Caveats = append(s.Caveats, Caveat(caveat)); caveat.ID == explain.OwnerPrices {
			s.Prices = "owner"
		}
	}
	s.Value, s.Deposited, s.Withdrawn, s.AverageValue = judge.USDG(f.Value), judge.USDG(f.Deposited), judge.USDG(f.Withdrawn), judge.USDG(f.Average)
	// From the rounded figures, so that they add up.
	s.FillSurplus = judge.USDG(f.FillSurplus)
	s.Gain = new(big.Int).Add(s.Value, s.Withdrawn)
	s.Gain.Sub(s.Gain, s.Deposited).Sub(s.Gain, s.FillSurplus)
	s.State = state(e, s.Value)
	if f.Since != 0 {
		s.ReturnBps, s.OwnReturnBps, s.FollowerReturnBps = &f.ReturnBps, &f.OwnBps, &f.FollowerBps
		s.FillGainBps = new(min(f.OwnBps-f.FollowerBps, judge.MaxBps))
		s.BenchmarkReturnBps, s.MaxDrawdownBps = f.BenchmarkBps, &f.MaxDrawdownBps
		s.FundedDays = new(int64(f.Funded / base.Day))
	}
	assets := e.History.Assets
	for _, h := range f.Holdings {
		s.Holdings = append(s.Holdings, Holding{
			*amount(assets, h.Amount), assetKinds[assets[h.Asset].Kind], judge.Quote(h.Price.Value), h.Price.At, judge.USDG(h.Value), judge.Bps(h.Value, f.Value),
		})
	}
	s.Days, s.Months = periods(f.Days, len("2026-09-22")), periods(f.Months, len("2026-09"))
	for _, from := range f.Entries {
		entry := Entry{
			Kind: entryKinds[from.Kind], Time: from.Time, Block: from.Block, TxHash: from.TxHash, By: roles[from.By],
			Sent: amount(assets, from.Sent), Received: amount(assets, from.Received), Price: judge.Quote(from.Price),
			Value: judge.USDG(from.Value), Deposit: judge.USDG(from.Flow), DeskValue: judge.USDG(from.DeskValue), ReturnBps: from.ReturnBps,
		}
		if from.Action != nil {
			entry.Seq = from.Action.Seq
		}
		s.Entries = append(s.Entries, entry)
	}
}

func state(e *evidence.Evidence, value *big.Int) string {
	switch stopped := e.Paused || e.Operator.IsZero(); {
	case e.USDG.IsZero():
		return "seal_only"
	case stopped && value.Cmp(big.NewInt(1e6)) < 0:
		return "closed"
	case e.Paused:
		return "paused"
	case stopped:
		return "no_operator"
	}
	return "live"
}

func amount(assets []judge.Asset, a judge.Amount) *Amount {
	if a.Units == nil {
		return nil
	}
	asset, decimals := &assets[a.Asset], base.TokenDecimals
	if asset.Kind == judge.Cash {
		decimals = base.USDGDecimals
	}
	return &Amount{asset.Token, asset.Symbol, a.Units, decimals}
}

// periods names each point by so many characters of its date.
func periods(points []judge.Point, name int) (all []Period) {
	for _, p := range points {
		all = append(all, Period{base.FormatDate(base.Time(p.Day))[:name], p.Time, judge.USDG(p.Value), p.ReturnBps, p.BenchmarkBps})
	}
	return all
}
