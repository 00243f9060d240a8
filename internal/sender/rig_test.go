package sender

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/sender/env"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

const sendRaw = "eth_sendRawTransaction"

var noLease lease.Lease

// A rig is one funded Desk on a real chain, with a real database.
type rig struct {
	*testing.T
	*Sender
	ctx             context.Context
	chain           *devnet.Chain
	proxy           *devnettest.Proxy
	pool            *pgxpool.Pool
	owner, operator *ecdsa.PrivateKey
	desk            base.Address
	skew            time.Duration // of the agent's clock
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, ctx: t.Context(), owner: devnet.Key("owner"), operator: devnet.Key("operator"), pool: pgtest.New(t).Pool}
	r.chain = devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	r.proxy = devnettest.NewProxy(t, r.chain, devnettest.Faults{})
	r.desk = r.deploy()
	r.Sender = r.process(r.operator)
	return r
}

func (r *rig) deploy() base.Address {
	desk := r.chain.DeployDesk(r.chain.Setup(devnet.AddressOf(r.owner), devnet.AddressOf(r.operator), devnet.Dollars(100), devnet.Dollars(5000)))
	r.chain.Mint(r.chain.USDG, desk, devnet.Dollars(10_000))
	return desk
}

// hurried is a transport that does not wait between tries.
type hurried struct{ transport.Native }

func (hurried) Wait(ctx context.Context, _ base.Time) error { return ctx.Err() }

// process is a sender that shares nothing with the others but the database and the chain.
func (r *rig) process(key *ecdsa.PrivateKey) *Sender {
	return New(Config{
		Pool: r.pool, RPC: evm.NewClient(hurried{}, r.proxy.URL), ChainID: r.chain.ID, Key: key,
		Now: func() base.Time { return base.Time(r.chain.Now().Add(r.skew).UnixMilli()) },
		Sleep: func(ctx context.Context, d time.Duration) error {
			if ctx.Err() == nil {
				r.chain.Advance(d)
			}
			return ctx.Err()
		},
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// decision is a record, with a buy of so many dollars unless that is 0.
func (r *rig) decision(desk base.Address, now base.Time, dollars int64) Decision {
	asset := r.chain.Assets[0]
	body := canon.Object("schemaVersion", 2, "kind", "decision", "chainId", r.chain.ID, "desk", desk, "decidedAt", now,
		"wake", canon.Object("scheduledFor", now, "trigger", "test"), "mode", "on_its_own", "mandate", nil, "valuation", nil,
		"need", nil, "candidate", nil, "deferral", nil, "blockers", []string{}, "evidence", []string{}, "serv", nil, "gate", nil,
		"override", nil, "outcome", "NOTHING_TO_DO", "ask", nil, "preview", nil)
	if dollars == 0 {
		return Decision{Entry: ledger.Entry{Record: body.Bytes()}}
	}
	move := &Move{Kind: evm.Bought, Token: asset.Token, AmountIn: devnet.Dollars(dollars), MinOut: big.NewInt(1e9), Deadline: (now + env.Lifetime).Unix()}
	amount := fmt.Sprint(dollars)
	body = body.With("outcome", "ACTED").
		With("candidate", canon.Object("id", "c", "side", "buy", "token", asset.Token, "symbol", asset.Symbol, "amountIn", amount, "amountInUnit", "USDG", "why", "")).
		With("preview", canon.Object("amountIn", amount, "expectedOut", "1", "minOut", "0.000000001", "slippageBps", 50, "deadline", move.Deadline))
	return Decision{Entry: ledger.Entry{Record: body.Bytes()}, Move: move}
}

func (r *rig) buyWith(ctx context.Context, s *Sender, desk base.Address, dollars int64) (Done, error) {
	return s.Act(ctx, noLease, desk, func(now base.Time) (Decision, error) { return r.decision(desk, now, dollars), nil })
}

// buy makes a trade that must end as told.
func (r *rig) buy(dollars int64, want Status) Done {
	r.Helper()
	done, err := r.buyWith(r.ctx, r.Sender, r.desk, dollars)
	if err != nil || done.Status != want {
		r.Fatalf("the buy gave %+v, %v; want %s", done, err, want)
	}
	return done
}

// idle appends a record with no move.
func (r *rig) idle() Done {
	r.Helper()
	done, err := r.Append(r.ctx, noLease, r.desk, r.decision(r.desk, r.Now(), 0))
	r.must(err)
	return done
}

// abandon starts a buy in another process, which ends for good at its first call of an RPC method.
func (r *rig) abandon(method string) {
	r.Helper()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.proxy.Set(devnettest.Faults{Before: func(call devnettest.Call) devnettest.Fault {
		if call.Method != method {
			return devnettest.Pass
		}
		cancel()
		return devnettest.Disconnect
	}})
	if _, err := r.buyWith(ctx, r.process(r.operator), r.desk, 10); !errors.Is(err, context.Canceled) {
		r.Fatalf("the abandoned buy gave %v", err)
	}
	r.proxy.Set(devnettest.Faults{})
}

func (r *rig) send(key *ecdsa.PrivateKey, function string, args ...any) {
	r.Helper()
	_, err := r.chain.Send(key, r.desk, contracts.Pack(function, args...))
	r.must(err)
}

// buyAs trades outside the journal.
func (r *rig) buyAs(key *ecdsa.PrivateKey, hash base.Hash) {
	r.Helper()
	move := Move{Kind: evm.Bought, Token: r.chain.Assets[0].Token, AmountIn: devnet.Dollars(7), MinOut: big.NewInt(1), Deadline: r.chain.Now().Unix() + 60}
	_, err := r.chain.Send(key, r.desk, desk.At(r.desk).Move(move, hash).Data)
	r.must(err)
}

// stop cross-checks, which must work, and gives the reason to stop.
func (r *rig) stop() string {
	r.Helper()
	_, synced, err := r.Refresh(r.ctx, r.desk)
	r.must(err)
	return synced.Stop
}

func (r *rig) wantStop(text string) {
	r.Helper()
	if stop := r.stop(); !strings.Contains(stop, text) || text == "" && stop != "" {
		r.Fatalf("the reason to stop is %q, want %q", stop, text)
	}
}

func (r *rig) wantNotNow() {
	r.Helper()
	if _, synced, err := r.Refresh(r.ctx, r.desk); !errors.Is(err, ErrNotNow) {
		r.Fatalf("the cross-check gave %+v, %v; want ErrNotNow", synced, err)
	}
}

// wantChain holds the chain's own events against their kinds, the ledger's seals and every record's quote.
func (r *rig) wantChain(kinds ...evm.EventKind) []evm.Event {
	r.Helper()
	events, err := transport.RPC(r.chain.URL).Events(r.ctx, r.desk, 0, r.chain.Height())
	r.must(err)
	seals, err := r.Ledger.Seals(r.ctx, r.desk, 1, 1000)
	r.must(err)
	if len(events) != len(kinds) || len(seals) != len(kinds) {
		r.Fatalf("%d events and %d seals, want %v", len(events), len(seals), kinds)
	}
	heads := []base.Hash{{}}
	for i, e := range events {
		heads = append(heads, evm.NextHead(heads[i], e.Seq, e.DecisionHash))
		if s := seals[i]; e.Kind != kinds[i] || s.Kind != e.Kind || s.Head != heads[i+1] || s.TxHash != e.TxHash || s.BlockNumber != e.BlockNumber {
			r.Fatalf("action %d is %+v, want a %s; its seal is %+v", i+1, e, kinds[i], s)
		}
	}
	for seq := int64(1); ; seq++ {
		rec, err := r.Ledger.Record(r.ctx, r.desk, seq)
		if errors.Is(err, ledger.ErrNotFound) {
			return events
		}
		r.must(err)
		if int(rec.SeqBefore) >= len(heads) || heads[rec.SeqBefore] != rec.HeadBefore {
			r.Fatalf("record %d quotes a head that the chain does not have", seq)
		}
	}
}

func (r *rig) result(seq int64, want Status) canon.Value {
	r.Helper()
	body, err := r.Ledger.Result(r.ctx, r.desk, seq)
	r.must(err)
	result, err := canon.Parse(body)
	r.must(err)
	if result.Get("status").Str() != string(want) {
		r.Fatalf("record %d has the result %s, want %s", seq, body, want)
	}
	return result
}

func (r *rig) count(query string, args ...any) (n int) {
	r.Helper()
	r.must(r.pool.QueryRow(r.ctx, "SELECT count(*) FROM "+query, args...).Scan(&n))
	return n
}

// attempts are all that were signed, in order.
func (r *rig) attempts() []*types.Transaction {
	r.Helper()
	var signed [][]byte
	r.must(r.pool.QueryRow(r.ctx, `SELECT ARRAY(SELECT raw FROM attempts ORDER BY action_id, n)`).Scan(&signed))
	attempts := make([]*types.Transaction, len(signed))
	for i, raw := range signed {
		attempts[i] = new(types.Transaction)
		r.must(attempts[i].UnmarshalBinary(raw))
	}
	return attempts
}

// methods are those called since it was last asked.
func (r *rig) methods() (methods []string) {
	calls, _ := r.proxy.Take()
	for _, call := range calls {
		methods = append(methods, call.Method)
	}
	return methods
}

// on is a hook that acts on one method.
func on(method string, act func(devnettest.Call) devnettest.Fault) func(devnettest.Call) devnettest.Fault {
	return func(call devnettest.Call) devnettest.Fault {
		if call.Method != method {
			return devnettest.Pass
		}
		return act(call)
	}
}
