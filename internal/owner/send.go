package owner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/plain"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A refusal is a revert: the chain's own no, as against a failure to reach it.
type refusal string

// meanings put the Desk's errors in the owner's terms.
var meanings = map[string]string{
	"":              "the chain refuses it and gives no reason",
	"BadRoles":      "the owner and the operator must be two different addresses",
	"BadWiring":     "the USDG, router, vault and tokens do not belong together; `sealbook doctor` checks them",
	"WrongDecimals": "USDG must have 6 decimals, tokens and vault shares 18, and feeds 8; `sealbook doctor` checks them",
	"NoPool":        "an asset has no Uniswap pool at its fee tier; `sealbook doctor` says which",
	"FeedIsFixed":   "the Desk listed this token with another feed, and a token's feed never changes",
	"ZeroHash":      "the hash is zero",
	"Expired":       "its deadline passed",
	"BelowMinOut":   "the price moved, or it would fetch nothing",
	"PartlyFilled":  "the pool cannot take all of it",
	"STF":           "the token will not move",
}

func (r refusal) Error() string { return cmp.Or(meanings[string(r)], plain.Line(string(r))) }

// date gives a timed step its deadline. The newest block of an idle chain may be old, hence the wall clock.
func (x *Session) date(ctx context.Context, st step, life base.Time) (step, error) {
	if st.timed == nil {
		return st, nil
	}
	header, err := x.RPC.Header(ctx, evm.Latest)
	now := max(header.Time, base.Time(time.Now().UnixMilli()))
	st.data, st.timed = st.timed(big.NewInt((now + life).Unix())), nil
	return st, err
}

// try gives what a step would return, or its refusal.
func (x *Session) try(ctx context.Context, from base.Address, st step) (evm.Reply, error) {
	st, err := x.date(ctx, st, signedLife)
	if err != nil {
		return evm.Reply{}, err
	}
	st.value = nil // or a lack of ETH would pass for a refusal
	result := x.RPC.Do(ctx, evm.Request{Method: "eth_call", Params: []any{st.request(from), evm.Latest}})
	reply, err := replyOf(result)
	if err == nil && !reply.OK {
		err = refused(result)
	}
	return reply, err
}

func refused(result evm.Result) refusal {
	if e := evm.Refusal(result.Err); e != nil {
		return refusal(contracts.Reason(e.Data))
	}
	return ""
}

// send signs a step and waits for it. It gives the hash of whatever it has sent, even with an error.
func (x *Session) send(ctx context.Context, st step) (base.Hash, error) {
	tx, err := x.sign(ctx, st)
	if err != nil {
		return base.Hash{}, err
	}
	// Said first, so that the owner has it however this ends.
	hash := base.Hash(tx.Hash())
	x.say("Sending %s", hash)
	receipt, err := x.deliver(ctx, tx)
	if err != nil {
		return hash, err
	}
	x.nextNonce = tx.Nonce() + 1
	// Whatever is read or tried next must see it. If the RPC fails here, it will fail there too.
	_ = x.catchUp(ctx, receipt.BlockNumber)
	if !receipt.OK {
		return hash, refusal("its transaction reverted")
	}
	return hash, nil
}

// catchUp waits a while for the RPC to reach a block, since its replicas lag each other.
func (x *Session) catchUp(ctx context.Context, block uint64) error {
	for wait := 250 * time.Millisecond; wait < 10*time.Second; wait *= 2 {
		if header, err := x.RPC.Header(ctx, evm.Latest); err != nil || header.Number >= block {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (x *Session) sign(ctx context.Context, st step) (*types.Transaction, error) {
	st, err := x.date(ctx, st, signedLife)
	if err != nil {
		return nil, err
	}
	from, value := keys.AddressOf(x.Key), cmp.Or(st.value, new(big.Int))
	results, err := x.RPC.Batch(ctx,
		evm.Request{Method: "eth_getTransactionCount", Params: []any{from, "pending"}},
		evm.Request{Method: "eth_getBalance", Params: []any{from, evm.Latest}},
		evm.Request{Method: "eth_gasPrice"},
		evm.HeaderRequest(evm.Latest),
		evm.Request{Method: "eth_estimateGas", Params: []any{st.request(from)}},
	)
	if err != nil {
		return nil, err
	}
	nonce, errNonce := results[0].Number()
	balance, errBalance := results[1].Amount()
	price, errPrice := results[2].Amount()
	header, errHeader := results[3].Header()
	if err := cmp.Or(errNonce, errBalance, errPrice, errHeader); err != nil {
		return nil, err
	}
	gas, err := results[4].Number()
	if reply, errReply := replyOf(results[4]); err != nil && errReply == nil && !reply.OK {
		return nil, refused(results[4])
	} else if err != nil && balance.Cmp(value) > 0 {
		return nil, err
	} else if err != nil {
		gas = 3_000_000 // an RPC may not estimate for an account that cannot pay; this is to say what it lacks
	}
	// Only what is used is paid for, so both leave room for a change before it is mined.
	gas += gas / 3
	tip := new(big.Int).Sub(price, new(big.Int).SetUint64(header.BaseFee))
	if tip.Sign() < 0 {
		tip.SetInt64(0)
	}
	feeCap := new(big.Int).Add(tip, new(big.Int).SetUint64(2*header.BaseFee))
	unsigned := &types.DynamicFeeTx{Nonce: max(nonce, x.nextNonce), Gas: gas, GasTipCap: tip, GasFeeCap: feeCap, Value: value, Data: st.data}
	if !st.to.IsZero() {
		unsigned.To = (*common.Address)(&st.to)
	}
	if cost := types.NewTx(unsigned).Cost(); balance.Cmp(cost) < 0 {
		return nil, fmt.Errorf("%s has %s, too little to pay for this: send it at least %s on chain %d",
			from, exactETH(balance), ETH(cost.Sub(cost, balance)), x.ChainID)
	}
	return types.SignNewTx(x.Key, types.LatestSignerForChainID(new(big.Int).SetUint64(x.ChainID)), unsigned)
}

// deliver sends the same bytes until they are mined, since a sequencer may drop
// them without a trace and a lost answer does not mean a lost transaction.
func (x *Session) deliver(ctx context.Context, tx *types.Transaction) (evm.Receipt, error) {
	const (
		patience = 3 * time.Minute
		// "Nonce too low" with no receipt may be a replica that lags, so a refusal is believed only after so many.
		doubts = 4
	)
	raw, err := tx.MarshalBinary()
	if err != nil {
		return evm.Receipt{}, err
	}
	hash := base.Hash(tx.Hash())
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for wait, refusals := 250*time.Millisecond, 0; ; wait = min(2*wait, 8*time.Second) {
		sent := x.RPC.Do(ctx, evm.Request{Method: "eth_sendRawTransaction", Params: []any{base.Hex(raw)}})
		receipt, err := x.RPC.Receipt(ctx, hash)
		if err == nil {
			return receipt, nil
		}
		if no := evm.Refusal(sent.Err); no != nil && !strings.Contains(no.Message, "known") && errors.Is(err, evm.ErrNotFound) {
			if refusals++; refusals > doubts {
				return receipt, fmt.Errorf("transaction %s was not accepted: %w. Check `sealbook desk status` before you repeat it", hash, sent.Err)
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return receipt, fmt.Errorf("transaction %s was sent but not seen mined, and may yet be: look it up before you repeat it", hash)
		}
	}
}
