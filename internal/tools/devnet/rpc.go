package devnet

import (
	"context"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/rpc"
)

// serve offers go-ethereum's eth and net methods. Any page may call them, so
// admin and debug, which touch files, are left out.
func (c *Chain) serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("the local chain cannot listen: %w", err)
	}
	c.rpc = rpc.NewServer()
	for _, api := range c.eth.APIs() {
		if api.Namespace == "eth" || api.Namespace == "net" {
			check(c.rpc.RegisterName(api.Namespace, api.Service))
		}
	}
	check(c.rpc.RegisterName("eth", filters.NewFilterAPI(filters.NewFilterSystem(c.eth.APIBackend, filters.Config{}))))
	check(c.rpc.RegisterName("eth", sequencerAPI{c}))
	c.URL = "http://" + listener.Addr().String()
	c.http = &http.Server{Handler: c, ReadHeaderTimeout: time.Minute}
	go func() { _ = c.http.Serve(listener) }() // it ends with Close
	return nil
}

// ServeHTTP answers JSON-RPC for any origin.
func (c *Chain) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Headers", "content-type")
		w.Header().Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	c.rpc.ServeHTTP(w, r)
}

// sequencerAPI replaces the methods that would go to go-ethereum's transaction pool.
type sequencerAPI struct{ chain *Chain }

// SendRawTransaction is eth_sendRawTransaction.
func (s sequencerAPI) SendRawTransaction(raw hexutil.Bytes) (common.Hash, error) {
	tx := new(types.Transaction)
	if err := tx.UnmarshalBinary(raw); err != nil {
		return common.Hash{}, err
	}
	return tx.Hash(), s.chain.accept(tx)
}

// GetTransactionCount is eth_getTransactionCount.
func (s sequencerAPI) GetTransactionCount(ctx context.Context, account common.Address, at rpc.BlockNumberOrHash) (hexutil.Uint64, error) {
	if number, ok := at.Number(); ok && number == rpc.PendingBlockNumber {
		return hexutil.Uint64(s.chain.pendingNonce(account)), nil
	}
	state, _, err := s.chain.eth.APIBackend.StateAndHeaderByNumberOrHash(ctx, at)
	if err != nil {
		return 0, err
	}
	return hexutil.Uint64(state.GetNonce(account)), nil
}

// GasPrice is eth_gasPrice.
func (s sequencerAPI) GasPrice() *hexutil.Big { return (*hexutil.Big)(s.chain.head().BaseFee) }

// MaxPriorityFeePerGas is eth_maxPriorityFeePerGas. A tip buys nothing from a sequencer.
func (sequencerAPI) MaxPriorityFeePerGas() *hexutil.Big { return (*hexutil.Big)(new(big.Int)) }
