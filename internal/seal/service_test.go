package seal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/testing/telegramtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A rig is a desk from `init --own-agent`, whose machine's clock is the chain's plus fast.
type rig struct {
	*testing.T
	chain  *devnet.Chain
	pool   *pgxpool.Pool
	target Target
	out    bytes.Buffer
	fast   time.Duration
	idle   bool // whether the chain makes blocks only for transactions

	mu    sync.Mutex
	heard []string // the events that the webhook got
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err error, words string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.Fatalf("want an error with %q, got %v", words, err)
	}
}

func (r *rig) operator() base.Address { return keys.AddressOf(r.target.Key) }
func (r *rig) now() base.Time         { return base.Time(r.chain.Now().Add(r.fast).UnixMilli()) }
func (r *rig) fund()                  { r.chain.SendETH(r.operator(), big.NewInt(leastFunding)) }

func (r *rig) service() *Service {
	s, err := NewService(r.Context(), r.pool, r.target, 10*time.Minute, &r.out)
	r.ok(err)
	s.sealer.sender.Now = r.now
	s.sealer.sender.Sleep = func(ctx context.Context, pause time.Duration) error {
		if !r.idle {
			r.chain.Advance(pause)
		}
		return ctx.Err()
	}
	return s
}

// round is one turn of Run, a while later.
func (r *rig) round(s *Service, after time.Duration) error {
	r.chain.Advance(after)
	err := s.round(r.Context())
	s.report(r.Context(), err)
	return err
}

func (r *rig) record() {
	entry := ledgertest.Entry(r.target.Desk, "a forecast", false)
	body, _ := canon.Parse(entry.Record)
	entry.Record = body.With("decidedAt", r.now()).Bytes()
	_, err := ledger.New(r.pool).Append(r.Context(), r.chain.ID, r.target.Desk, entry)
	r.ok(err)
}

func (r *rig) wantSealed(through int64) {
	r.Helper()
	if got, err := ledger.New(r.pool).SealedThrough(r.Context(), r.target.Desk); got != through || err != nil {
		r.Fatalf("sealed through %d, want %d: %v", got, through, err)
	}
}

func (r *rig) wantHeard(events ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.heard, events) {
		r.Errorf("the webhook heard %q, want %q", r.heard, events)
	}
}

// The cases share a chain and a database, and each has a key of its own.
func TestAnOperatorThatDeploysItsOwnDesk(t *testing.T) {
	t.Setenv(config.EnvRPC, "")
	t.Setenv(config.EnvTelegram, "")
	chain, pool := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true}), pgtest.New(t).Pool
	for _, c := range []struct {
		name string
		run  func(*rig)
	}{
		{"records wait for the ETH", recordsWaitForTheETH},
		{"a crash while deploying", crashWhileDeploying},
		{"the first nonce is kept", firstNonceIsKept},
		{"a lost database", lostDatabase},
		{"an RPC that is down", rpcThatIsDown},
		{"a wrong clock", wrongClock},
		{"an idle chain", idleChain},
		{"an L1 fee", l1Fee},
		{"an RPC that serves no logs", noLogs},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, key := &rig{T: t, chain: chain, pool: pool}, devnet.Key(c.name)
			hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
				var notice struct{ Event string }
				_ = json.NewDecoder(request.Body).Decode(&notice)
				r.mu.Lock()
				defer r.mu.Unlock()
				r.heard = append(r.heard, notice.Event)
			}))
			defer hook.Close()
			operator := keys.AddressOf(key)
			entry := config.Desk{Name: "main", OwnAgent: true, Address: keys.FirstContract(operator), Deployer: operator, Owner: config.NoOwner}
			cfg := &config.Config{Webhook: hook.URL, Chain: config.Chain{ID: chain.ID, RPC: chain.URL}, Desks: []config.Desk{entry}}
			r.target = Target{Config: cfg, Desk: entry.Address, Key: key, Log: slog.New(slog.DiscardHandler)}
			c.run(r)
		})
	}
}

func recordsWaitForTheETH(r *rig) {
	phone := telegramtest.Start(r)
	r.Setenv(config.EnvTelegram, telegramtest.Token)
	r.target.Config.TelegramAPI = phone.URL
	_, err := r.pool.Exec(r.Context(), `INSERT INTO telegram_bots (bot, owner) VALUES (4663, 77)`)
	r.ok(err)
	s := r.service()
	r.ok(s.Admit(r.Context()))
	r.record()
	r.record()
	for _, after := range []time.Duration{0, 5 * time.Second, 16 * time.Minute} {
		if err := r.round(s, after); !errors.Is(err, transact.ErrLowGas) || s.nextRound(err) != 5*time.Second || s.Refuse() != nil {
			r.Fatal(err)
		}
	}
	if want := fmt.Sprintf("fund: %s with 0.001 ETH on chain 31337\n", r.operator()); r.out.String() != want {
		r.Errorf("it printed %q", &r.out)
	}
	r.wantHeard("low_gas", "seal_overdue")
	phone.Await(r.operator().String())
	metrics := httptest.NewRecorder()
	s.Metrics().ServeHTTP(metrics, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(metrics.Body.String(), fmt.Sprintf("sealbook_operator_gas_eth{operator=%q} 0\n", r.operator())) {
		r.Error(metrics.Body)
	}
	r.wantError(s.Finish(r.Context(), time.Minute), "not sealed, 2 in all")

	r.chain.SendETH(r.operator(), big.NewInt(1e12))
	r.wantError(r.round(s, 0), "too little for gas")
	r.fund()
	r.ok(r.round(s, 0))
	r.wantSealed(2)

	r.record()
	r.ok(r.round(s, time.Second))
	r.wantSealed(2)
	s.SealNow()
	r.ok(r.round(s, time.Second))
	r.wantSealed(3)
}

// The first process dies once its transaction is at the node, which mines it only when the second has sent its own.
func crashWhileDeploying(r *rig) {
	r.record()
	r.fund()
	r.chain.SetIntake(devnet.Hold)
	defer r.chain.SetIntake(devnet.MineAtOnce)
	afterSend := func(then func()) string {
		return devnettest.NewProxy(r, r.chain, devnettest.Faults{After: func(call devnettest.Call) devnettest.Fault {
			if call.Method == "eth_sendRawTransaction" {
				then()
			}
			return devnettest.Pass
		}}).URL
	}
	ctx, crash := context.WithCancel(r.Context())
	defer crash()
	r.target.RPC = afterSend(crash)
	r.wantError(r.service().sealer.Deploy(ctx), "creating the Desk")

	r.target.RPC = afterSend(func() { r.chain.SetIntake(devnet.MineAtOnce) })
	r.ok(r.service().Finish(r.Context(), time.Minute))
	r.wantSealed(1)
}

func firstNonceIsKept(r *rig) {
	r.fund()
	waiting := r.service()
	r.record()

	other := r.chain.DeployDesk(contracts.Setup{Owner: config.NoOwner, Operator: r.operator()})
	_, err := ledger.New(r.pool).Append(r.Context(), r.chain.ID, other, ledgertest.Entry(other, "another desk's", false))
	r.ok(err)
	sealer, err := New(r.Context(), r.pool, transport.RPC(r.chain.URL), other, r.target.Key, nil)
	r.ok(err)
	sealer.sender.Now = r.now
	_, err = sealer.Seal(r.Context())
	r.wantError(err, "first transaction must create")

	r.ok(waiting.Finish(r.Context(), time.Minute))
	_, err = sealer.Seal(r.Context())
	r.ok(err)
}

func lostDatabase(r *rig) {
	r.fund()
	r.record()
	r.ok(r.service().Finish(r.Context(), time.Minute))

	// It is found at once, or when the RPC is back.
	r.pool = pgtest.New(r).Pool
	proxy := devnettest.NewProxy(r, r.chain, devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault { return devnettest.Hang }})
	r.target.RPC = proxy.URL
	s := r.service()
	s.startLimit = 10 * time.Millisecond
	r.ok(s.Admit(r.Context()))
	proxy.Set(devnettest.Faults{})
	r.wantError(r.round(s, 0), "sealbook restore")
	r.wantError(s.Refuse(), "sealbook restore")
	r.wantError(r.service().Admit(r.Context()), "sealbook restore")
	r.wantHeard("stopped")
}

func rpcThatIsDown(r *rig) {
	r.target.RPC = devnettest.NewProxy(r, r.chain, devnettest.Faults{Request: func([]devnettest.Call) devnettest.Fault { return devnettest.Hang }}).URL
	s := r.service()
	s.startLimit = 10 * time.Millisecond
	r.ok(s.Admit(r.Context()))
	r.ok(s.Refuse())
	r.record()
	r.wantError(s.Finish(r.Context(), 10*time.Millisecond), "did not answer in time")
	r.wantHeard("seal_overdue")
}

func wrongClock(r *rig) {
	r.fund()
	s := r.service()
	r.ok(r.round(s, 0))

	r.fast = 3 * time.Hour
	r.wantError(r.service().Admit(r.Context()), "clock is wrong")
	r.record() // as a gateway may, before its next look
	_, err := s.sealer.Seal(r.Context())
	r.wantError(err, "in the future")
	r.wantError(r.round(s, time.Second), "clock is wrong")

	// Once the clock has stepped back, the newest record is not the one that must wait.
	r.fast = 0
	r.record()
	r.wantError(r.round(s, time.Minute), "record 1 is dated")
	r.ok(s.Refuse())
	_, err = s.sealer.sender.Act(r.Context(), lease.Lease{}, r.target.Desk, func(base.Time) (sender.Decision, error) {
		return sender.Decision{Move: &sender.Move{}}, nil
	})
	r.wantError(err, "record 1 is dated")
	r.wantSealed(0)
	r.ok(r.round(s, 2*time.Hour))
	r.wantSealed(2)
	r.wantHeard("stopped", "running")
}

// An old block alone does not stop recording. The block that a transfer then makes shows whether the clock is right.
func idleChain(r *rig) {
	r.fund()
	r.ok(r.service().sealer.Deploy(r.Context()))
	r.idle, r.fast = true, 2*time.Hour
	r.target.RPC = devnettest.NewProxy(r, r.chain, devnettest.Faults{Before: func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_sendRawTransaction" && r.fast > 0 {
			r.chain.Advance(r.fast)
			r.fast = 0
		}
		return devnettest.Pass
	}}).URL
	s := r.service()
	r.ok(s.Admit(r.Context()))
	r.record()
	r.ok(s.Finish(r.Context(), time.Minute))
	r.wantSealed(1)
}

// The RPC quotes a fee of 0.002 ETH, as an OP Stack chain's oracle would.
func l1Fee(r *rig) {
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if !bytes.Contains(body, []byte(`"0x420000000000000000000000000000000000000f"`)) || !bytes.Contains(body, []byte("0x49948e0e")) {
			request.Body = io.NopCloser(bytes.NewReader(body))
			r.chain.ServeHTTP(w, request)
			return
		}
		call, _ := canon.Parse(bytes.Trim(body, "[]"))
		answer := string(canon.Object("jsonrpc", "2.0", "id", call.Get("id"), "result", fmt.Sprintf("0x%064x", int64(2e15))).Bytes())
		if body[0] == '[' {
			answer = "[" + answer + "]"
		}
		io.WriteString(w, answer)
	}))
	defer node.Close()
	r.target.RPC = node.URL
	r.fund()
	r.record()
	s := r.service()
	lowGas, lacks := errors.AsType[*LowGasError](r.round(s, 0))
	if !lacks || lowGas.Funding.Wei.Cmp(big.NewInt(4e15)) < 0 {
		r.Fatalf("0.001 ETH does not cover twice the fee: %v", lowGas)
	}
	r.chain.SendETH(r.operator(), lowGas.Funding.Wei)
	r.ok(r.round(s, 0))
	r.wantSealed(1)

	account := transact.Account{RPC: transport.RPC(node.URL), ChainID: r.chain.ID, Key: r.target.Key}
	quote, err := s.sealer.quote(r.Context(), 0)
	r.ok(err)
	refund, err := account.SignAll(r.Context(), config.NewAddress())
	r.ok(err)
	if kept := new(big.Int).Sub(quote.Balance, refund.Cost()); kept.Cmp(big.NewInt(4e15)) != 0 {
		r.Errorf("a refund keeps %s wei back for the L1 fee", kept)
	}
}

func noLogs(r *rig) {
	r.target.RPC = devnettest.NewProxy(r, r.chain, devnettest.Faults{Before: func(call devnettest.Call) devnettest.Fault {
		if call.Method == "eth_getLogs" {
			r.Error("logs were asked for")
		}
		return devnettest.Pass
	}}).URL
	r.fund()
	for seq := range int64(2) {
		s := r.service()
		r.ok(s.Admit(r.Context()))
		r.record()
		r.ok(r.round(s, time.Hour))
		r.wantSealed(seq + 1)
	}
}
