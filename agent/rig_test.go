package agent_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// A rig is one desk on a chain whose prices stand still, on a Tuesday morning.
// Unless told otherwise it trades on its own, with 1,000 USDG, toward 20% of SPY.
type rig struct {
	*testing.T
	chain           *devnet.Chain
	rpc             *devnettest.Proxy
	db              *pgxpool.Pool
	config          *config.Config
	desk            *config.Desk
	owner, operator *ecdsa.PrivateKey
	telegram        agent.Telegram
	log             bytes.Buffer
	skew            time.Duration // of the agent's clock
	seen            int64         // records that look has returned
}

func newRig(t *testing.T, settings ...func(*devnet.Options, *config.Desk)) *rig {
	t.Parallel()
	options := devnet.Options{Start: devnettest.Tuesday, Still: true}
	desk := config.Desk{
		Name: "test", Mode: "on_its_own", Strategy: "rebalance", Deployed: true, Limits: record.DefaultLimits(),
		Deposit: devnet.Dollars(1000), PerActionCap: devnet.Dollars(300), DailyCap: devnet.Dollars(2000),
	}
	for _, set := range settings {
		set(&options, &desk)
	}
	r := &rig{T: t, chain: devnettest.Start(t, options), db: pgtest.New(t).Pool, owner: devnet.Key("owner"), operator: devnet.Key("operator")}
	r.rpc = devnettest.NewProxy(t, r.chain, devnettest.Faults{})
	if desk.Address = config.NewAddress(); desk.Deployed {
		desk.Address = r.chain.DeployDesk(r.chain.Setup(devnet.AddressOf(r.owner), devnet.AddressOf(r.operator), desk.PerActionCap, desk.DailyCap))
		r.chain.Mint(r.chain.USDG, desk.Address, desk.Deposit)
	}
	r.config = &config.Config{Chain: demo.ChainConfig(r.chain), Desks: []config.Desk{desk}}
	r.config.Chain.RPC, r.desk = r.rpc.URL, &r.config.Desks[0]
	if r.aim(); desk.Strategy == "rebalance" {
		r.aim(20)
	}
	return r
}

func inMode(mode string) func(*devnet.Options, *config.Desk) {
	return func(_ *devnet.Options, d *config.Desk) { d.Mode = mode }
}

func withCaps(perAction, daily int64) func(*devnet.Options, *config.Desk) {
	return func(_ *devnet.Options, d *config.Desk) {
		d.PerActionCap, d.DailyCap = devnet.Dollars(perAction), devnet.Dollars(daily)
	}
}

func underThesis(_ *devnet.Options, d *config.Desk) {
	d.Strategy, d.Thesis = "thesis", "Own what rises."
}

// aim sets the targets of SPY, NVDA, AAPL and MSFT, in percent.
func (r *rig) aim(percents ...int64) {
	r.desk.Assets = slices.Clone(r.config.Chain.Assets)
	for i, percent := range percents {
		r.desk.Assets[i].TargetBps = 100 * percent
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) now() base.Time { return base.Time(r.chain.Now().Add(r.skew).UnixMilli()) }

// agent is a new one each time, so every test also shows that a restart loses nothing.
func (r *rig) agent() *agent.Agent {
	r.Helper()
	settings := r.settings()
	settings.Now, settings.Log = r.now, slog.New(slog.NewTextHandler(&r.log, nil))
	settings.Sleep = func(ctx context.Context, span time.Duration) error { r.chain.Advance(span); return ctx.Err() }
	a, err := agent.New(r.Context(), r.db, settings)
	r.must(err)
	return a
}

// run starts an agent, which runs until stop is called or the test ends.
func (r *rig) run() (stop func()) {
	live, ended := r.agent(), make(chan error)
	ctx, cancel := context.WithCancel(r.Context())
	go func() { ended <- live.Run(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); r.must(<-ended) })
	r.Cleanup(stop)
	return stop
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for limit := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			r.Fatalf("still waiting for %s", what)
		}
	}
}

func (r *rig) settings() agent.Config {
	r.Helper()
	settings, err := agent.Configure(r.config, r.operator)
	r.must(err)
	settings.Telegram = r.telegram
	return settings
}

func (r *rig) asOwner() agent.Owner {
	return agent.Owner{DB: r.db, Desk: r.desk.Address, Via: "cli", Now: r.now}
}

// try makes the look of five minutes on.
func (r *rig) try() (agent.Report, error) {
	r.chain.Advance(5 * time.Minute)
	return r.agent().Once(r.Context(), r.desk.Address)
}

// look is try for a look that must work and, if outcomes are named, give exactly those.
func (r *rig) look(outcomes ...string) []canon.Value {
	r.Helper()
	report, err := r.try()
	r.must(err)
	records := r.newRecords()
	var got []string
	for _, body := range records {
		got = append(got, body.Get("outcome").Str())
	}
	if want := strings.Join(outcomes, " "); len(outcomes) > 0 && strings.Join(got, " ") != want {
		r.Fatalf("want %q, got %+v", want, report)
	}
	return records
}

// nothing is the outcome of a look that writes no record.
const nothing = ""

func (r *rig) newRecords() (bodies []canon.Value) {
	records, err := ledger.New(r.db).Records(r.Context(), r.desk.Address, r.seen+1, r.seen+1000)
	r.must(err)
	for _, each := range records {
		bodies, r.seen = append(bodies, each.Value()), each.Seq
	}
	return bodies
}

// at is a member of a record by its dotted path, as JSON without a string's quotes.
func at(v canon.Value, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		if items := v.Items(); key == "0" && len(items) > 0 {
			v = items[0]
		} else {
			v = v.Get(key)
		}
	}
	return strings.Trim(string(v.Bytes()), `"`)
}

func (r *rig) expect(v canon.Value, pathsAndValues ...string) {
	r.Helper()
	for pair := range slices.Chunk(pathsAndValues, 2) {
		if got := at(v, pair[0]); got != pair[1] {
			r.Errorf("%s is %s, not %s", pair[0], got, pair[1])
		}
	}
}

// result is what became of a record's move.
func (r *rig) result(body canon.Value) canon.Value {
	r.Helper()
	seq, _ := body.Get("seq").Int()
	text, err := ledger.New(r.db).Result(r.Context(), r.desk.Address, seq)
	r.must(err)
	result, _ := canon.Parse(text)
	return result
}

func (r *rig) holds(symbol string) *big.Int {
	return r.chain.Balance(r.chain.Asset(symbol).Token, r.desk.Address)
}

func (r *rig) cash() float64 {
	return float64(r.chain.Balance(r.chain.USDG, r.desk.Address).Int64()) / 1e6
}

func (r *rig) send(key *ecdsa.PrivateKey, function string, args ...any) {
	r.Helper()
	_, err := r.chain.Send(key, r.desk.Address, contracts.Pack(function, args...))
	r.must(err)
}

func (r *rig) deadline() *big.Int { return big.NewInt(r.chain.Now().Unix() + 60) }

// move sets a price, and lets the pool's average catch up with it.
func (r *rig) move(symbol string, factor float64) {
	r.chain.SetPrice(symbol, r.chain.Price(symbol)*factor)
	r.chain.Advance(31 * time.Minute)
}

func (r *rig) export() (deskFolder string) {
	r.Helper()
	dir := r.TempDir()
	_, err := export.Once(r.Context(), r.db, dir)
	r.must(err)
	return filepath.ToSlash(filepath.Join(dir, "data", r.desk.Address.String()))
}

// audit is a stranger's deep audit of all that the desk has published.
func (r *rig) audit(want verify.Verdict) *verify.AuditReport {
	r.Helper()
	report, err := verify.Audit(r.Context(), r.export(), verify.Options{
		Files: transport.Native{}, Transport: transport.Native{}, RPC: []string{r.chain.URL}, Deep: true,
	})
	r.must(err)
	if report.Verdict != want {
		r.Fatalf("the audit is %s", report.JSON())
	}
	return report
}

// An endpoint stands in for a hosted model.
type endpoint struct {
	mu    sync.Mutex
	asked [][]struct{ Role, Content string }
}

func (e *endpoint) calls() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.asked)
}

// model makes the desk ask an endpoint whose answer to a snapshot is answer's.
func (r *rig) model(answer func(snapshot string) string) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var call struct {
			Messages []struct{ Role, Content string }
		}
		body, _ := io.ReadAll(request.Body)
		if err := json.Unmarshal(body, &call); err != nil {
			r.Error(err)
		}
		e.mu.Lock()
		e.asked = append(e.asked, call.Messages)
		e.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Request-Id", "request-for-the-owner")
		message := map[string]any{"content": answer(call.Messages[len(call.Messages)-1].Content)}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"finish_reason": "stop", "message": message}}})
	}))
	r.Cleanup(server.Close)
	r.desk.Model = config.Model{URL: server.URL, Name: "stand-in"}
	return e
}

func timing(option string) string {
	return `{"option":"` + option + `","partPercent":null,"headline":"So.","confidencePercent":70,
		"reasons":[{"text":"Because.","evidenceIds":["price"]}],"rejected":[],"warnings":[]}`
}

func always(answer string) func(string) string { return func(string) string { return answer } }
