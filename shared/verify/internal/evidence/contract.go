package evidence

import (
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/recognise"
)

// A Contract is a desk's state as of one block.
type Contract struct {
	// Roles has a known Code only once [Chain.Actions] has recognised it.
	desk.Roles
	Exists bool
	Block  uint64 // the first RPC's
	Seq    uint64
	Head   base.Hash

	code   evm.Result
	blocks []uint64 // each RPC's newest
}

// A NotDeskError is a contract that does not answer as a desk does.
type NotDeskError struct{ Address base.Address }

func (e *NotDeskError) Error() string {
	return "the contract at " + e.Address.String() + " does not answer seq() and head() as a desk does"
}

// Contract reads a desk at each RPC's newest block.
func (c *Chain) Contract(ctx context.Context, address base.Address) (*Contract, error) {
	all, blocks := make([]Contract, len(c.Clients)), make([]uint64, len(c.Clients))
	err := c.agreeOnChain("the contract's state", func(i int, client *evm.Client) (string, error) {
		k := &all[i]
		k.Address = address
		err := c.readContract(ctx, client, k)
		blocks[i], c.Nodes[i].newest = k.Block, k.Block
		return k.code.Value.Str() + utoa(k.Seq) + k.Head.String() + k.Owner.String() + k.Operator.String(), err
	})
	if err != nil {
		return nil, err
	}
	all[0].blocks = blocks
	return &all[0], nil
}

func (c *Chain) readContract(ctx context.Context, client *evm.Client, k *Contract) error {
	answers, err := c.batchOnChain(ctx, client, evm.HeaderRequest(evm.Latest))
	if err != nil {
		return err
	}
	header, err := answers[0].Header()
	if err != nil {
		return err
	}
	at, views := evm.At(header.Number), desk.At(k.Address)
	requests := []evm.Request{evm.CodeRequest(k.Address, at)}
	for _, call := range [...]evm.Call{views.Seq(), views.Head(), views.Owner(), views.Operator()} {
		requests = append(requests, evm.CallRequest(call, at))
	}
	if answers, err = client.Batch(ctx, requests...); err != nil {
		return err
	}
	code, err := answers[0].Bytes()
	var replies [4]evm.Reply
	for i := 0; i < len(replies) && err == nil && len(code) > 0; i++ {
		replies[i], err = answers[1+i].Reply()
	}
	if err != nil {
		return err
	}
	seq := replies[0].Uint(0)
	if len(code) > 0 && (!replies[0].Has(1) || !replies[1].Has(1) || seq.BitLen() > 53) {
		return &NotDeskError{k.Address}
	}
	k.Block, k.code, k.Exists = header.Number, answers[0], len(code) > 0
	k.Seq, k.Head, k.Owner, k.Operator = seq.Uint64(), replies[1].Word(0), replies[2].Address(0), replies[3].Address(0)
	return nil
}

// Actions are all of a contract's, shown to be complete by rebuilding its head.
type Actions struct {
	*Contract
	Events []evm.Event // by seq, from 1
	// Times are those of the events' blocks, if they were asked for. One that an RPC would not give is 0.
	Times       []base.Time
	Recognition recognise.Result
}

// Actions reads every action of a contract. The seals lines only say where to
// look. progress is told how many the first RPC has given.
func (c *Chain) Actions(ctx context.Context, k *Contract, hints []archive.Seal, withTimes bool, progress func(found int64)) (*Actions, error) {
	if !k.Exists {
		return &Actions{Contract: k}, nil
	}
	all := make([]Actions, len(c.Clients))
	err := c.Agree("the desk's events", func(i int, client *evm.Client) (digest string, err error) {
		a := &all[i]
		reader := eventReader{client: client, contract: k, block: k.blocks[i], hints: hints, progress: func(found int64) {
			if i == 0 {
				progress(found)
			}
		}}
		if err = reader.read(ctx); err != nil {
			return "", err
		}
		a.Events = reader.events
		a.Recognition, err = recognise.Read(ctx, client, recognise.Desk{Address: k.Address, Chain: c.Known, Code: k.code}, a.Events)
		if err == nil && withTimes {
			a.Times, err = readTimes(ctx, client, a.Events)
		}
		var sum base.Hash
		for j := 0; j < len(a.Events) && len(all) > 1; j++ {
			sum = base.Keccak(sum[:], []byte(eventDigest(&a.Events[j])))
		}
		return sum.String(), err
	})
	if err == nil {
		err = c.agreeOnTimes(all)
	}
	if err != nil {
		return nil, err
	}
	actions := &all[0]
	for i := 0; i < len(all) && actions.Recognition.Recognised(); i++ {
		actions.Recognition = all[i].Recognition
	}
	if actions.Contract = k; actions.Recognition.Recognised() {
		code, _ := k.code.Bytes()
		k.Contract = desk.Identify(k.Address, code, c.Known)
	}
	return actions, nil
}

// agreeOnTimes leaves in the first RPC's times those that every RPC gave.
func (c *Chain) agreeOnTimes(all []Actions) error {
	times := all[0].Times
	for i := range all {
		for j, time := range all[i].Times {
			if time == 0 {
				times[j] = 0
			} else if times[j] != 0 && times[j] != time {
				return c.Disagreement(i, "the desk's events")
			}
		}
	}
	return nil
}

func readTimes(ctx context.Context, client *evm.Client, events []evm.Event) ([]base.Time, error) {
	times := make([]base.Time, 0, len(events))
	for part := range slices.Chunk(events, hintsAtOnce) {
		requests := make([]evm.Request, len(part))
		for i := range part {
			requests[i] = evm.HeaderRequest(evm.At(part[i].BlockNumber))
		}
		answers, err := client.Batch(ctx, requests...)
		if err != nil {
			return nil, err
		}
		for i, answer := range answers {
			header, err := answer.Header()
			if err != nil {
				header.Time = 0
			} else if header.Hash != part[i].BlockHash {
				return nil, errors.New("the chain reorganised at block " + utoa(header.Number) + " during the audit")
			}
			times = append(times, header.Time)
		}
	}
	return times, nil
}

// Parties reads the sender and addressee of each action's transaction.
func (c *Chain) Parties(ctx context.Context, actions []evm.Event) ([]desk.Parties, error) {
	all := make([][]desk.Parties, len(c.Clients))
	err := c.Agree("who sent the desk's actions", func(i int, client *evm.Client) (digest string, err error) {
		all[i], err = desk.ReadParties(ctx, client, actions)
		for _, p := range all[i] {
			digest += p.From.String() + p.To.String()
		}
		return digest, err
	})
	return all[0], err
}
