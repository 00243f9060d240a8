package deskstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"text/tabwriter"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// USDG writes an amount of USDG for a person.
func USDG(units *big.Int) string { return base.FormatDecimal(units, base.USDGDecimals) + " USDG" }

// Amount writes some of the token for a person.
func (h Holding) Amount(units *big.Int) string {
	if h.Symbol == vaultSymbol {
		return base.FormatDecimal(units, h.Decimals) + " vault shares"
	}
	return base.FormatDecimal(units, h.Decimals) + " " + h.Symbol
}

// Value is what all the holdings are worth, in USDG.
func (s *State) Value() *big.Int {
	total := new(big.Int)
	for _, h := range s.Holdings {
		total.Add(total, h.Value)
	}
	return total
}

// IsEmpty reports whether the Desk is worth under 1 USDG, which may be dust that a stranger sent.
func (s *State) IsEmpty() bool { return s.Value().Cmp(big.NewInt(1e6)) < 0 }

// The states of a Desk, as the statement and the pages name them.
const (
	Live       = "live"
	Paused     = "paused"
	NoOperator = "no_operator"
	SealOnly   = "seal_only"
	Closed     = "closed" // worth under 1 USDG, and paused or without an operator
)

// Status is the Desk as its pages should show it. It has no balances if a token would not give its own.
func (s *State) Status() ledger.Status {
	status := ledger.Status{State: Live, At: s.Block.Time}
	if s.SealOnly() {
		status.State = SealOnly
		return status
	}
	status.Balances = s.balances()
	switch idle := s.Paused || s.Operator.IsZero(); {
	case idle && status.Balances != nil && s.IsEmpty():
		status.State = Closed
	case s.Paused:
		status.State = Paused
	case idle:
		status.State = NoOperator
	}
	return status
}

func (s *State) balances() *ledger.Balances {
	balances := &ledger.Balances{VaultUsdg: "0", Tokens: map[base.Address]string{}}
	for _, h := range s.Holdings {
		switch {
		case h.Mute:
			return nil
		case h.Token == s.USDG:
			balances.CashUsdg = base.FormatDecimal(h.Balance, base.USDGDecimals)
		case h.Token == s.Vault:
			balances.VaultUsdg = base.FormatDecimal(h.Value, base.USDGDecimals)
		default:
			balances.Tokens[h.Token] = base.FormatDecimal(h.Balance, h.Decimals)
		}
	}
	return balances
}

// Limits says what the caps are, and how much of the daily one is used.
func (s *State) Limits() string {
	return fmt.Sprintf("%s an action, %s in any 24 hours, of which %s is used", USDG(s.PerActionCap), USDG(s.DailyCap), USDG(s.SpentToday))
}

// Print writes the state for a person.
func (s *State) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	operator, trading := s.Operator.String(), "allowed"
	if s.Operator.IsZero() {
		operator = "none"
	}
	switch {
	case s.SealOnly():
		trading = "never: this Desk only seals"
	case s.Paused:
		trading = "paused; `sealbook desk resume` allows it again"
	case s.Operator.IsZero():
		trading = "by the owner only"
	}
	fmt.Fprintf(w, "desk\t%s\nblock\t%d, %s\nowner\t%s\noperator\t%s\n", s.Address, s.Block.Number, s.Block.Time, s.Owner, operator)
	fmt.Fprintf(w, "actions\t%d, head %s\ntrading\t%s\n", s.Seq, s.Head, trading)
	if s.SealOnly() {
		return w.Flush()
	}
	fmt.Fprintf(w, "caps\t%s\nvalue\t%s, at the pools' prices\n\n", s.Limits(), USDG(s.Value()))
	for _, h := range s.Holdings {
		note := ""
		if listed := !h.Pool.IsZero(); h.Mute {
			note = "\tthe token will not give its balance"
		} else if listed && !h.Allowed {
			note = "\tnot allowed"
		} else if listed && h.FeedValue == nil {
			note = "\tits feed is dead"
		}
		fmt.Fprintf(w, "%s\t%s\t%s%s\n", h.Symbol, base.FormatDecimal(h.Balance, h.Decimals), USDG(h.Value), note)
	}
	return w.Flush()
}

// Publish reads a Desk whole, and stores its state and balances for the
// pages. It stores nothing of a contract that is not one of our Desks.
func Publish(ctx context.Context, rpc *evm.Client, book *ledger.Ledger, desk base.Address) error {
	s, err := Read(ctx, rpc, desk)
	if errors.Is(err, ErrOtherCode) {
		return nil
	} else if err != nil {
		return err
	}
	return book.SetStatus(ctx, desk, s.Status())
}
