package transact

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	firstPoll = 250 * time.Millisecond
	slowPoll  = 8 * time.Second
	// How long to wait for a transaction to be mined.
	longestWait = 3 * time.Minute
	// "Nonce too low" with no receipt may come from a replica that lags, so a refusal is believed only after so many.
	refusalsToBelieve = 5
	// An RPC may refuse to estimate for an account that cannot pay. This limit is then used to say what it lacks.
	unestimatedGas = 3_000_000
	// The least that any transaction uses.
	transferGas = 21_000
)

// An Account sends transactions one after another while a person waits. Unlike
// the agent's queue, it needs no database and does not outlive its process.
type Account struct {
	RPC     *evm.Client
	ChainID uint64
	Key     *ecdsa.PrivateKey

	nextNonce uint64 // a replica that lags would give one that is used
}

// A Quote is what the chain shows of an account that is about to send.
type Quote struct {
	From    base.Address
	Nonce   uint64 // the next one
	Balance *big.Int
	Fee     Fee
	L1Fee   *big.Int
}

// ReadQuote reads what it takes to price a transaction with so many bytes of data.
func ReadQuote(ctx context.Context, rpc *evm.Client, chainID uint64, from base.Address, dataSize int) (Quote, error) {
	results, err := rpc.Batch(ctx,
		evm.Request{Method: "eth_getTransactionCount", Params: []any{from, "pending"}},
		evm.Request{Method: "eth_getBalance", Params: []any{from, evm.Latest}},
		evm.HeaderRequest(evm.Latest),
	)
	if err != nil {
		return Quote{}, err
	}
	nonce, errNonce := results[0].Number()
	balance, errBalance := results[1].Amount()
	header, errHeader := results[2].Header()
	if err := cmp.Or(errNonce, errBalance, errHeader); err != nil {
		return Quote{}, err
	}
	q := Quote{From: from, Nonce: nonce, Balance: balance}
	if q.Fee, err = ReadFee(ctx, rpc, header.BaseFee); err != nil {
		return Quote{}, err
	}
	q.L1Fee, err = L1Fee(ctx, rpc, chainID, dataSize)
	return q, err
}

// Required is the balance that a node demands for a gas limit, beside any value that is sent.
func (q Quote) Required(gasLimit uint64) *big.Int {
	return new(big.Int).Add(q.Fee.Required(gasLimit), q.L1Fee)
}

func (a *Account) quote(ctx context.Context, m Message) (Quote, error) {
	return ReadQuote(ctx, a.RPC, a.ChainID, keys.AddressOf(a.Key), len(m.Data))
}

// Sign prices and signs a message from the account, with margin added to its gas
// limit. Its error may be a [Revert] or [ErrLowGas].
func (a *Account) Sign(ctx context.Context, m Message, margin uint64) (*types.Transaction, error) {
	q, err := a.quote(ctx, m)
	if err != nil {
		return nil, err
	}
	m.From = q.From
	gas, err := Estimate(ctx, a.RPC, m, evm.Latest)
	if _, reverted := errors.AsType[Revert](err); reverted || err != nil && q.Balance.Cmp(m.value()) > 0 {
		return nil, err
	} else if err != nil {
		gas = unestimatedGas
	}
	limit := GasLimit(gas) + margin
	if err := CheckBalance(m.From, a.ChainID, q.Balance, new(big.Int).Add(q.Required(limit), m.value())); err != nil {
		return nil, err
	}
	return Sign(a.Key, a.ChainID, m, max(q.Nonce, a.nextNonce), limit, q.Fee)
}

// ErrNothingLeft is for an account whose ETH would not pay for its own transfer.
var ErrNothingLeft = errors.New("too little to pay for a transfer")

// SignAll signs the transfer of all the account's ETH, but for what a node demands for
// its fees. Its error may be a [Revert] or [ErrNothingLeft].
func (a *Account) SignAll(ctx context.Context, to base.Address) (*types.Transaction, error) {
	m := Message{To: to, Value: big.NewInt(1)} // with no value, a contract that takes no ETH might not object
	q, err := a.quote(ctx, m)
	if err != nil {
		return nil, err
	}
	m.From = q.From
	nothingLeft := fmt.Errorf("%s has %s on chain %d, which is %w", q.From, ExactETH(q.Balance), a.ChainID, ErrNothingLeft)
	if q.Balance.Cmp(q.Required(transferGas)) <= 0 {
		return nil, nothingLeft
	}
	gas, err := Estimate(ctx, a.RPC, m, evm.Latest)
	if err != nil {
		return nil, err
	}
	m.Value = new(big.Int).Sub(q.Balance, q.Required(GasLimit(gas)))
	if m.Value.Sign() <= 0 {
		return nil, nothingLeft
	}
	return Sign(a.Key, a.ChainID, m, max(q.Nonce, a.nextNonce), GasLimit(gas), q.Fee)
}

// Deliver broadcasts the same bytes until they are mined, because a sequencer may
// drop them without a trace, and a lost answer does not mean a lost transaction.
// It then waits a little for the RPC to show that block, since its replicas lag each other.
func (a *Account) Deliver(ctx context.Context, tx *types.Transaction) (evm.Receipt, error) {
	hash := base.Hash(tx.Hash())
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for wait, refusals := firstPoll, 0; ; wait = min(2*wait, slowPoll) {
		refused := Broadcast(ctx, a.RPC, tx)
		receipt, err := a.RPC.Receipt(ctx, hash)
		if err == nil {
			a.nextNonce = tx.Nonce() + 1
			a.awaitBlock(ctx, receipt.BlockNumber)
			return receipt, nil
		}
		if evm.Refusal(refused) != nil && errors.Is(err, evm.ErrNotFound) {
			if refusals++; refusals >= refusalsToBelieve {
				return receipt, fmt.Errorf("transaction %s was not accepted: %w. Check `sealbook desk status` before you repeat it", hash, refused)
			}
		}
		if Sleep(ctx, wait) != nil {
			return receipt, fmt.Errorf("transaction %s was sent but not seen mined, and may yet be: look it up before you repeat it", hash)
		}
	}
}

// awaitBlock gives no error: if the RPC fails here, the caller's next call says so.
func (a *Account) awaitBlock(ctx context.Context, block uint64) {
	for wait := firstPoll; wait <= slowPoll; wait *= 2 {
		if header, err := a.RPC.Header(ctx, evm.Latest); err != nil || header.Number >= block || Sleep(ctx, wait) != nil {
			return
		}
	}
}
