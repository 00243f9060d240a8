package sender

import (
	"context"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

func (m *Move) calldata(hash base.Hash) []byte {
	words := []base.Hash{amountWord(m.AmountIn), amountWord(m.MinOut), evm.UintWord(uint64(m.Deadline)), hash}
	params := "uint256,uint256,uint256,bytes32)"
	if m.Kind == evm.Bought || m.Kind == evm.Sold {
		words, params = append([]base.Hash{evm.AddressWord(m.Token)}, words...), "address,"+params
	}
	// The Desk's functions are named as a record's sides are.
	return evm.NewCall(base.Address{}, m.Kind.Side()+"("+params, words...).Data
}

func checkpointCalldata(hash base.Hash, deadline base.Time) []byte {
	return evm.NewCall(base.Address{}, "checkpoint(bytes32,uint256)", hash, evm.UintWord(uint64(deadline.Unix()))).Data
}

func amountWord(amount *big.Int) (word base.Hash) {
	amount.FillBytes(word[:])
	return word
}

// views makes calls to a Desk that each give one word.
func (s *Sender) views(ctx context.Context, desk base.Address, block evm.Header, calls ...evm.Call) ([]evm.Reply, error) {
	replies, err := s.RPC.Calls(ctx, evm.At(block.Number), calls...)
	if err != nil {
		return nil, err
	}
	for _, reply := range replies {
		if !reply.Has(1) {
			return nil, fmt.Errorf("there is no Desk at %s as of block %d of %s", desk, block.Number, s.RPC.Name())
		}
	}
	return replies, nil
}

func (s *Sender) readLatest(ctx context.Context, desk base.Address) (State, error) {
	block, err := s.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return State{}, err
	}
	return s.readState(ctx, desk, block)
}

func (s *Sender) readState(ctx context.Context, desk base.Address, block evm.Header) (State, error) {
	replies, err := s.views(ctx, desk, block, evm.NewCall(desk, "seq()"), evm.NewCall(desk, "head()"), evm.NewCall(desk, "owner()"))
	if err != nil {
		return State{}, err
	}
	return State{Block: block, Seq: replies[0].Uint(0).Uint64(), Head: replies[1].Word(0), Owner: replies[2].Address(0)}, nil
}

// readTurn reads the signer's nonce and the Desk's head as of one block. The
// head stands for seq too, which is hashed into it.
func (s *Sender) readTurn(ctx context.Context, a *action, block evm.Header) (nonce uint64, head base.Hash, err error) {
	nonce, err = s.RPC.Do(ctx, evm.Request{Method: "eth_getTransactionCount", Params: []any{a.signer, evm.At(block.Number)}}).Number()
	if err != nil {
		return 0, head, err
	}
	replies, err := s.views(ctx, a.desk, block, evm.NewCall(a.desk, "head()"))
	if err != nil {
		return 0, head, err
	}
	return nonce, replies[0].Word(0), nil
}

// simulate tries the action at a block, and gives its gas or the Desk's reason for refusing it.
func (s *Sender) simulate(ctx context.Context, a *action, block uint64) (gas uint64, refusal string, err error) {
	call := canon.Object("from", a.signer, "to", a.desk, "data", base.Hex(a.calldata))
	result := s.RPC.Do(ctx, evm.Request{Method: "eth_estimateGas", Params: []any{call, evm.At(block)}})
	const invalidParams = -32602
	if refusal := evm.Refusal(result.Err); refusal != nil && refusal.Code == invalidParams {
		// Some nodes estimate only at their newest block.
		result = s.RPC.Do(ctx, evm.Request{Method: "eth_estimateGas", Params: []any{call}})
	}
	if result.Err != nil {
		if reply, err := result.Reply(); err == nil && !reply.OK {
			return 0, contracts.Reason(reply.Data), nil
		}
	}
	gas, err = result.Number()
	return gas, "", err
}
