package seal

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// firstGas is what a new operator is asked to pay for: its Desk, and its first seals.
const firstGas = transact.DeployGas + sealsToFund*transact.SealGas

// ErrNotDeployed is for a Desk that its operator has yet to create.
var ErrNotDeployed = errors.New("the Desk does not exist yet: the gateway or 'sealbook seal' creates it once the operator has ETH")

// creation is the transaction that creates a Desk that only seals.
func creation(operator, owner base.Address) transact.Message {
	return transact.Message{From: operator, Data: contracts.Deploy(contracts.Setup{Owner: owner, Operator: operator})}
}

// findDesk gives [ErrNotDeployed] for a Desk that its operator can still create, and a *Refusal for one that can never exist.
func (s *Sealer) findDesk(ctx context.Context) error {
	if s.deployer.IsZero() || s.deployed.Load() {
		return nil
	}
	rpc := s.sender.RPC
	header, err := rpc.Header(ctx, evm.Latest)
	if err != nil {
		return err
	}
	// At one block, or a replica that lags could show the nonce spent and the code missing.
	at := evm.At(header.Number)
	results, err := rpc.Batch(ctx, evm.CodeRequest(s.desk, at), evm.Request{Method: "eth_getTransactionCount", Params: []any{s.deployer, at}})
	if err != nil {
		return err
	}
	code, errCode := results[0].Bytes()
	nonce, errNonce := results[1].Number()
	switch err := cmp.Or(errCode, errNonce); {
	case err != nil:
		return err
	case evm.IsDeskCode(code):
		err := s.ledger.SetHasContract(ctx, s.desk, true)
		s.deployed.Store(err == nil)
		return err
	case nonce > 0:
		return &Refusal{
			fmt.Sprintf("The first transaction (nonce 0) of the operator %s went elsewhere, so its Desk can never be created, nor a record sealed.", s.deployer),
			"Run `sealbook init --own-agent` in a new folder, with a new key. `sealbook desk refund` moves this key's ETH.",
		}
	case s.key != nil && keys.AddressOf(s.key) != s.deployer:
		return &Refusal{
			fmt.Sprintf("The operator's key is %s's, but only the first transaction of %s can create the Desk.", keys.AddressOf(s.key), s.deployer),
			"Use the key that `sealbook init` made, and unset " + keys.Operator("").Env + " if it holds another.",
		}
	}
	return ErrNotDeployed
}

// Deploy creates the Desk if that is the operator's to do and it has not. Its error may be a *[LowGasError].
//
// It stores nothing first. Every attempt has the key's first nonce, so whatever
// crashes, and however many processes try, one of them lands and makes the same Desk.
func (s *Sealer) Deploy(ctx context.Context) error {
	if err := s.findDesk(ctx); !errors.Is(err, ErrNotDeployed) || s.key == nil {
		return err
	}
	m := creation(s.deployer, s.owner)
	quote, err := s.quote(ctx, len(m.Data))
	if err != nil {
		return err
	}
	limit, err := s.simulate(ctx, m, quote)
	if err != nil {
		return err
	}
	tx, err := transact.Sign(s.key, s.sender.ChainID, m, 0, limit, quote.Fee)
	if err != nil {
		return err
	}
	s.sender.Log.Info("the ETH has arrived; creating the Desk", "tx", tx.Hash())
	account := transact.Account{RPC: s.sender.RPC, ChainID: s.sender.ChainID, Key: s.key}
	_, sendErr := account.Deliver(ctx, tx)
	// If this attempt was refused, another may have landed.
	if err := s.findDesk(ctx); err != nil {
		return fmt.Errorf("creating the Desk: %w", cmp.Or(sendErr, err))
	}
	return nil
}

// simulate gives a gas limit with which the creation succeeds, and which the operator can pay for.
// One that failed on the chain would spend the only nonce that leads to the desk's address.
func (s *Sealer) simulate(ctx context.Context, m transact.Message, quote transact.Quote) (limit uint64, err error) {
	const purpose = "its Desk"
	if quote.Balance.Sign() == 0 {
		return 0, s.lowGas(quote, purpose, quote.Required(firstGas))
	}
	gas, err := transact.Estimate(ctx, s.sender.RPC, m, evm.Latest)
	if _, reverted := errors.AsType[transact.Revert](err); err != nil && !reverted && quote.Balance.Cmp(quote.Required(transact.DeployGas)) < 0 {
		// An RPC may refuse to estimate for an account that cannot pay.
		return 0, s.lowGas(quote, purpose, quote.Required(firstGas))
	} else if err != nil {
		return 0, fmt.Errorf("a trial of the Desk's creation failed, so nothing was sent: %w", err)
	}
	// Generous, since a rollup's gas for data moves between the estimate and the block.
	limit = 2 * gas
	if quote.Balance.Cmp(quote.Required(limit)) < 0 {
		return 0, s.lowGas(quote, purpose, quote.Required(limit+sealsToFund*transact.SealGas))
	}
	call := m.JSON().With("gas", fmt.Sprintf("%#x", limit))
	code, err := s.sender.RPC.Do(ctx, evm.Request{Method: "eth_call", Params: []any{call, evm.Latest}}).Bytes()
	if err == nil && !evm.IsDeskCode(code) {
		err = errors.New("it gave other code than a Desk's")
	}
	if err != nil {
		return 0, fmt.Errorf("a trial of the Desk's creation failed, so nothing was sent: %w", err)
	}
	return limit, nil
}

// Retire does what must come before the operator gives its ETH away, once confirm has agreed to it: it creates
// the Desk, whose nonce the transfer would otherwise take, and seals what is unsealed.
func (s *Sealer) Retire(ctx context.Context, confirm func(plan string) error) error {
	err := s.findDesk(ctx)
	if _, never := errors.AsType[*Refusal](err); never {
		return nil // this key can do nothing for the desk
	}
	missing := errors.Is(err, ErrNotDeployed)
	if err != nil && !missing {
		return err
	}
	oldest, err := s.sender.Unsealed(ctx, s.desk)
	if err != nil || oldest == nil && !missing {
		return err
	}
	plan := "First the operator seals the newest records."
	if missing {
		plan = "First the operator creates its Desk, which only its first transaction can do, and seals any records."
	}
	if err := confirm(plan); err != nil {
		return err
	}
	if oldest == nil {
		return s.Deploy(ctx)
	}
	_, err = s.Seal(ctx)
	return err
}
