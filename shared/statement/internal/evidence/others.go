package evidence

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/internal/recognise"
)

// PhaseOthers counts the signers whose transactions have been searched.
const PhaseOthers = "others"

const (
	// maxNonces is how many of a signer's transactions are searched.
	maxNonces = 1000
	// Each costs a call, and a desk's own events can demand any number.
	maxSigned, maxSigners = 1000, 50
	// endsRead is how many of a desk's first actions, and of its last, have their senders read in any case.
	endsRead = 10
)

// Others are the recognised Desks that were deployed by an address that has signed for one desk.
// Being named as its owner or operator is not enough, since anyone can be named.
type Others struct {
	Signers []Signer
	Desks   []Deployed
}

// A Signer has sent so many transactions, to any address.
type Signer struct {
	Address      base.Address
	Transactions uint64
}

// Deployed is a Desk that a signer's transaction created.
type Deployed struct {
	Desk, Deployer base.Address
	Nonce          uint64
}

// ReadOthers searches for a desk's others. They are nil where the evidence says why there can be no statement.
func ReadOthers(ctx context.Context, from *history.Reader, o Options) (*Evidence, *Others, error) {
	r := &reader{Reader: from, Evidence: &Evidence{}, Options: o}
	if err := r.run(ctx, r.readState, r.readEvents, r.recognise, r.checkEvents); err != nil || r.stopped() {
		return r.Evidence, nil, err
	}
	signers, err := r.readSigners(ctx)
	others := &Others{}
	for i := 0; i < len(signers) && err == nil; i++ {
		r.OnProgress(PhaseOthers, int64(i), int64(len(signers)))
		err = r.searchSigner(ctx, signers[i], others)
	}
	return r.Evidence, others, err
}

// signed picks the transactions whose senders are worth a call: each change of a setting, the first
// withdrawal, the actions at both ends, and under each operator the first action of each kind and the last.
func (r *reader) signed() (txs []evm.Event) {
	pick := func(tx base.Hash, block uint64) {
		if len(txs) == 0 || txs[len(txs)-1].TxHash != tx {
			txs = append(txs, evm.Event{TxHash: tx, BlockNumber: block})
		}
	}
	var appointments []history.Position
	withdrawn := false
	for _, change := range r.Changes {
		if change.Kind != desk.Withdrawn || !withdrawn {
			pick(change.TxHash, change.BlockNumber)
		}
		withdrawn = withdrawn || change.Kind == desk.Withdrawn
		if change.Kind == desk.OperatorSet {
			appointments = append(appointments, history.Position{Block: change.BlockNumber, Index: change.LogIndex})
		}
	}
	var seen [evm.Checkpoint + 1][2]bool // by kind, and by whether the Desk read a feed, as it does for an operator
	for i, action := range r.Actions {
		at := history.Position{Block: action.BlockNumber, Index: action.LogIndex}
		for ; len(appointments) > 0 && appointments[0].Compare(at) < 0; appointments = appointments[1:] {
			clear(seen[:])
			pick(r.Actions[max(i-1, 0)].TxHash, r.Actions[max(i-1, 0)].BlockNumber)
		}
		first := &seen[action.Kind][0]
		if action.FeedPrice != nil && action.FeedPrice.Sign() != 0 {
			first = &seen[action.Kind][1]
		}
		if !*first || i < endsRead || i >= len(r.Actions)-endsRead {
			pick(action.TxHash, action.BlockNumber)
		}
		*first = true
	}
	return txs
}

func (r *reader) readSigners(ctx context.Context) (signers []base.Address, err error) {
	txs := r.signed()
	if len(txs) > maxSigned {
		return nil, errors.New("the desk's settings have changed in over 1,000 transactions, which is past the limit")
	}
	parties, err := r.readParties(ctx, txs)
	for i, p := range parties {
		if p.From.IsZero() {
			return nil, errors.New("the RPC does not say who sent transaction " + txs[i].TxHash.String())
		}
		if !slices.Contains(signers, p.From) {
			signers = append(signers, p.From)
		}
	}
	if len(signers) > maxSigners {
		return nil, errors.New("over 50 addresses have signed for the desk, which is past the limit")
	}
	return signers, err
}

// searchSigner adds a signer and its Desks. One Multicall3 call shows which of a hundred addresses have code.
func (r *reader) searchSigner(ctx context.Context, signer base.Address, others *Others) error {
	counts := make([]uint64, len(r.RPCs.Clients))
	err := r.RPCs.Agree("", func(i int, client *evm.Client) (_ string, err error) {
		request := evm.Request{Method: "eth_getTransactionCount", Params: []any{signer, evm.Latest}}
		counts[i], err = client.Do(ctx, request).Number()
		return "", err
	})
	if err != nil {
		return err
	}
	sent := slices.Max(counts)
	others.Signers = append(others.Signers, Signer{signer, sent})
	calls := make([]evm.Call, min(sent, maxNonces))
	for nonce := range calls {
		calls[nonce] = desk.At(createdAt(signer, nonce)).Owner()
	}
	replies, err := r.Calls(ctx, evm.Latest, calls...)
	for nonce := 0; nonce < len(replies) && err == nil; nonce++ {
		// A call that failed may only have lacked the gas that an earlier contract burnt.
		address, noCode := calls[nonce].To, replies[nonce].OK && len(replies[nonce].Data) == 0
		if noCode || address == r.contract.Address {
			continue
		}
		var recognised bool
		if recognised, err = r.isDesk(ctx, address); recognised {
			others.Desks = append(others.Desks, Deployed{address, signer, uint64(nonce)})
		}
	}
	return err
}

// isDesk reports whether an address has our Desk's code and, on a known chain, that chain's wiring.
func (r *reader) isDesk(ctx context.Context, address base.Address) (bool, error) {
	return history.Agreed(r.Reader, "a contract's code", func(_ bool, client *evm.Client, digest *history.Digest) (bool, error) {
		code := client.Do(ctx, evm.CodeRequest(address, evm.Latest))
		if code.Err != nil {
			return false, code.Err
		}
		subject := recognise.Desk{Address: address, Chain: r.RPCs.Known, Code: code, AnyToken: true}
		result, err := recognise.Read(ctx, client, subject, nil)
		ours := result.Recognised() && !result.Shijima
		if ours {
			digest.Add(1)
		}
		return ours, err
	})
}

// createdAt is the address of the contract that a sender's transaction would create: the end of the
// hash of the RLP list of the sender and a nonce, here one below 65,536.
func createdAt(sender base.Address, nonce int) base.Address {
	var number []byte
	switch {
	case nonce == 0:
		number = []byte{0x80}
	case nonce < 0x80:
		number = []byte{byte(nonce)}
	case nonce < 0x100:
		number = []byte{0x81, byte(nonce)}
	default:
		number = []byte{0x82, byte(nonce >> 8), byte(nonce)}
	}
	hash := base.Keccak([]byte{byte(0xc0 + 1 + len(sender) + len(number)), 0x80 + byte(len(sender))}, sender[:], number)
	return base.Address(hash[12:])
}
