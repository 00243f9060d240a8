package transact

import (
	"context"
	"crypto/rand"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// gasPriceOracle is where every OP Stack chain, such as Base, has the contract that quotes its L1 fee.
var gasPriceOracle = base.Address{0: 0x42, 19: 0x0f}

// The bytes of a transaction beside its data, and those of a checkpoint's data.
const (
	envelopeSize = 120
	SealSize     = 68
)

// L1Fee is what to hold, beside gas, for a transaction with so many bytes of data, on a chain that
// charges apart for posting them to Ethereum. It is twice the quote, which moves with every block there.
// It is zero on other chains. The built-in ones count that cost as gas, and are not asked.
func L1Fee(ctx context.Context, rpc *evm.Client, chainID uint64, dataSize int) (*big.Int, error) {
	if evm.BuiltInChain(chainID) != nil {
		return new(big.Int), nil
	}
	// The fee follows the compressed size, so random bytes cost the most.
	size := envelopeSize + dataSize
	padded := make([]byte, (size+31)/32*32)
	_, _ = rand.Read(padded[:size])
	call := evm.NewCall(gasPriceOracle, "getL1Fee(bytes)", evm.UintWord(32), evm.UintWord(uint64(size)))
	call.Data = append(call.Data, padded...)
	replies, err := rpc.Calls(ctx, evm.Latest, call)
	if err != nil {
		return nil, err
	}
	return new(big.Int).Lsh(replies[0].Uint(0), 1), nil
}
