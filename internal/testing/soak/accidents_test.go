//go:build unix

package soak

import (
	"bytes"
	"context"
	"math/big"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// accidents are what an owner does, or suffers, with ordinary commands.
var accidents = []fault{
	{"second machine", (*world).secondMachine},
	{"lost database", (*world).loseDatabase},
	{"damaged row", (*world).damageRow},
	{"low gas", (*world).runLowOnGas},
}

// secondMachine restores a backup elsewhere. That copy writes records of its own,
// the first machine then acts, and nothing that the owner tries may make the copy send.
func (w *world) secondMachine() {
	t, ctx := w.t, w.t.Context()
	file := filepath.Join(t.TempDir(), "backup.zip")
	_, err := backup.Save(ctx, w.pool, file)
	must(t, err)
	pool, err := pgxpool.New(ctx, pgtest.Empty(t))
	must(t, err)
	defer pool.Close()
	_, err = backup.Restore(ctx, pool, file)
	must(t, err)
	settings, err := agent.Configure(w.Config, w.Operator)
	must(t, err)
	settings.Now = func() base.Time { return base.Time(w.Chain.Now().UnixMilli()) }
	settings.Sleep = func(_ context.Context, d time.Duration) error { w.Chain.Advance(d); return nil }
	second, err := agent.New(ctx, pool, settings)
	must(t, err)

	desk := []base.Address{w.Rebalance, w.Thesis}[w.dice.IntN(2)]
	shared, err := ledger.New(pool).Last(ctx, desk)
	must(t, err)
	// While the sequencer drops all that it sends, the copy's history forks without a trace on the chain.
	w.Chain.SetIntake(devnet.Drop)
	_, _ = second.Once(ctx, desk)
	w.Chain.SetIntake(devnet.MineAtOnce)
	w.look()
	if sealed, err := ledger.New(w.pool).SealedThrough(ctx, desk); err != nil || sealed <= shared.Seq {
		return
	}

	w.struck.Store(true)
	defer w.noTransaction("the second machine")()
	for range 2 {
		w.Chain.Advance(time.Second)
		if report, err := second.Once(ctx, desk); err != nil || report.Stopped == "" {
			t.Errorf("the second machine's look gave %+v, %v", report, err)
		}
		if _, _, err := (agent.Owner{DB: pool, Desk: desk}).Resume(ctx); err == nil {
			t.Error("the second machine was resumed")
		}
		w.mustNotSeal(pool, desk)
	}
}

// noTransaction gives a function that fails the test if the operator has sent anything meanwhile.
func (w *world) noTransaction(who string) func() {
	nonce := func() uint64 {
		n, err := w.direct().Do(w.t.Context(), evm.Request{Method: "eth_getTransactionCount", Params: []any{devnet.AddressOf(w.Operator), evm.Latest}}).Number()
		must(w.t, err)
		return n
	}
	before := nonce()
	return func() {
		if sent := nonce() - before; sent > 0 {
			w.t.Errorf("at %s, %s sent %d transactions", w.slot, who, sent)
		}
	}
}

// direct is the chain with no proxy in between.
func (w *world) direct() *evm.Client { return transport.RPC(w.Chain.URL) }

func (w *world) mustNotSeal(pool *pgxpool.Pool, desk base.Address) {
	sealer, err := seal.New(w.t.Context(), pool, w.direct(), desk, w.Operator, nil)
	if err == nil {
		_, err = sealer.Seal(w.t.Context())
	}
	if err == nil {
		w.t.Errorf("at %s, desk %s was sealed", w.slot, desk)
	}
}

// loseDatabase starts the agent and the exporter on an empty database. The owner
// then restores the published files, over an older backup or over nothing.
func (w *world) loseDatabase() {
	t, ctx := w.t, w.t.Context()
	// Both first see the chain, as they do each slot. A seal that was dropped unseen, and then restored, is the owner's to repair.
	w.look()
	w.settleCalls()
	w.call()
	w.exporter.stop()
	if failure, _ := w.export(order{}); failure != "" || count(t, w.pool, `actions WHERE status = 'pending'`) > 0 {
		return
	}
	w.struck.Store(true)
	var sealed []config.Desk
	for _, desk := range w.Config.Desks {
		if through, _ := ledger.New(w.pool).SealedThrough(ctx, desk.Address); through > 0 {
			sealed = append(sealed, desk)
		}
	}

	w.emptyDatabase()
	check := w.noTransaction("an agent with an empty database")
	for _, desk := range sealed {
		w.agent.do(order{Slot: w.slot, Desks: []base.Address{desk.Address}})
	}
	check()
	if n := count(t, w.pool, `records`); n > 0 {
		t.Errorf("an agent with an empty database wrote %d records", n)
	}
	if failure, _ := w.export(order{}); failure == "" {
		t.Error("an empty database was exported over the site")
	}

	w.emptyDatabase()
	if w.dice.IntN(3) > 0 {
		_, err := backup.Restore(ctx, w.pool, w.backup)
		must(t, err)
	}
	must(t, ledger.New(w.pool).Migrate(ctx))
	folders, err := backup.Folders(ctx, transport.Native{}, w.site)
	must(t, err)
	for _, folder := range folders {
		_, err := backup.Rebuild(ctx, w.pool, folder)
		must(t, err)
	}
	if w.dice.IntN(2) == 0 {
		w.rpc.Set(devnettest.Faults{LogBlocks: 10})
	}
	w.nextSlot()
	w.lookWell()
	w.agent.stop()
}

func (w *world) emptyDatabase() {
	w.agent.stop()
	w.exporter.stop()
	w.caller.stop()
	w.sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`)
	w.pool.Reset()
}

// damageRow changes a byte of a desk's newest record for one slot, as a bad disk would.
func (w *world) damageRow() {
	desk := w.Config.Desks[w.dice.IntN(len(w.Config.Desks))].Address
	rec, err := ledger.New(w.pool).Last(w.t.Context(), desk)
	must(w.t, err)
	store := func(body []byte) {
		w.sql(`ALTER TABLE records DISABLE TRIGGER only_grows`)
		_, err := w.pool.Exec(w.t.Context(), `UPDATE records SET body = $3 WHERE desk = $1 AND seq = $2`, desk[:], rec.Seq, body)
		must(w.t, err)
		w.sql(`ALTER TABLE records ENABLE ALWAYS TRIGGER only_grows`)
	}
	// It is still a valid record, with another fingerprint.
	store(bytes.Replace(rec.Bytes, []byte(`"scheduledFor":"2`), []byte(`"scheduledFor":"3`), 1))
	w.struck.Store(true)
	w.look()
	w.mustNotSeal(w.pool, desk)
	w.export(order{})
	w.neverFailed()
	store(rec.Bytes)
}

// runLowOnGas leaves the operator anything from no gas to enough for a few trades.
func (w *world) runLowOnGas() {
	t, ctx, operator := w.t, w.t.Context(), devnet.AddressOf(w.Operator)
	block, err := w.direct().Header(ctx, evm.Latest)
	must(t, err)
	balance, err := w.direct().Do(ctx, evm.Request{Method: "eth_getBalance", Params: []any{operator, evm.Latest}}).Amount()
	must(t, err)
	spare := new(big.Int).Sub(balance, transact.Required(transact.SealGas+w.dice.Uint64N(transact.TradeGas*3/2), block.BaseFee))
	account := transact.Account{RPC: w.direct(), ChainID: w.Chain.ID, Key: w.Operator}
	tx, err := account.Sign(ctx, transact.Message{To: devnet.AddressOf(w.Owner), Value: spare}, 0)
	must(t, err)
	_, err = account.Deliver(ctx, tx)
	must(t, err)

	var before int64
	must(t, w.pool.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM actions`).Scan(&before))
	w.look()
	if dead := count(t, w.pool, `actions WHERE id > $1 AND reason LIKE '%insufficient funds%'`, before); dead > 0 {
		t.Errorf("at %s, %d actions were planned that the key could not pay for", w.slot, dead)
	}
	w.struck.Store(count(t, w.pool, `stops WHERE reason LIKE '%ETH for gas%'`) > 0)
	w.Chain.SendETH(operator, spare)
}
