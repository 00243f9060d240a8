package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// finalities run from the weakest to the strongest.
var finalities = [...]string{string(evm.Latest), string(evm.Safe), string(evm.Finalized)}

// A sighting is what one RPC says of a sealing transaction.
type sighting struct {
	offChain string // why the RPC is not known to be on the record's chain
	reverted bool
	events   []evm.Event // all of the desk's in that transaction
	block    evm.Header
	finality int // in finalities
	code     finding
}

// seal is steps 3 to 5, and the date of step 6.
func (c *checker) seal(ctx context.Context, tx *archive.Transaction, whole bool) {
	switch {
	case c.last == nil:
		c.step("seal", finding{skipped, "The last record cannot be read, so there is no fingerprint to look for."})
		return
	case c.worst.grade == broken:
		c.step("seal", finding{skipped, "The records are at fault whatever the chain says."})
		return
	case tx == nil:
		c.step("seal", finding{skipped, "No transaction is offered that seals this record."})
		c.report.SealDue = c.first.Date + base.Day
		return
	}
	if !whole && c.worst.grade == unchecked {
		// No answer from the chain could tie the first record to it, so the lack
		// of one changes nothing. Evidence of a fault still does.
		defer func(before finding) {
			if c.worst.grade == stuck {
				c.worst = before
			}
		}(c.worst)
	}
	seen, ok := c.sight(ctx, tx)
	if !ok {
		return
	}
	carrying := c.carrying(seen.events)
	sealing := slices.IndexFunc(carrying, func(e evm.Event) bool { return orderFault(c.last, &e) == "" })
	if seen.reverted || sealing < 0 {
		c.step("seal", finding{broken, c.shortfall(tx.Hash, seen, carrying) + " This judges the proof offered: the record may be sealed elsewhere."})
		return
	}
	trade, event := c.trade(carrying)
	if event == nil {
		event = &carrying[sealing]
	}
	c.step("seal", finding{held, "In transaction " + event.TxHash.String() + ", block " + utoa(seen.block.Number) + ", the desk's action " +
		utoa(event.Seq) + " (" + event.Kind.String() + ") carries the fingerprint of record " + itoa(c.last.Seq) + "."})
	c.step("trade", trade)
	c.step("code", seen.code)
	if seen.code.grade == held {
		c.report.Code = codeRecognised
	}
	if !whole {
		return
	}
	r := c.report
	r.Seal, r.SealedAt, r.Finality = event, seen.block.Time, finalities[seen.finality]
	r.Late = r.SealedAt > c.first.Date+lateAfter
	if trade.grade == held && c.first == c.last {
		r.Trade = tradeMatched
	}
	if seen.finality < slices.Index(finalities[:], c.Finality) {
		c.step("finality", finding{stuck, "The RPC does not yet count block " + utoa(seen.block.Number) + " as " + c.Finality + "."})
	} else if c.Finality != "" {
		c.step("finality", finding{held, "Block " + utoa(seen.block.Number) + " is " + r.Finality + "."})
	}
	if fault := dateFault(c.first.Seq, c.first.Date, r.SealedAt); fault != "" {
		c.step("date", finding{broken, fault})
	} else {
		c.step("date", finding{held, "It is dated " + toSecond(c.first.Date) + ", and was sealed at " + toSecond(r.SealedAt) + "."})
	}
}

// sight asks every RPC about the transaction, and gives what all of them say.
func (c *checker) sight(ctx context.Context, tx *archive.Transaction) (seen sighting, ok bool) {
	offChain := c.connect(c.report.ChainID)
	all := make([]sighting, len(c.clients))
	problem := c.agree("transaction "+tx.Hash.String(), func(i int, client *evm.Client) (digest, problem string) {
		s := &all[i]
		problem = c.look(ctx, client, tx, s)
		if digest = s.block.Hash.String() + itoa(int64(s.block.Time)); s.reverted {
			digest += "reverted"
		}
		for i := range s.events {
			digest += eventDigest(&s.events[i])
		}
		return digest, problem
	})
	for i, s := range all {
		if i == 0 {
			seen = s
		}
		if offChain == "" {
			offChain = s.offChain
		}
		seen.finality = min(seen.finality, s.finality)
		seen.code.worsen(s.code.grade, s.code.detail)
	}
	if offChain != "" {
		c.step("chain", finding{stuck, offChain})
		return seen, false
	}
	c.step("chain", c.onChain())
	if problem != "" {
		c.step("seal", finding{stuck, problem})
	}
	c.reachable = problem == ""
	return seen, c.reachable
}

func eventDigest(e *evm.Event) string {
	return utoa(e.Seq) + e.DecisionHash.String() + e.TxHash.String() + e.BlockHash.String() + deed(e)
}

// look reads a seal from one RPC in two round trips: the receipt, and then what
// depends on its block.
func (c *checker) look(ctx context.Context, client *evm.Client, tx *archive.Transaction, s *sighting) (problem string) {
	desk, at := c.last.Desk, "The RPC at "+client.Name()
	answers, err := client.Batch(ctx, chainIDRequest, evm.ReceiptRequest(tx.Hash), evm.CodeRequest(desk, evm.Latest),
		evm.HeaderRequest(evm.Safe), evm.HeaderRequest(evm.Finalized))
	if err != nil {
		s.offChain = sentence(err.Error())
		return s.offChain
	}
	if s.offChain = otherChain(client, answers[0], c.report.ChainID); s.offChain != "" {
		return s.offChain
	}
	receipt, receiptErr := answers[1].Receipt()
	switch {
	case errors.Is(receiptErr, evm.ErrMalformed):
		return sentence(receiptErr.Error())
	case receiptErr != nil && tx.BlockNumber == 0:
		return at + " has no receipt for transaction " + tx.Hash.String() + ", and the proof gives no block to look in."
	case receiptErr != nil:
		receipt.BlockNumber = tx.BlockNumber
	case receipt.TxHash != tx.Hash:
		return at + " answered with the receipt of another transaction, " + receipt.TxHash.String() + "."
	case slices.ContainsFunc(receipt.Logs, func(log evm.Log) bool { return log.Removed }):
		return at + " says that the transaction's logs were removed by a reorganisation."
	default:
		s.reverted, s.events = !receipt.OK, evm.DeskEvents(desk, receipt.Logs)
		if s.reverted || len(c.carrying(s.events)) == 0 {
			return ""
		}
	}

	number := receipt.BlockNumber
	probe := c.probeCode(desk, answers[2], number, receipt.To)
	requests := []evm.Request{evm.HeaderRequest(evm.At(number))}
	if receiptErr != nil {
		requests = append(requests, evm.LogsRequest(evm.Filter{Address: desk, From: number, To: number}))
	}
	more, err := client.Batch(ctx, append(requests, probe.requests...)...)
	if err != nil {
		return sentence(err.Error())
	}
	if receiptErr != nil {
		logs, _ := more[1].Logs()
		if s.events = c.inBlock(evm.DeskEvents(desk, logs), tx.Hash); len(s.events) == 0 {
			return at + " has no receipt for transaction " + tx.Hash.String() + ", and shows no such seal among the logs of block " + utoa(number) + "."
		}
	}
	if s.block, err = more[0].Header(); err != nil {
		return sentence(err.Error())
	}
	if s.block.Number != number || slices.ContainsFunc(s.events, func(e evm.Event) bool { return e.BlockHash != s.block.Hash }) {
		return at + " has another block at number " + utoa(number) + " than the transaction's. The chain may be reorganising."
	}
	for level := 1; level < len(finalities); level++ {
		if header, err := answers[2+level].Header(); err == nil && header.Number >= number {
			s.finality = level
		}
	}
	s.code = probe.judge(more[len(requests):], s.events)
	return ""
}

// inBlock picks from a block's events those of the transaction that seals the
// last record. The proof's own transaction comes first, but it is only a hint.
func (c *checker) inBlock(events []evm.Event, hint base.Hash) []evm.Event {
	var tx base.Hash
	for _, e := range c.carrying(events) {
		if orderFault(c.last, &e) == "" && (tx.IsZero() || e.TxHash == hint) {
			tx = e.TxHash
		}
	}
	return slices.DeleteFunc(events, func(e evm.Event) bool { return tx.IsZero() || e.TxHash != tx })
}

// carrying picks the events that carry the last record's fingerprint.
func (c *checker) carrying(events []evm.Event) []evm.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e evm.Event) bool { return e.DecisionHash != c.last.Fingerprint })
}

// shortfall says how a receipt falls short of step 4.
func (c *checker) shortfall(tx base.Hash, seen sighting, carrying []evm.Event) string {
	switch subject := "Transaction " + tx.String(); {
	case seen.reverted:
		return subject + " reverted."
	case len(carrying) > 0:
		return orderFault(c.last, &carrying[0])
	case len(seen.events) > 0:
		return subject + " seals " + seen.events[0].DecisionHash.String() + ", but record " + itoa(c.last.Seq) + " has the fingerprint " + c.last.Fingerprint.String() + "."
	default:
		return subject + " has no seal from the desk " + c.last.Desk.String() + "."
	}
}

// trade is step 5. It also gives the trade or vault move, if there is one.
func (c *checker) trade(carrying []evm.Event) (found finding, move *evm.Event) {
	for i := range carrying {
		e := &carrying[i]
		if e.Kind == evm.Checkpoint {
			continue
		}
		if fault := tradeFault(c.last, e) + orderFault(c.last, e); fault != "" {
			found.worsen(broken, fault)
		} else if move != nil {
			found.worsen(broken, twiceFault(c.last, move, e))
		}
		move = e
	}
	switch {
	case move == nil:
		found.detail = "The seal is a checkpoint, which moves no money."
	case c.last.Version == 0 && found.grade == skipped:
		found.detail = "The desk " + deed(move) + ". A record of version 0 has no figures to hold against that."
	default:
		found.worsen(held, "The desk "+deed(move)+", as record "+itoa(c.last.Seq)+" says.")
	}
	return found, move
}
