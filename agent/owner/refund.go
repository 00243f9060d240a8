package owner

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

var errNoOperator = errors.New("the Desk has no operator to pay gas for; `sealbook desk operator` names one")

// checkRefund refuses an address at which the operator's ETH would be lost, or would stay where it is.
func (x *Session) checkRefund(ctx context.Context, operator, to base.Address) error {
	code, err := x.RPC.Do(ctx, evm.CodeRequest(to, evm.Latest)).Bytes()
	switch {
	case err != nil:
		return fmt.Errorf("looking at %s: %w", to, err)
	case to == operator:
		return errors.New("that is the operator's own address: give the one that is to have its ETH")
	case to == keys.FirstContract(operator) || evm.IsDeskCode(code):
		return errors.New("that is a Desk's address, and ETH sent there is lost: give a wallet's")
	case base.Address{18: to[18], 19: to[19]} == to:
		return errors.New("nobody has the key of that address, so ETH sent there is lost: give a wallet's")
	}
	return nil
}

// refund sends all the operator's ETH to an address, once the plan is confirmed. The operator
// can seal nothing after it. The error is [transact.ErrNothingLeft] if there is nothing to send.
func (x *Session) refund(ctx context.Context, operator *ecdsa.PrivateKey, to base.Address) error {
	from := keys.AddressOf(operator)
	if err := x.checkRefund(ctx, from, to); err != nil {
		return err
	}
	account := transact.Account{RPC: x.RPC, ChainID: x.ChainID, Key: operator}
	tx, err := account.SignAll(ctx, to)
	if _, reverted := errors.AsType[transact.Revert](err); reverted {
		return fmt.Errorf("%s is a contract that takes no ETH", to)
	} else if err != nil {
		return err
	}
	x.say("The operator %s sends its %s to %s, on chain %d.", from, transact.ExactETH(tx.Value()), to, x.ChainID)
	if err := x.Confirm(ctx); err != nil {
		return err
	}
	// The fee may have moved while the owner thought.
	if tx, err = account.SignAll(ctx, to); err != nil {
		return err
	}
	x.say("Sending %s", base.Hash(tx.Hash()))
	receipt, err := account.Deliver(ctx, tx)
	if err == nil && !receipt.OK {
		err = errors.New("the transfer reverted, and the operator keeps its ETH")
	}
	if err == nil {
		x.say("Sent %s. What was kept back for the fee and not used stays with the operator.", transact.ExactETH(tx.Value()))
	}
	return err
}

// fund sends ETH from any account to an operator that deploys its own Desk.
func (x *Session) fund(ctx context.Context, from, operator base.Address, wei *big.Int) error {
	if operator.IsZero() {
		return errNoOperator
	}
	if from == operator {
		return errors.New("this is the operator's own key: give the key of an account that has ETH")
	}
	return x.do(ctx, plan{title: "Gas", from: from, steps: []step{giveGas(operator, wei)}})
}

func giveGas(operator base.Address, wei *big.Int) step {
	says := fmt.Sprintf("send %s to the operator %s, for gas", transact.ExactETH(wei), operator)
	return step{says: says, call: evm.Call{To: operator}, value: wei}
}
