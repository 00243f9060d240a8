package history

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// maxLogs bounds what one search may claim of the reader's memory.
const maxLogs = 500_000

// Scan gives what parse makes of each standing log that a filter picks, in the
// chain's order. It tells progress of each window's last block.
func Scan[T any](ctx context.Context, r *Reader, f evm.Filter, parse func(evm.Log) (T, bool), progress func(block uint64)) ([]T, error) {
	return Agreed(r, "the logs of "+f.Address.String(), func(first bool, client *evm.Client, digest *Digest) (all []T, err error) {
		var last Position
		err = client.ScanLogs(ctx, f, func(window evm.Filter, logs []evm.Log) error {
			slices.SortFunc(logs, func(a, b evm.Log) int { return PositionOf(a).Compare(PositionOf(b)) })
			for _, log := range logs {
				// An RPC may send a log twice, or one that was not asked for.
				if log.Removed || !picks(window, log) || len(all) > 0 && PositionOf(log) == last {
					continue
				}
				if item, ok := parse(log); ok {
					all, last = append(all, item), PositionOf(log)
					for _, topic := range log.Topics {
						digest.Add(log.Index, topic[:])
					}
					digest.Add(log.BlockNumber, log.TxHash[:], log.BlockHash[:], log.Data)
				}
			}
			if len(all) > maxLogs {
				return tooManyLogs(f.Address)
			}
			if first && progress != nil {
				progress(window.To)
			}
			return nil
		})
		return all, err
	})
}

func tooManyLogs(contract base.Address) error {
	return errors.New(contract.String() + " has over " + utoa(maxLogs) + " logs that concern this desk, which is past the limit")
}

// DeskLogs gives the desk's own logs up to a block, in the chain's order. Most of a chain is older than
// the desk, so it searches backwards, in ever wider steps, until whole says that the logs so far are all.
// It tells progress how many blocks it has searched.
func (r *Reader) DeskLogs(
	ctx context.Context, through uint64, whole func([]evm.Log) (bool, error), progress func(blocks uint64),
) (all []evm.Log, err error) {
	const firstStep, growth = 100_000, 4
	keep := func(log evm.Log) (evm.Log, bool) { return log, true }
	for below, step := through+1, uint64(firstStep); below > 0; step *= growth {
		f := evm.Filter{Address: r.Desk, From: below - min(below, step), To: below - 1}
		logs, err := Scan(ctx, r, f, keep, func(block uint64) { progress(through - f.To + block - f.From) })
		if err != nil {
			return nil, err
		}
		if all, below = append(logs, all...), f.From; len(all) > maxLogs {
			return nil, tooManyLogs(r.Desk)
		}
		if len(logs) == 0 {
			continue
		}
		if done, err := whole(all); done || err != nil {
			return all, err
		}
	}
	return all, nil
}

func picks(f evm.Filter, log evm.Log) bool {
	for i, topic := range f.Topics {
		if i >= len(log.Topics) || !topic.IsZero() && topic != log.Topics[i] {
			return false
		}
	}
	return log.Address == f.Address && f.From <= log.BlockNumber && log.BlockNumber <= f.To
}

// A Position is a log's place in the chain.
type Position struct{ Block, Index uint64 }

// PositionOf is a log's position.
func PositionOf(log evm.Log) Position { return Position{log.BlockNumber, log.Index} }

// Compare is negative if p comes before q, and positive if after.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Block, q.Block), cmp.Compare(p.Index, q.Index))
}
