package evidence

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/record"
)

// Finalities run from the weakest to the strongest.
var Finalities = [...]string{string(evm.Latest), string(evm.Safe), string(evm.Finalized)}

// A Seal is what the chain says of a transaction that is offered as a record's seal.
type Seal struct {
	TxHash   base.Hash
	Reverted bool
	Events   []evm.Event // all of the desk's in that transaction

	// The rest is read only if one of the events carries the record's fingerprint.
	Block    evm.Header
	Finality int // an index in Finalities
	Code     recognise.Result
}

// Carrying picks the events that carry a fingerprint.
func (s *Seal) Carrying(fingerprint base.Hash) []evm.Event {
	return slices.DeleteFunc(slices.Clone(s.Events), func(e evm.Event) bool { return e.DecisionHash != fingerprint })
}

// Seal reads the transaction that is offered as the seal of r. Where the RPCs
// differ on its finality or the desk's code, the weakest answer stands.
func (c *Chain) Seal(ctx context.Context, r *record.Record, tx *archive.Transaction) (*Seal, error) {
	all := make([]Seal, len(c.Clients))
	err := c.agreeOnChain("transaction "+tx.Hash.String(), func(i int, client *evm.Client) (string, error) {
		s := &all[i]
		err := c.readSeal(ctx, client, r, tx, s)
		digest := s.Block.Hash.String() + s.Block.Time.String()
		if s.Reverted {
			digest += "reverted"
		}
		for i := range s.Events {
			digest += eventDigest(&s.Events[i])
		}
		return digest, err
	})
	if err != nil {
		return nil, err
	}
	seal := &all[0]
	for i := range all {
		if seal.Finality = min(seal.Finality, all[i].Finality); seal.Code.Recognised() {
			seal.Code = all[i].Code
		}
	}
	return seal, nil
}

// readSeal takes two round trips: the receipt, and then what depends on its block.
func (c *Chain) readSeal(ctx context.Context, client *evm.Client, r *record.Record, tx *archive.Transaction, s *Seal) error {
	s.TxHash = tx.Hash
	answers, err := c.batchOnChain(ctx, client, evm.ReceiptRequest(tx.Hash), evm.CodeRequest(r.Desk, evm.Latest),
		evm.HeaderRequest(evm.Safe), evm.HeaderRequest(evm.Finalized))
	if err != nil {
		return err
	}
	noReceipt := "has no receipt for transaction " + tx.Hash.String()
	receipt, receiptErr := answers[0].Receipt()
	switch {
	case errors.Is(receiptErr, evm.ErrMalformed):
		return receiptErr
	case receiptErr != nil && tx.BlockNumber == 0:
		return rpcError(client, noReceipt+", and the proof gives no block to look in")
	case receiptErr != nil:
		receipt.BlockNumber = tx.BlockNumber
	case receipt.TxHash != tx.Hash:
		return rpcError(client, "answered with the receipt of another transaction, "+receipt.TxHash.String())
	case slices.ContainsFunc(receipt.Logs, func(log evm.Log) bool { return log.Removed }):
		return rpcError(client, "says that the transaction's logs were removed by a reorganisation")
	default:
		s.Reverted, s.Events = !receipt.OK, evm.DeskEvents(r.Desk, receipt.Logs)
		if s.Reverted || len(s.Carrying(r.Fingerprint)) == 0 {
			return nil
		}
	}

	number := receipt.BlockNumber
	probe := recognise.NewProbe(recognise.Desk{Address: r.Desk, Chain: c.Known, Code: answers[1]}, number, receipt.To)
	requests := []evm.Request{evm.HeaderRequest(evm.At(number))}
	if receiptErr != nil {
		requests = append(requests, evm.LogsRequest(evm.Filter{Address: r.Desk, From: number, To: number}))
	}
	more, err := client.Batch(ctx, append(requests, probe.Requests...)...)
	if err != nil {
		return err
	}
	if receiptErr != nil {
		logs, _ := more[1].Logs()
		if s.Events = sealingEvents(r, evm.DeskEvents(r.Desk, logs), tx.Hash); len(s.Events) == 0 {
			return rpcError(client, noReceipt+", and shows no such seal among the logs of block "+utoa(number))
		}
	}
	if s.Block, err = more[0].Header(); err != nil {
		return err
	}
	if s.Block.Number != number || slices.ContainsFunc(s.Events, func(e evm.Event) bool { return e.BlockHash != s.Block.Hash }) {
		return rpcError(client, "has another block at number "+utoa(number)+" than the transaction's. The chain may be reorganising")
	}
	for level := 1; level < len(Finalities); level++ {
		if header, err := answers[1+level].Header(); err == nil && header.Number >= number {
			s.Finality = level
		}
	}
	s.Code = probe.Judge(more[len(requests):], s.Events)
	return nil
}

// sealingEvents picks from a block's events those of the transaction that seals
// r. The proof's own transaction comes first, but it is only a hint.
func sealingEvents(r *record.Record, events []evm.Event, hint base.Hash) []evm.Event {
	var tx base.Hash
	for _, e := range events {
		if e.DecisionHash == r.Fingerprint && !r.SawAction(e.Seq) && (tx.IsZero() || e.TxHash == hint) {
			tx = e.TxHash
		}
	}
	return slices.DeleteFunc(events, func(e evm.Event) bool { return tx.IsZero() || e.TxHash != tx })
}
