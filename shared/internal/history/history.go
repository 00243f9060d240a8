// Package history reads a desk's past from an RPC that keeps no old state: its
// balances from Transfer logs, and a feed's answers from the feed's rounds.
//
// Every read goes to every RPC in use, and counts only if they all agree. A
// statement and an audit share one [Reader], so that nothing is read twice.
package history

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
)

// A Reader reads one desk's past, and remembers it. It is safe for concurrent use.
type Reader struct {
	RPCs *rpcs.Set
	Desk base.Address
	// Created is the block that created the desk, or 0 while that is not known. Set it before any ledger is read.
	Created uint64

	mu        sync.Mutex
	times     map[uint64]base.Time
	ledgers   map[base.Address]*Ledger
	doubts    map[base.Address]error
	feeds     map[base.Address]*Feed
	callsSize int // how many calls the RPCs take in one Multicall3 call
}

// NewReader makes a reader that waits out an outage of up to two minutes.
func NewReader(set *rpcs.Set, desk base.Address) *Reader {
	patient := *set
	patient.Clients = nil
	for _, client := range set.Clients {
		patient.Clients = append(patient.Clients, client.Patient())
	}
	return &Reader{
		RPCs: &patient, Desk: desk, callsSize: roundsAtOnce,
		times: map[uint64]base.Time{}, ledgers: map[base.Address]*Ledger{}, doubts: map[base.Address]error{}, feeds: map[base.Address]*Feed{},
	}
}

// Interrupts reports whether an error cut the work short, as an outage or two
// RPCs that disagree do. Any other error says only that there is no evidence.
func Interrupts(err error) bool {
	_, disagree := err.(*rpcs.Disagreement) //nolint:errorlint // it is never wrapped, and errors.As needs reflection
	return disagree || errors.Is(err, evm.ErrUnreachable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// Agreed puts one question to every RPC, and gives the answer if the digests of all are the same.
func Agreed[T any](r *Reader, about string, ask func(first bool, client *evm.Client, digest *Digest) (T, error)) (T, error) {
	var answer T
	err := r.RPCs.Agree(about, func(i int, client *evm.Client) (string, error) {
		digest := Digest{unused: len(r.RPCs.Clients) == 1}
		got, err := ask(i == 0, client, &digest)
		if i == 0 {
			answer = got
		}
		return string(digest.sum[:]), err
	})
	return answer, err
}

// A Digest sums up what one RPC said.
type Digest struct {
	unused bool
	sum    base.Hash
}

// Add takes in a number and any bytes.
func (d *Digest) Add(n uint64, parts ...[]byte) {
	if !d.unused {
		word := evm.UintWord(n)
		d.sum = base.Keccak(append(parts, d.sum[:], word[:])...)
	}
}

// Pin gives the newest block that every RPC has, once each has shown that it is on the right chain.
func (r *Reader) Pin(ctx context.Context) (evm.Header, error) {
	newest := make([]evm.Header, len(r.RPCs.Clients))
	err := r.RPCs.Agree("", func(i int, client *evm.Client) (string, error) {
		answers, err := client.Batch(ctx, rpcs.ChainIDRequest, evm.HeaderRequest(evm.Latest))
		if err == nil {
			err = rpcs.OnChain(client, answers[0], r.RPCs.ChainID)
		}
		if err == nil {
			newest[i], err = answers[1].Header()
		}
		return "", err
	})
	if err != nil || len(newest) == 1 {
		return newest[0], err
	}
	lowest := newest[0].Number
	for _, header := range newest {
		lowest = min(lowest, header.Number)
	}
	return r.Header(ctx, lowest)
}

// Header reads the block that the chain has at a number now.
func (r *Reader) Header(ctx context.Context, number uint64) (evm.Header, error) {
	headers, err := r.headers(ctx, []uint64{number})
	if err != nil {
		return evm.Header{}, err
	}
	return headers[0], nil
}

// Confirm gives an error unless the chain still has a block. If it has, then
// all the logs that were read up to that block are of one chain.
func (r *Reader) Confirm(ctx context.Context, block evm.Header) error {
	now, err := r.Header(ctx, block.Number)
	if err == nil && now.Hash != block.Hash {
		return errors.New("the chain replaced block " + utoa(block.Number) + " while it was being read. Try again")
	}
	return err
}

func (r *Reader) headers(ctx context.Context, numbers []uint64) ([]evm.Header, error) {
	requests := make([]evm.Request, len(numbers))
	for i, number := range numbers {
		requests[i] = evm.HeaderRequest(evm.At(number))
	}
	return Agreed(r, "a block", func(_ bool, client *evm.Client, digest *Digest) ([]evm.Header, error) {
		answers, err := client.Batch(ctx, requests...)
		headers := make([]evm.Header, len(answers))
		for i := 0; i < len(answers) && err == nil; i++ {
			if headers[i], err = answers[i].Header(); err == nil && headers[i].Number != numbers[i] {
				err = Malformed(client)
			}
			digest.Add(uint64(headers[i].Time), headers[i].Hash[:])
		}
		return headers, err
	})
}

// SetTime notes a block's time that the same RPCs have already given.
func (r *Reader) SetTime(block uint64, t base.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.times[block] = t
}

// Time is a block's time, if it has been read.
func (r *Reader) Time(block uint64) (t base.Time, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t, known = r.times[block]
	return t, known
}

// headersAtOnce is how many headers are read between two reports of progress.
const headersAtOnce = 100

// ReadTimes reads the times of those blocks that [Reader.Time] does not know. Logs bear none.
func (r *Reader) ReadTimes(ctx context.Context, blocks []uint64, progress func(done, total int)) error {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(block uint64) bool {
		_, known := r.Time(block)
		return known
	})
	slices.Sort(blocks)
	blocks = slices.Compact(blocks)
	for done := 0; done < len(blocks); {
		headers, err := r.headers(ctx, blocks[done:min(done+headersAtOnce, len(blocks))])
		if err != nil {
			return err
		}
		for _, header := range headers {
			r.SetTime(header.Number, header.Time)
		}
		done += len(headers)
		progress(done, len(blocks))
	}
	return nil
}

// Calls makes calls at a block, many in each request. Where the RPC refuses so
// many it tries fewer, and on a chain without Multicall3 it makes each alone.
func (r *Reader) Calls(ctx context.Context, block evm.Block, calls ...evm.Call) ([]evm.Reply, error) {
	// Multicall3 has one address on every chain that has it.
	multicall := evm.KnownChain(evm.RobinhoodChainID).Multicall
	r.mu.Lock()
	size := r.callsSize
	r.mu.Unlock()
	var all []evm.Reply
	for len(all) < len(calls) {
		part := calls[len(all):min(len(all)+size, len(calls))]
		if size == 1 {
			part = calls[len(all):]
		}
		replies, err := Agreed(r, "the contracts' state", func(_ bool, client *evm.Client, digest *Digest) (replies []evm.Reply, err error) {
			if size == 1 {
				replies, err = client.Calls(ctx, block, part...)
			} else {
				replies, err = client.Multicall(ctx, multicall, block, part...)
			}
			for i, reply := range replies {
				if reply.OK {
					digest.Add(uint64(i), reply.Data)
				}
			}
			return replies, err
		})
		if err != nil && (size == 1 || Interrupts(err)) {
			return nil, err
		} else if err != nil {
			size = max(len(part)/4, 1)
			continue
		}
		all = append(all, replies...)
	}
	r.mu.Lock()
	r.callsSize = min(r.callsSize, size)
	r.mu.Unlock()
	return all, nil
}

// Malformed says that an RPC answered another question than was asked.
func Malformed(client *evm.Client) error {
	return errors.New("the RPC at " + client.Name() + ": " + evm.ErrMalformed.Error())
}

func utoa(n uint64) string { return strconv.FormatUint(n, 10) }
