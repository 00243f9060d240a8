// Package recognise finds out whether a desk's events come from code that we know.
//
// The code at the address is not enough. A constructor may emit any event and
// set any storage before it returns a genuine Desk's code, and a factory may do
// that in the middle of any transaction. So the code must be shown to be older
// than the transaction, and its wiring is read from the Desk as it is today,
// which the Desk never lets change.
package recognise

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Desk is the contract in question.
type Desk struct {
	Address base.Address
	Chain   *evm.Chain // nil unless it is built in
	Code    evm.Result // the answer to evm.CodeRequest
	// AnyToken lets it list a token that has no built-in feed.
	AnyToken bool
}

// A Probe is the requests that recognising a desk takes, so that a caller can
// send them in a batch of its own.
type Probe struct {
	Requests []evm.Request

	desk   Desk
	code   []byte
	result Result // as far as the code alone shows
	// Each is the index of its answer among the requests, or -1.
	before, receipts, wiring int
}

// NewProbe prepares the requests about a desk whose first event of interest is
// in a block, or 0 if there is none. sentTo is that transaction's addressee, or
// zero if it is not known.
func NewProbe(d Desk, block uint64, sentTo base.Address) *Probe {
	p := &Probe{desk: d, before: -1, receipts: -1, wiring: -1}
	ask := func(request evm.Request) int {
		p.Requests = append(p.Requests, request)
		return len(p.Requests) - 1
	}
	var err error
	switch p.code, err = d.Code.Bytes(); {
	case err != nil:
		p.result = Result{doubt: unreadCode, err: err}
		return p
	case evm.IsDeskCode(p.code):
		if d.Chain != nil {
			p.wiring = ask(evm.CallRequest(evm.Aggregate3(d.Chain.Multicall, p.wiringCalls()), evm.Latest))
		}
	case d.Chain != nil && d.Chain.IsShijimaCode(p.code):
		p.result.Shijima = true
	default:
		p.result = Result{doubt: unknownCode, hash: base.Keccak(p.code)}
		return p
	}
	// A transaction sent to the desk itself cannot have created it.
	if block > 0 && sentTo != d.Address {
		p.before = ask(evm.CodeRequest(d.Address, evm.At(block-1)))
		if sentTo.IsZero() {
			p.receipts = ask(desk.BlockReceiptsRequest(block))
		}
	}
	return p
}

// Read recognises a desk from one RPC. The events are those to vouch for, in order.
func Read(ctx context.Context, client *evm.Client, d Desk, events []evm.Event) (Result, error) {
	probe := NewProbe(d, 0, d.Address)
	if probe.result.doubt == none && len(events) > 0 {
		receipt, err := client.Receipt(ctx, events[0].TxHash)
		// Without the receipt, the probe asks for the whole block's.
		if errors.Is(err, evm.ErrUnreachable) {
			return Result{}, err
		}
		probe = NewProbe(d, events[0].BlockNumber, receipt.To)
	}
	answers, err := client.Batch(ctx, probe.Requests...)
	if err != nil {
		return Result{}, err
	}
	return probe.Judge(answers, events), nil
}

// Judge takes the answers to the probe's requests, and the events to vouch for, in order.
func (p *Probe) Judge(answers []evm.Result, events []evm.Event) Result {
	r := p.result
	switch {
	case r.doubt != none:
	case p.before >= 0 && !p.isOlder(answers, events[0].TxHash):
		r.doubt, r.hash = maybeCreation, events[0].TxHash
	case p.wiring >= 0:
		r = p.judgeWiring(answers[p.wiring], events)
		r.chain = p.desk.Chain.Name
	}
	r.judged = true
	return r
}

func (p *Probe) isOlder(answers []evm.Result, tx base.Hash) bool {
	if before, err := answers[p.before].Bytes(); err == nil && slices.Equal(before, p.code) {
		return true
	}
	return p.receipts >= 0 && desk.FindParties(answers[p.receipts], tx).To == p.desk.Address
}

func (p *Probe) wiringCalls() []evm.Call {
	c := desk.At(p.desk.Address)
	calls := []evm.Call{c.USDG(), c.Router(), c.Vault(), c.Tokens()}
	for _, asset := range p.desk.Chain.Assets {
		calls = append(calls, c.Listing(asset.Token))
	}
	return calls
}

func (p *Probe) judgeWiring(answer evm.Result, events []evm.Event) Result {
	chain := p.desk.Chain
	reply, _ := answer.Reply()
	replies, err := evm.ParseAggregate3(reply, len(p.wiringCalls()))
	if err != nil || slices.ContainsFunc(replies, func(r evm.Reply) bool { return !r.Has(1) }) {
		return Result{doubt: unreadWiring}
	}
	usdg, router, vault, listed, listings := replies[0].Address(0), replies[1].Address(0), replies[2].Address(0), replies[3], replies[4:]
	// A Desk that only seals has neither, and so can trade nothing.
	if sealOnly := usdg.IsZero() && router.IsZero(); !sealOnly && usdg != chain.USDG {
		return Result{doubt: otherUSDG, address: usdg}
	} else if !sealOnly && router != chain.Router {
		return Result{doubt: otherRouter, address: router}
	}
	tokens := desk.ParseTokens(listed)
	// A constructor may list a token and leave it out of tokens().
	for i := range events {
		switch e := &events[i]; {
		case (e.Kind == evm.Swept || e.Kind == evm.Redeemed) && vault != chain.Vault:
			return Result{doubt: otherVault, address: vault}
		case (e.Kind == evm.Bought || e.Kind == evm.Sold) && !slices.Contains(tokens, e.Token):
			return Result{doubt: unlistedToken, address: e.Token}
		}
	}
	for _, token := range tokens {
		if chain.Asset(token) == nil && !p.desk.AnyToken {
			return Result{doubt: unknownToken, address: token}
		}
	}
	for i, asset := range chain.Assets {
		if feed := desk.ParseListing(listings[i]).Feed; feed != asset.Feed && (!feed.IsZero() || slices.Contains(tokens, asset.Token)) {
			return Result{doubt: otherFeed, address: feed, symbol: asset.Symbol}
		}
	}
	return Result{}
}
