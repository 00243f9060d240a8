package events

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// Headers only save a site's readers some calls, so they must not hold up a look. An older desk gets its own by degrees.
const (
	headersAtOnce = 8
	headersLimit  = 3 * time.Second
)

// keepHeaders stores the block headers of some trades and vault moves that have none.
func (r *Reader) keepHeaders(ctx context.Context, desk base.Address) error {
	headers, err := r.Ledger.WantedHeaders(ctx, desk, headersAtOnce)
	if err != nil || len(headers) == 0 {
		return err
	}
	requests := make([]evm.Request, len(headers))
	for i, header := range headers {
		requests[i] = evm.HeaderRequest(evm.At(header.BlockNumber))
	}
	asking, cancel := context.WithTimeout(ctx, headersLimit)
	defer cancel()
	answers, err := r.RPC.Batch(asking, requests...)
	if err != nil {
		return err
	}
	for i, answer := range answers {
		if errors.Is(answer.Err, evm.ErrUnreachable) {
			return answer.Err
		}
		headers[i].RLP = encodeHeader(answer)
	}
	return r.Ledger.PutHeaders(ctx, desk, headers...)
}

// encodeHeader gives the bytes that hash to a block's hash, or nil where the chain's headers are not Ethereum's.
func encodeHeader(answer evm.Result) []byte {
	block, err := answer.Header()
	var header types.Header
	if err != nil || json.Unmarshal(answer.Value.Raw(), &header) != nil {
		return nil
	}
	encoded, err := rlp.EncodeToBytes(&header)
	if err != nil || base.Keccak(encoded) != block.Hash {
		return nil
	}
	return encoded
}
