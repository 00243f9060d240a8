package evidence

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/internal/recognise"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// A Transaction names one, with its block.
type Transaction struct {
	Hash  base.Hash
	Block uint64
}

// receipts gives each transaction's receipt, or null where the RPC does not have it.
// Old transactions drop out of an RPC's index, but stay in their blocks.
func receipts(ctx context.Context, client *evm.Client, txs []Transaction) ([]canon.Value, error) {
	found := make([]canon.Value, len(txs))
	for _, byBlock := range [...]bool{false, true} {
		var open []int
		var requests []evm.Request
		for i, tx := range txs {
			if found[i].IsNull() && byBlock {
				open, requests = append(open, i), append(requests, desk.BlockReceiptsRequest(tx.Block))
			} else if found[i].IsNull() {
				open, requests = append(open, i), append(requests, evm.ReceiptRequest(tx.Hash))
			}
		}
		answers, err := client.Batch(ctx, requests...)
		if err != nil {
			return nil, err
		}
		for j, i := range open {
			for _, receipt := range append(answers[j].Value.Items(), answers[j].Value) {
				if hash, _ := base.ParseHash(receipt.Get("transactionHash").Str()); hash == txs[i].Hash {
					found[i] = receipt
				}
			}
		}
	}
	return found, nil
}

// recognise requires that the desk's actions come from a genuine Desk.
func (r *reader) recognise(ctx context.Context) error {
	subject := recognise.Desk{Address: r.contract.Address, Chain: r.RPCs.Known, Code: r.code, AnyToken: true}
	// Such an address is created only once, so no old state is needed even if the first action came through a wallet.
	_, creation := r.FirstLog()
	older := r.createdDirectly && (len(r.Actions) == 0 || r.Actions[0].TxHash != creation)
	result, err := history.Agreed(r.Reader, "the desk's code", func(_ bool, client *evm.Client, digest *history.Digest) (result recognise.Result, err error) {
		if older {
			probe := recognise.NewProbe(subject, 0, subject.Address)
			var answers []evm.Result
			if answers, err = client.Batch(ctx, probe.Requests...); err == nil {
				result = probe.Judge(answers, r.Actions)
			}
		} else {
			result, err = recognise.Read(ctx, client, subject, r.Actions)
		}
		if result.Recognised() {
			digest.Add(1)
		}
		return result, err
	})
	if err == nil && !result.Recognised() {
		r.Unrecognised = &result
	}
	return err
}

// findCreation reports whether every RPC shows that a log is from the transaction that created the desk, with no factory.
func (r *reader) findCreation(ctx context.Context, log evm.Log) (bool, error) {
	// The constructor first sets the operator, so no other log is worth a call.
	if len(log.Topics) == 0 || log.Topics[0] != desk.OperatorSet.Topic() {
		return false, nil
	}
	shown := make([]bool, len(r.RPCs.Clients))
	err := r.RPCs.Agree("", func(i int, client *evm.Client) (string, error) {
		found, err := receipts(ctx, client, []Transaction{{log.TxHash, log.BlockNumber}})
		if err == nil {
			created, _ := base.ParseAddress(found[0].Get("contractAddress").Str())
			shown[i] = created == r.contract.Address
		}
		return "", err
	})
	r.createdDirectly = !slices.Contains(shown, false)
	return r.createdDirectly, err
}

// confirmLosses requires a receipt to bear out each loss that went to the owner. No
// state shows that a Withdrawn log was left out, and without it a withdrawal is a loss.
func (r *reader) confirmLosses(ctx context.Context) error {
	var txs []Transaction
	for _, step := range r.History.Steps {
		if step.Kind == judge.Loss && step.ToOwner {
			txs = append(txs, Transaction{step.TxHash, step.Block})
		}
	}
	txs = slices.Compact(txs)
	changes := map[base.Hash]int{}
	for _, change := range r.Changes {
		changes[change.TxHash]++
	}
	_, err := history.Agreed(r.Reader, "a receipt", func(_ bool, client *evm.Client, _ *history.Digest) (bool, error) {
		found, err := receipts(ctx, client, txs)
		for i, receipt := range found {
			if logs, bad := (evm.Result{Value: receipt.Get("logs")}).Logs(); bad != nil || len(r.contract.Changes(logs)) != changes[txs[i].Hash] {
				return false, errors.New("the logs and the receipt of transaction " + txs[i].Hash.String() + " do not tell a withdrawal from a loss. The RPC may have left a log out")
			}
		}
		return true, err
	})
	return err
}

// readSenders finds who made each trade and vault move. A trade's own event says so.
func (r *reader) readSenders(ctx context.Context) error {
	roles := desk.Roles{Contract: r.contract, Owner: r.Owner, Operator: r.Operator}
	var asked []evm.Event
	for _, step := range r.History.Steps {
		if step.Action != nil && roles.NeedsParties(step.Action) {
			asked = append(asked, *step.Action)
		}
	}
	parties, err := r.readParties(ctx, asked)
	if err != nil {
		return err
	}
	for i := range r.History.Steps {
		if step := &r.History.Steps[i]; step.Action != nil && roles.NeedsParties(step.Action) {
			step.By, parties = roles.SentBy(step.Action, parties[0]), parties[1:]
		} else if step.Action != nil {
			step.By = roles.SentBy(step.Action, desk.Parties{})
		}
	}
	return nil
}

func (r *reader) readParties(ctx context.Context, txs []evm.Event) ([]desk.Parties, error) {
	return history.Agreed(r.Reader, "who sent a transaction", func(_ bool, client *evm.Client, digest *history.Digest) ([]desk.Parties, error) {
		parties, err := desk.ReadParties(ctx, client, txs)
		for _, p := range parties {
			digest.Add(0, p.From[:], p.To[:])
		}
		return parties, err
	})
}

// receiptsAtOnce is how many receipts are read between two reports of progress.
const receiptsAtOnce = 100

// ReadGas gives the wei that each transaction's sender paid, or nil where the RPCs have no receipt.
func ReadGas(ctx context.Context, r *history.Reader, txs []Transaction, progress func(done int)) (all []*big.Int, err error) {
	if _, err := r.Pin(ctx); err != nil {
		return nil, err
	}
	for len(all) < len(txs) {
		part := txs[len(all):min(len(all)+receiptsAtOnce, len(txs))]
		paid, err := history.Agreed(r, "a receipt", func(_ bool, client *evm.Client, digest *history.Digest) ([]*big.Int, error) {
			found, err := receipts(ctx, client, part)
			paid := make([]*big.Int, len(found))
			for i, receipt := range found {
				gas, noGas := evm.Result{Value: receipt.Get("gasUsed")}.Amount()
				price, noPrice := evm.Result{Value: receipt.Get("effectiveGasPrice")}.Amount()
				if noGas == nil && noPrice == nil {
					paid[i] = gas.Mul(gas, price)
					digest.Add(uint64(i), paid[i].Bytes())
				}
			}
			return paid, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, paid...)
		progress(len(all))
	}
	return all, nil
}
