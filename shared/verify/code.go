package verify

import (
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// The values of a report's Code.
const (
	codeRecognised = "recognised"
	codeUnknown    = "unknown"
)

// A codeProbe finds out whether a desk's events come from code that we know.
//
// The code at the address is not enough. A constructor may emit any event and
// set any storage before it returns a genuine Desk's code, and a factory may do
// that in the middle of any transaction. So the code must be shown to be older
// than the transaction, and its wiring is read from the Desk as it is today,
// which the Desk never lets change.
type codeProbe struct {
	desk  base.Address
	chain *evm.Chain
	code  []byte
	whose string // "" for code that we do not know
	why   string // and then, why
	// Each is the index of its answer among the requests, or -1.
	before, receipts, wiring int
	requests                 []evm.Request
}

// probeCode prepares the questions about a desk whose first event of interest
// is in a block, or 0 if there is none. sentTo is that transaction's addressee,
// or zero if it is not known.
func (r *run) probeCode(desk base.Address, code evm.Result, block uint64, sentTo base.Address) *codeProbe {
	p := &codeProbe{desk: desk, chain: r.known, before: -1, receipts: -1, wiring: -1}
	ask := func(request evm.Request) int {
		p.requests = append(p.requests, request)
		return len(p.requests) - 1
	}
	var err error
	switch p.code, err = code.Bytes(); {
	case err != nil:
		p.why = "The desk's code could not be read: " + err.Error() + "."
		return p
	case evm.IsDeskCode(p.code):
		if p.whose = "Sealbook's Desk"; p.chain != nil {
			p.wiring = ask(evm.CallRequest(evm.Aggregate3(p.chain.Multicall, p.wiringCalls()), evm.Latest))
		}
	case p.chain != nil && p.chain.IsShijimaCode(p.code):
		p.whose = "a clone of Shijima's desk"
	default:
		p.why = "The contract's code, with the hash " + base.Keccak(p.code).String() + ", is not one that this verifier knows."
		return p
	}
	// A transaction sent to the desk itself cannot have created it.
	if block > 0 && sentTo != desk {
		p.before = ask(evm.CodeRequest(desk, evm.At(block-1)))
		if sentTo.IsZero() {
			p.receipts = ask(blockReceiptsRequest(block))
		}
	}
	return p
}

func blockReceiptsRequest(block uint64) evm.Request {
	return evm.Request{Method: "eth_getBlockReceipts", Params: []any{evm.At(block)}}
}

// judge takes the answers to the probe's requests, and the events to vouch for, in order.
func (p *codeProbe) judge(answers []evm.Result, events []evm.Event) finding {
	if p.whose == "" {
		return finding{unchecked, p.why}
	}
	is := "The contract's code is " + p.whose
	if p.before >= 0 && !p.isOlder(answers, events[0].TxHash) {
		return finding{unchecked, is + ", but nothing shows that it was there before transaction " + events[0].TxHash.String() + ". A contract can emit anything while it is being created."}
	}
	if p.wiring < 0 {
		return finding{held, is + "."}
	}
	if fault := p.wiringFault(answers[p.wiring], events); fault != "" {
		return finding{unchecked, is + ", but " + fault + "."}
	}
	return finding{held, is + ", with no USDG, router or feed but " + p.chain.Name + "'s own."}
}

func (p *codeProbe) isOlder(answers []evm.Result, tx base.Hash) bool {
	if before, err := answers[p.before].Bytes(); err == nil && slices.Equal(before, p.code) {
		return true
	}
	return p.receipts >= 0 && findParties(answers[p.receipts], tx).to == p.desk
}

func (p *codeProbe) wiringCalls() []evm.Call {
	calls := []evm.Call{evm.NewCall(p.desk, "usdg()"), evm.NewCall(p.desk, "router()"), evm.NewCall(p.desk, "vault()"), evm.NewCall(p.desk, "tokens()")}
	for _, asset := range p.chain.Assets {
		calls = append(calls, listingCall(p.desk, asset.Token))
	}
	return calls
}

func listingCall(desk, token base.Address) evm.Call {
	return evm.NewCall(desk, "listing(address)", evm.AddressWord(token))
}

func (p *codeProbe) wiringFault(answer evm.Result, events []evm.Event) string {
	chain := p.chain
	reply, _ := answer.Reply()
	replies, err := evm.ParseAggregate3(reply, len(p.wiringCalls()))
	if err != nil || slices.ContainsFunc(replies, func(r evm.Reply) bool { return !r.Has(1) }) {
		return "its wiring could not be read"
	}
	usdg, router, vault, listed, listings := replies[0].Address(0), replies[1].Address(0), replies[2].Address(0), replies[3], replies[4:]
	notThe := ", which is not " + chain.Name + "'s"
	// A Desk that only seals has neither, and so can trade nothing.
	if sealOnly := usdg.IsZero() && router.IsZero(); !sealOnly && usdg != chain.USDG {
		return "its USDG is " + usdg.String() + notThe
	} else if !sealOnly && router != chain.Router {
		return "its router is " + router.String() + notThe
	}
	var tokens []base.Address
	for i := 2; listed.Has(i + 1); i++ {
		tokens = append(tokens, listed.Address(i))
	}
	// A constructor may list a token and leave it out of tokens().
	for i := range events {
		switch e := &events[i]; {
		case (e.Kind == evm.Swept || e.Kind == evm.Redeemed) && vault != chain.Vault:
			return "the vault that it used is " + vault.String() + notThe
		case (e.Kind == evm.Bought || e.Kind == evm.Sold) && !slices.Contains(tokens, e.Token):
			return "it traded the token " + e.Token.String() + ", which it does not list"
		}
	}
	for _, token := range tokens {
		if chain.Asset(token) == nil {
			return "it lists the token " + token.String() + ", whose feed this verifier does not know"
		}
	}
	for i, asset := range chain.Assets {
		if feed := listings[i].Address(1); feed != asset.Feed && (!feed.IsZero() || slices.Contains(tokens, asset.Token)) {
			return "its feed for " + asset.Symbol + " is " + feed.String() + notThe
		}
	}
	return ""
}
