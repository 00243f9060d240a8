package contracts_test

import (
	"bytes"
	"math/big"
	"reflect"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// shared/desk spells the calls out by hand, since an ABI library would swell the WebAssembly module.
func TestCallsAreThoseOfTheCompiledABI(t *testing.T) {
	c, a, b, hash := desk.At(base.Address{9}), base.Address{1}, base.Address{2}, base.Hash{3}
	n, m, deadline := big.NewInt(4), big.NewInt(5), big.NewInt(6)
	move := func(kind evm.EventKind) evm.Call {
		return c.Move(desk.Move{Kind: kind, Token: a, AmountIn: n, MinOut: m, Deadline: 6}, hash)
	}
	for _, want := range []struct {
		call     evm.Call
		function string
		args     []any
	}{
		{c.Seq(), "seq", nil}, {c.Head(), "head", nil}, {c.Owner(), "owner", nil}, {c.Operator(), "operator", nil},
		{c.Paused(), "paused", nil}, {c.USDG(), "usdg", nil}, {c.Router(), "router", nil}, {c.Vault(), "vault", nil},
		{c.PerActionCap(), "perActionCap", nil}, {c.DailyCap(), "dailyCap", nil}, {c.SpentToday(), "spentToday", nil},
		{c.Tokens(), "tokens", nil}, {c.Spent(hash), "spent", []any{hash}}, {c.Listing(a), "listing", []any{a}},
		{move(evm.Bought), "buy", []any{a, n, m, deadline, hash}}, {move(evm.Sold), "sell", []any{a, n, m, deadline, hash}},
		{move(evm.Swept), "sweep", []any{n, m, deadline, hash}}, {move(evm.Redeemed), "redeem", []any{n, m, deadline, hash}},
		{c.Checkpoint(hash, 6), "checkpoint", []any{hash, deadline}}, {c.Pause(), "pause", nil}, {c.Resume(), "resume", nil},
		{c.SetLimits(n, m), "setLimits", []any{n, m}}, {c.SetOperator(a), "setOperator", []any{a}},
		{c.List(a, b, 4), "list", []any{a, b, n}}, {c.Unlist(a), "unlist", []any{a}},
		{c.Withdraw(a, n), "withdraw", []any{a, n}}, {c.WithdrawAll(a), "withdraw", []any{a, abi.MaxUint256}},
	} {
		if want.call.To != c.Address || !bytes.Equal(want.call.Data, contracts.Pack(want.function, want.args...)) {
			t.Errorf("%s is encoded as %x", want.function, want.call.Data)
		}
	}
}

func TestChangesAreReadFromARealDesk(t *testing.T) {
	r := newRig(t)
	c, spy := desk.Contract{Address: r.desk, Code: desk.Release1}, r.Asset("SPY")
	listing := desk.Listing{Pool: spy.Pool, Feed: spy.Feed, FeeTier: spy.FeeTier, Allowed: true}
	for _, step := range []struct {
		call evm.Call
		want desk.Change
	}{
		{c.Pause(), desk.Change{Kind: desk.Paused, Account: addr(owner)}},
		{c.Resume(), desk.Change{Kind: desk.Resumed}},
		{c.SetLimits(usd(1), usd(2)), desk.Change{Kind: desk.LimitsSet, PerActionCap: usd(1), DailyCap: usd(2)}},
		{c.SetOperator(addr(stranger)), desk.Change{Kind: desk.OperatorSet, Account: addr(stranger)}},
		{c.Unlist(spy.Token), desk.Change{Kind: desk.Unlisted, Token: spy.Token}},
		{c.List(spy.Token, spy.Feed, spy.FeeTier), desk.Change{Kind: desk.Listed, Token: spy.Token, Listing: listing}},
		{c.WithdrawAll(r.USDG), desk.Change{Kind: desk.Withdrawn, Token: r.USDG, Amount: usd(10_000)}},
	} {
		receipt, err := r.Send(owner, r.desk, step.call.Data)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Changes(logsOf(receipt)); !reflect.DeepEqual(got, []desk.Change{step.want}) {
			t.Errorf("%s is read as %+v", step.want.Kind, got)
		}
		if got := desk.At(r.desk).Changes(logsOf(receipt)); got != nil {
			t.Errorf("%s is read from unknown code", step.want.Kind)
		}
	}
	if got := desk.ParseListing(r.read(c.Listing(spy.Token))); got != listing {
		t.Errorf("the listing is %+v", got)
	}
	if got := desk.ParseTokens(r.read(c.Tokens())); len(got) != len(r.Assets) || got[0] != r.Assets[0].Token {
		t.Errorf("the tokens are %v", got)
	}
}
