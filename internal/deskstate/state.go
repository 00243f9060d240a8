// Package deskstate says how a Desk stands: what the chain shows of it, why it is
// stopped, and what the pages are told of both.
package deskstate

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A State is a Desk as of one block.
type State struct {
	Address base.Address
	Block   evm.Header

	Owner, Operator     base.Address
	USDG, Router, Vault base.Address // zero where the Desk has none
	Seq                 uint64
	Head                base.Hash
	Paused              bool

	PerActionCap, DailyCap, SpentToday *big.Int

	// Holdings are USDG, the vault's shares and every token ever listed, as far as the Desk has them.
	Holdings []Holding
}

// A Holding is a Desk's balance of one token.
type Holding struct {
	Token    base.Address
	Symbol   string
	Decimals int
	Balance  *big.Int
	Value    *big.Int // in USDG, at the pool's price or the vault's
	Mute     bool     // the token would not give its balance, which is then 0 here

	// For a listed token.
	Pool, Feed base.Address
	FeeTier    int64
	Allowed    bool
	FeedValue  *big.Int // nil while the feed is dead
}

// ErrOtherCode is the refusal of a contract that is not a released Desk.
var ErrOtherCode = errors.New("not a Desk that this version of Sealbook knows")

// ErrNoCode is for an address that holds no contract.
var ErrNoCode = errors.New("there is no contract")

const vaultSymbol = "vault"

// Read reads a Desk at the newest block. It refuses any other contract.
func Read(ctx context.Context, rpc *evm.Client, address base.Address) (*State, error) {
	header, err := rpc.Header(ctx, evm.Latest)
	if err != nil {
		return nil, err
	}
	s, at := &State{Address: address, Block: header}, evm.At(header.Number)
	switch code, err := rpc.Do(ctx, evm.CodeRequest(address, at)).Bytes(); {
	case err != nil:
		return nil, err
	case len(code) == 0:
		return nil, fmt.Errorf("%w at %s on the chain of %s: check the address and the RPC", ErrNoCode, address, rpc.Name())
	case !evm.IsDeskCode(code):
		return nil, fmt.Errorf("the contract at %s is %w", address, ErrOtherCode)
	}
	c := s.Contract()
	replies, err := rpc.Calls(ctx, at, c.Owner(), c.Operator(), c.USDG(), c.Router(), c.Vault(), c.Seq(), c.Head(), c.Paused(),
		c.PerActionCap(), c.DailyCap(), c.SpentToday(), c.Tokens())
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(replies, func(r evm.Reply) bool { return !r.Has(1) }) {
		return nil, fmt.Errorf("the RPC at %s gave an empty answer for the Desk at %s", rpc.Name(), address)
	}
	s.Owner, s.Operator = replies[0].Address(0), replies[1].Address(0)
	s.USDG, s.Router, s.Vault = replies[2].Address(0), replies[3].Address(0), replies[4].Address(0)
	s.Seq, s.Head, s.Paused = replies[5].Uint(0).Uint64(), replies[6].Word(0), !replies[7].Word(0).IsZero()
	s.PerActionCap, s.DailyCap, s.SpentToday = replies[8].Uint(0), replies[9].Uint(0), replies[10].Uint(0)
	if s.SealOnly() {
		return s, nil
	}
	if err := s.readCash(ctx, rpc); err != nil {
		return nil, err
	}
	return s, s.readTokens(ctx, rpc, desk.ParseTokens(replies[11]))
}

// SealOnly reports whether the Desk was made without the means to trade.
func (s *State) SealOnly() bool { return s.USDG.IsZero() }

// Contract makes the Desk's calls.
func (s *State) Contract() desk.Contract { return desk.At(s.Address) }

// Ask makes calls to contracts that are not ours. One that fails in any way
// gives an empty reply, so that it cannot keep the owner from the rest.
func Ask(ctx context.Context, rpc *evm.Client, at evm.Block, calls ...evm.Call) ([]evm.Reply, error) {
	requests := make([]evm.Request, len(calls))
	for i, call := range calls {
		requests[i] = evm.CallRequest(call, at)
	}
	results, err := rpc.Batch(ctx, requests...)
	replies := make([]evm.Reply, len(results))
	for i := 0; i < len(results) && err == nil; i++ {
		replies[i], err = ReplyOf(results[i])
	}
	return replies, err
}

// ReplyOf takes a call that ran out of gas for one that reverted.
func ReplyOf(result evm.Result) (evm.Reply, error) {
	if e := evm.Refusal(result.Err); e != nil && strings.Contains(e.Message, "out of gas") {
		return evm.Reply{}, nil
	}
	return result.Reply()
}

// BalanceOf asks a token what an account holds.
func BalanceOf(token, account base.Address) evm.Call {
	return evm.NewCall(token, "balanceOf(address)", evm.AddressWord(account))
}

func (s *State) readCash(ctx context.Context, rpc *evm.Client) error {
	at := evm.At(s.Block.Number)
	held, err := Ask(ctx, rpc, at, BalanceOf(s.USDG, s.Address), BalanceOf(s.Vault, s.Address))
	if err != nil {
		return err
	}
	cash, shares := held[0].Uint(0), held[1].Uint(0)
	s.Holdings = append(s.Holdings, Holding{
		Token: s.USDG, Symbol: "USDG", Decimals: base.USDGDecimals, Balance: cash, Value: cash, Mute: !held[0].Has(1),
	})
	if s.Vault.IsZero() {
		return nil
	}
	worth, err := Ask(ctx, rpc, at, evm.NewCall(s.Vault, "convertToAssets(uint256)", desk.AmountWord(shares)))
	if err != nil {
		return err
	}
	s.Holdings = append(s.Holdings, Holding{
		Token: s.Vault, Symbol: vaultSymbol, Decimals: base.TokenDecimals, Balance: shares, Value: worth[0].Uint(0), Mute: !held[1].Has(1),
	})
	return nil
}

func (s *State) readTokens(ctx context.Context, rpc *evm.Client, tokens []base.Address) error {
	var calls []evm.Call
	for _, token := range tokens {
		calls = append(calls, s.Contract().Listing(token), BalanceOf(token, s.Address), evm.NewCall(token, "symbol()"))
	}
	replies, err := Ask(ctx, rpc, evm.At(s.Block.Number), calls...)
	if err != nil {
		return err
	}
	listed := make([]Holding, len(tokens))
	calls = nil
	for i, token := range tokens {
		listing, balance, symbol := desk.ParseListing(replies[3*i]), replies[3*i+1], replies[3*i+2]
		listed[i] = Holding{
			Token: token, Symbol: SymbolOf(token, symbol), Decimals: base.TokenDecimals, Balance: balance.Uint(0), Mute: !balance.Has(1),
			Pool: listing.Pool, Feed: listing.Feed, FeeTier: listing.FeeTier, Allowed: listing.Allowed,
		}
		calls = append(calls, evm.NewCall(listed[i].Pool, "slot0()"), evm.NewCall(listed[i].Feed, "latestRoundData()"))
	}
	if replies, err = Ask(ctx, rpc, evm.At(s.Block.Number), calls...); err != nil {
		return err
	}
	for i, h := range listed {
		h.Value = Worth(h.Balance, SpotPrice(h.Token, s.USDG, replies[2*i]))
		if price := LivePrice(replies[2*i+1], s.Block.Time); price != nil {
			h.FeedValue = Worth(h.Balance, price)
		}
		s.Holdings = append(s.Holdings, h)
	}
	return nil
}

// SpotPrice reads a pool's slot0 as a price to 8 decimals, or 0 if it has none.
func SpotPrice(token, usdg base.Address, slot0 evm.Reply) *big.Int {
	num, den := evm.Pool{Token: token, USDG: usdg}.Spot(slot0.Uint(0))
	if den.Sign() == 0 {
		return den
	}
	return num.Mul(num, big.NewInt(1e8)).Quo(num, den)
}

// LivePrice reads a feed's latestRoundData. It is nil if the Desk would call the feed dead.
func LivePrice(round evm.Reply, now base.Time) *big.Int {
	oldest := big.NewInt((now - desk.FeedLife).Unix())
	if !round.Has(5) || round.Int(1).Sign() <= 0 || round.Uint(3).Cmp(oldest) < 0 {
		return nil
	}
	return round.Int(1)
}

// Worth is the USDG value of tokens at a price to 8 decimals.
func Worth(tokens, price *big.Int) *big.Int {
	value := new(big.Int).Mul(tokens, price)
	return value.Quo(value, new(big.Int).Exp(big.NewInt(10), big.NewInt(20), nil))
}

// SymbolOf is what a token calls itself, if that is a plain ticker, or else its address.
func SymbolOf(token base.Address, reply evm.Reply) string {
	text := reply.Word(2)
	symbol := strings.TrimRight(string(text[:]), "\x00")
	odd := func(r rune) bool { return r <= ' ' || r > '~' }
	if symbol == "" || len(symbol) > 16 || strings.ContainsFunc(symbol, odd) {
		return token.String()
	}
	return symbol
}

// Holding finds a holding by its symbol or its token's address, or gives nil.
func (s *State) Holding(name string) *Holding {
	for i := range s.Holdings {
		if h := &s.Holdings[i]; strings.EqualFold(h.Symbol, name) || strings.EqualFold(h.Token.String(), name) {
			return h
		}
	}
	return nil
}

// Unlisted gives the assets that the operator cannot trade as the config describes them.
func (s *State) Unlisted(assets []record.Asset) (missing []record.Asset) {
	for _, a := range assets {
		if h := s.Holding(a.Token.String()); h == nil || !h.Allowed || h.Feed != a.Feed || h.FeeTier != a.FeeTier {
			missing = append(missing, a)
		}
	}
	return missing
}
