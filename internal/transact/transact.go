// Package transact estimates, prices, signs and broadcasts transactions, for the
// agent and for the owner's commands alike. It keeps no state: the agent's
// queue stores each transaction between signing and broadcasting it.
package transact

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Message is a transaction that has no nonce, gas or signature yet.
type Message struct {
	From  base.Address
	To    base.Address // zero creates a contract
	Value *big.Int     // in wei; may be nil
	Data  []byte
}

// JSON is the message as RPCs and wallets take it.
func (m Message) JSON() canon.Value {
	tx := canon.Object("from", m.From, "data", base.Hex(m.Data), "value", "0x"+m.value().Text(16))
	if !m.To.IsZero() {
		tx = tx.With("to", m.To)
	}
	return tx
}

func (m Message) value() *big.Int { return cmp.Or(m.Value, new(big.Int)) }

// A Revert is a contract's refusal of a call. It is the name of the contract's
// error, or empty if it gave none.
type Revert string

func (r Revert) Error() string { return cmp.Or(string(r), "it gave no reason") }

// RevertOf is the reason behind the answer to a call that reverted.
func RevertOf(result evm.Result) Revert {
	if refusal := evm.Refusal(result.Err); refusal != nil {
		return Revert(contracts.Reason(refusal.Data))
	}
	return ""
}

// Estimate gives the gas that a message uses at a block. The error is a [Revert] if it would revert.
func Estimate(ctx context.Context, rpc *evm.Client, m Message, block evm.Block) (uint64, error) {
	result := rpc.Do(ctx, evm.Request{Method: "eth_estimateGas", Params: []any{m.JSON(), block}})
	const invalidParams = -32602
	if refusal := evm.Refusal(result.Err); refusal != nil && refusal.Code == invalidParams {
		// Some nodes estimate only at their newest block.
		result = rpc.Do(ctx, evm.Request{Method: "eth_estimateGas", Params: []any{m.JSON()}})
	}
	if result.Err != nil {
		if reply, err := result.Reply(); err == nil && !reply.OK {
			return 0, RevertOf(result)
		}
	}
	return result.Number()
}

// Sign makes an EIP-1559 transaction.
func Sign(key *ecdsa.PrivateKey, chainID uint64, m Message, nonce, gasLimit uint64, fee Fee) (*types.Transaction, error) {
	chain := new(big.Int).SetUint64(chainID)
	tx := &types.DynamicFeeTx{
		ChainID: chain, Nonce: nonce, Gas: gasLimit, GasTipCap: fee.Tip, GasFeeCap: fee.Cap, Value: m.value(), Data: m.Data,
	}
	if !m.To.IsZero() {
		tx.To = (*common.Address)(&m.To)
	}
	return types.SignNewTx(key, types.LatestSignerForChainID(chain), tx)
}

// Broadcast hands a transaction to the RPC, and is safe to repeat. A node that
// already has it has not refused it. No answer says whether it will be mined.
func Broadcast(ctx context.Context, rpc *evm.Client, tx *types.Transaction) error {
	raw, err := tx.MarshalBinary()
	if err != nil {
		return err
	}
	err = rpc.Do(ctx, evm.Request{Method: "eth_sendRawTransaction", Params: []any{base.Hex(raw)}}).Err
	if says(err, "known") && !says(err, "unknown") {
		return nil
	}
	return err
}

// IsNonceUsed reports whether a node has mined a transaction with the same nonce, which may be this one.
func IsNonceUsed(err error) bool { return says(err, "nonce too low") }

// IsUnderpriced reports whether a node would take the transaction at a higher fee.
func IsUnderpriced(err error) bool {
	return says(err, "underpriced") || says(err, "base fee") || says(err, "below minimum") || says(err, "too low") && !IsNonceUsed(err)
}

// says searches a node's refusal. Nodes give all of these the same error code.
func says(err error, words string) bool {
	refusal := evm.Refusal(err)
	return refusal != nil && strings.Contains(strings.ToLower(refusal.Message), words)
}
