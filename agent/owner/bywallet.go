package owner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/agent/owner/wallet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// A replica that lags may not show a step's effect yet, so its absence is believed only after so many checks.
const checksToBelieve = 5

// UseWallet has a browser's wallet sign, on a page whose URL is given to open.
// The caller ends the page with [wallet.Page.Close].
func (x *Session) UseWallet(open func(url string)) {
	chain := wallet.Chain{ID: x.ChainID, Name: "Chain " + strconv.FormatUint(x.ChainID, 10)}
	// The name of an RPC with a key in its URL is cut short, and is no use to a wallet.
	if name := x.RPC.Name(); !strings.HasSuffix(name, "…") {
		chain.RPC = name
	}
	if known := evm.BuiltInChain(x.ChainID); known != nil {
		chain.Name, chain.Explorer, chain.RPC = known.Name, known.Explorer, cmp.Or(chain.RPC, known.RPC)
	}
	x.Wallet = &wallet.Page{Chain: chain, Open: open}
}

func (p plan) forWallet() wallet.Plan {
	shown := wallet.Plan{Title: p.title, From: p.from, Notes: p.notes}
	for _, st := range p.steps {
		shown.Steps = append(shown.Steps, wallet.Step{Says: st.says, To: st.call.To})
	}
	return shown
}

// isContract reports whether an account is a smart account, which has no key
// and no nonce of its own. One that only delegates under EIP-7702 has both.
func (x *Session) isContract(ctx context.Context, account base.Address) (bool, error) {
	code, err := x.RPC.Do(ctx, evm.CodeRequest(account, evm.Latest)).Bytes()
	return len(code) > 0 && !bytes.HasPrefix(code, types.DelegationPrefix), err
}

// A walletStep implements [wallet.Transaction]. A wallet that speeds a transaction up changes its
// hash and tells nobody, and a smart account's succeeds even if the call inside it fails. So a
// step is done when the chain shows its effect, and has failed when its nonce is used without one.
type walletStep struct {
	*Session
	step
	from base.Address

	before   standing // when the wallet was first given it
	noEffect int      // checks since it should have had one
}

// A standing is the chain at one block, as far as a step bears on it.
type standing struct {
	block, nonce uint64
	received     *big.Int // the ETH of the step's recipient
}

func (w *walletStep) read(ctx context.Context) (standing, error) {
	header, err := w.RPC.Header(ctx, evm.Latest)
	if err != nil {
		return standing{}, err
	}
	at := evm.At(max(header.Number, w.walletBlock))
	results, err := w.RPC.Batch(ctx,
		evm.Request{Method: "eth_getTransactionCount", Params: []any{w.from, at}},
		evm.Request{Method: "eth_getBalance", Params: []any{w.call.To, at}})
	if err != nil {
		return standing{}, err
	}
	nonce, errNonce := results[0].Number()
	received, errBalance := results[1].Amount()
	return standing{max(header.Number, w.walletBlock), nonce, received}, cmp.Or(errNonce, errBalance)
}

func (w *walletStep) Prepare(ctx context.Context, again bool) (canon.Value, error) {
	now, err := w.read(ctx)
	if err != nil {
		return canon.Value{}, err
	}
	if !again {
		w.before = now
	} else if _, done, _ := w.effect(ctx, now); done || now.nonce > w.before.nonce {
		return canon.Value{}, wallet.ErrMayBeSent
	}
	if _, err := w.try(ctx, w.from, w.step); err != nil {
		return canon.Value{}, err
	}
	m, err := w.message(ctx, w.from, w.step, unsignedLife)
	if err != nil {
		return canon.Value{}, err
	}
	tx := w.unsigned(m)
	// A wallet's own estimate leaves a swap no room. If ours fails, as for lack of ETH, the wallet says why.
	if w.gasMargin > 0 {
		if gas, err := transact.Estimate(ctx, w.RPC, m, evm.Latest); err == nil {
			tx = tx.With("gas", quantity(transact.GasLimit(gas)+w.gasMargin))
		}
	}
	return tx, nil
}

// Check takes an RPC that fails for one that shows nothing yet: the next check asks again.
func (w *walletStep) Check(ctx context.Context, reported base.Hash) (base.Hash, bool, error) {
	mined, plain := false, false
	if !reported.IsZero() {
		receipt, err := w.RPC.Receipt(ctx, reported)
		if mined = err == nil; mined && !receipt.OK {
			return reported, false, refusal("its transaction reverted")
		}
		// The plain case needs no logs, which some RPCs refuse.
		if plain = mined && receipt.From == w.from && receipt.To == w.call.To; plain {
			w.walletBlock = max(w.walletBlock, receipt.BlockNumber)
		}
	}
	now, err := w.read(ctx)
	if err != nil {
		return reported, false, nil //nolint:nilerr // see above
	}
	if plain {
		return reported, true, nil
	}
	hash, done, err := w.effect(ctx, now)
	if done {
		w.walletBlock = now.block
		return cmp.Or(hash, reported), true, nil
	}
	if err == nil && (mined || !reported.IsZero() && now.nonce > w.before.nonce) {
		if w.noEffect++; w.noEffect >= checksToBelieve {
			return reported, false, errors.New("the chain does not show it, though the wallet's transaction is over: " +
				"it was cancelled, or it failed. Look at `sealbook desk status` before you repeat it")
		}
	}
	return reported, false, nil
}

// effect looks for the step's log, and gives its transaction. A transfer of ETH has neither.
func (w *walletStep) effect(ctx context.Context, now standing) (base.Hash, bool, error) {
	if w.value != nil {
		// The operator may have spent a little of it already.
		gained := new(big.Int).Sub(now.received, w.before.received)
		return base.Hash{}, gained.Cmp(ofBps(w.value, 5000)) > 0, nil
	}
	filters := []evm.Filter{{Address: w.call.To, Topics: w.emits}}
	if w.call.To.IsZero() {
		filters = nil
		for nonce := w.before.nonce; nonce < now.nonce; nonce++ {
			created := base.Address(crypto.CreateAddress(common.Address(w.from), nonce))
			filters = append(filters, evm.Filter{Address: created, Topics: []base.Hash{desk.OperatorSet.Topic()}})
		}
	}
	for _, f := range filters {
		f.From, f.To = w.before.block+1, now.block
		logs, err := w.RPC.Logs(ctx, f)
		if err != nil {
			return base.Hash{}, false, err
		}
		if len(logs) > 0 {
			return logs[0].TxHash, true, nil
		}
	}
	return base.Hash{}, false, nil
}

// changed is the topics of a change to a Desk, with the address that it is about if there is one.
func changed(kind desk.ChangeKind, subject ...base.Address) []base.Hash {
	topics := []base.Hash{kind.Topic()}
	for _, address := range subject {
		topics = append(topics, evm.AddressWord(address))
	}
	return topics
}

// acted is the topics of a Desk's action. Between the kind and the hash come its number and, for a sale, the token.
func acted(kind evm.EventKind, hash base.Hash) []base.Hash {
	if kind == evm.Sold {
		return []base.Hash{kind.Topic(), {}, {}, hash}
	}
	return []base.Hash{kind.Topic(), {}, hash}
}
