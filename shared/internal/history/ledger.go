package history

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"sort"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Transfer moves some of a token into the desk or out of it.
type Transfer struct {
	Position
	TxHash base.Hash
	Party  base.Address // the other side
	Amount *big.Int     // negative if it left the desk; never zero
	// Balance is what the desk held afterwards.
	Balance *big.Int
}

// A Ledger is every transfer of one token to or from the desk. They rebuild the
// desk's balance at the block Through.
type Ledger struct {
	Transfers []Transfer
	Through   evm.Header
}

// BalanceAt is the desk's balance at the end of a block, up to Through.
func (l *Ledger) BalanceAt(block uint64) *big.Int {
	n := sort.Search(len(l.Transfers), func(i int) bool { return l.Transfers[i].Block > block })
	if n == 0 {
		return new(big.Int)
	}
	return l.Transfers[n-1].Balance
}

var transferTopic = base.Keccak([]byte("Transfer(address,address,uint256)"))

// BalanceCall asks what the desk holds of a token.
func (r *Reader) BalanceCall(token base.Address) evm.Call {
	return evm.NewCall(token, "balanceOf(address)", evm.AddressWord(r.Desk))
}

// ReadLedger reads a token's transfers, and requires that they rebuild balance, the reply to [Reader.BalanceCall]
// at a block. It searches from the desk's creation, since wide searches time out, and earlier only if that does
// not add up. It tells progress how many blocks it has searched, of twice the block's number.
func (r *Reader) ReadLedger(
	ctx context.Context, token base.Address, at evm.Header, balance evm.Reply, progress func(blocks uint64),
) (*Ledger, error) {
	if !balance.Has(1) {
		return nil, errors.New("the token " + token.String() + " does not say what the desk holds of it")
	}
	transfers, err := r.readTransfers(ctx, token, r.Created, at.Number, progress)
	if err == nil && r.Created > 0 && !rebuilds(transfers, balance.Uint(0)) {
		var earlier []Transfer
		earlier, err = r.readTransfers(ctx, token, 0, r.Created-1, func(uint64) {})
		transfers = append(earlier, transfers...)
	}
	if err != nil {
		return nil, err
	}
	progress(2 * at.Number)
	if !rebuilds(transfers, balance.Uint(0)) {
		return nil, r.Doubt(token, errors.New("the Transfer logs of the token "+token.String()+
			" do not add up to the desk's balance at block "+utoa(at.Number)+". The RPC may have left one out"))
	}
	ledger := &Ledger{Transfers: transfers, Through: at}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ledgers[token] = ledger
	return ledger, nil
}

// readTransfers gives what came and what left between two blocks, in the chain's order.
func (r *Reader) readTransfers(
	ctx context.Context, token base.Address, from, to uint64, progress func(blocks uint64),
) ([]Transfer, error) {
	desk := evm.AddressWord(r.Desk)
	filter := evm.Filter{Address: token, Topics: []base.Hash{transferTopic, {}, desk}, From: from, To: to}
	received, err := Scan(ctx, r, filter, r.parseTransfer, progress)
	if err != nil || from == 0 && len(received) == 0 {
		return nil, err
	}
	if from == 0 {
		filter.From = received[0].Block // nothing can leave before something has come
	}
	filter.Topics = []base.Hash{transferTopic, desk}
	sent, err := Scan(ctx, r, filter, r.parseTransfer, func(block uint64) { progress(to + block) })
	transfers := slices.Concat(received, sent)
	slices.SortFunc(transfers, func(a, b Transfer) int { return a.Compare(b.Position) })
	return transfers, err
}

// rebuilds gives each transfer its Balance, and reports whether they end at a balance without ever falling below zero.
func rebuilds(transfers []Transfer, balance *big.Int) bool {
	held := new(big.Int)
	for i := 0; i < len(transfers) && held.Sign() >= 0; i++ {
		held = new(big.Int).Add(held, transfers[i].Amount)
		transfers[i].Balance = held
	}
	return held.Cmp(balance) == 0
}

// Doubt notes that a contract's logs are no evidence, and gives the reason back.
func (r *Reader) Doubt(token base.Address, reason error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doubts[token] = reason
	return reason
}

// LeftOut gives a doubt noted so far that casts doubt on all of the RPCs' logs, or nil.
// A token that the owner chose on a known chain may be at fault itself.
func (r *Reader) LeftOut() (reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var first base.Address
	for at, doubt := range r.doubts {
		known := r.RPCs.Known
		sound := known == nil || at == r.Desk || at == known.USDG || at == known.Vault || known.Asset(at) != nil
		if sound && (reason == nil || string(at[:]) < string(first[:])) {
			first, reason = at, doubt
		}
	}
	return reason
}

// parseTransfer passes over what moves nothing, which anyone can make a token log.
func (r *Reader) parseTransfer(log evm.Log) (Transfer, bool) {
	if len(log.Topics) != 3 || len(log.Data) != 32 {
		return Transfer{}, false
	}
	from, to := base.Address(log.Topics[1][12:]), base.Address(log.Topics[2][12:])
	t := Transfer{Position: PositionOf(log), TxHash: log.TxHash, Party: from, Amount: new(big.Int).SetBytes(log.Data)}
	if from == r.Desk {
		t.Party = to
		t.Amount.Neg(t.Amount)
	}
	return t, from != to && t.Amount.Sign() != 0
}

// Ledger gives a token's ledger, and reads it up to the newest block unless it has been read.
func (r *Reader) Ledger(ctx context.Context, token base.Address) (*Ledger, error) {
	r.mu.Lock()
	ledger, doubt := r.ledgers[token], r.doubts[token]
	r.mu.Unlock()
	if doubt != nil {
		return nil, doubt
	} else if ledger != nil {
		return ledger, nil
	}
	at, err := r.Pin(ctx)
	if err != nil {
		return nil, err
	}
	replies, err := r.Calls(ctx, evm.At(at.Number), r.BalanceCall(token))
	if err != nil {
		return nil, err
	}
	return r.ReadLedger(ctx, token, at, replies[0], func(uint64) {})
}
