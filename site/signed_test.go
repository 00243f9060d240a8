package site_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/demo"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/server/serve"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/verify"
)

const signedThesis = "Own what rises. <b>Always</b> hold some SPY."

// A signingWorld has a provider that signs, which both our agent and a gateway call.
type signingWorld struct {
	t        *testing.T
	chain    *devnet.Chain
	db       *pgxpool.Pool
	provider string
}

var signingOperator = devnet.Key("operator")

func (w signingWorld) newDesk() base.Address {
	owner := devnet.AddressOf(devnet.Key("owner"))
	desk := w.chain.DeployDesk(w.chain.Setup(owner, devnet.AddressOf(signingOperator), devnet.Dollars(300), devnet.Dollars(2000)))
	w.chain.Mint(w.chain.USDG, desk, devnet.Dollars(300))
	return desk
}

// runAgent gives its first record, which the trades after it seal.
func (w signingWorld) runAgent() decision {
	ctx, chain := w.t.Context(), demo.ChainConfig(w.chain)
	chain.RPC = w.chain.URL
	desk := config.Desk{
		Name: "Signed", Address: w.newDesk(), Deployed: true, Mode: "on_its_own", Strategy: "thesis", Thesis: signedThesis,
		Assets: chain.Assets[:1], Limits: record.DefaultLimits(), Model: config.Model{URL: w.provider, Name: "maker/model", Signed: true},
	}
	settings, err := agent.Configure(&config.Config{Chain: chain, Desks: []config.Desk{desk}}, signingOperator)
	must(w.t, err)
	settings.Now = func() base.Time { return base.Time(w.chain.Now().UnixMilli()) }
	a, err := agent.New(ctx, w.db, settings)
	must(w.t, err)
	_, err = a.Once(ctx, desk.Address)
	must(w.t, err)
	a.AwaitSignatures(ctx)
	return decision{Desk: desk.Address.String(), Seq: 1}
}

// runGateway gives its one sealed call, and the address of the site.
func (w signingWorld) runGateway(request string) (call decision, site string) {
	ctx, stop := context.WithCancel(w.t.Context())
	settings := gateway.Settings{Upstreams: []string{w.provider}, Signers: []string{"near"}, Bodies: "public", Listen: "127.0.0.1:0"}
	o, address, err := settings.Options(func(string) string { return "" }, slog.New(slog.DiscardHandler))
	must(w.t, err)
	o.Ledger, o.ChainID, o.Desk, o.Now = ledger.New(w.db), w.chain.ID, w.newDesk(), w.chain.Now
	o.Site = serve.Handler(ctx, w.db, serve.Options{})
	g, err := gateway.Open(ctx, o)
	must(w.t, err)
	listener, err := net.ListenTCP("tcp", address)
	must(w.t, err)
	served := make(chan error)
	go func() { served <- g.Serve(ctx, listener) }()
	w.t.Cleanup(func() { stop(); must(w.t, <-served) })

	site = serve.URL(listener)
	reply, err := http.Post(site+"v1/chat/completions", "application/json", strings.NewReader(request))
	must(w.t, err)
	_, err = io.Copy(io.Discard, reply.Body)
	must(w.t, errors.Join(err, reply.Body.Close()))
	g.AwaitSignatures(ctx)
	last, err := o.Ledger.Last(ctx, o.Desk)
	must(w.t, err)
	sent, err := w.chain.Send(signingOperator, o.Desk, contracts.Pack("checkpoint", last.Fingerprint, big.NewInt(w.chain.Now().Unix()+60)))
	must(w.t, err)
	seal := ledger.Seal{ChainSeq: 1, DecisionHash: last.Fingerprint, TxHash: base.Hash(sent.TxHash), BlockNumber: sent.BlockNumber.Uint64()}
	must(w.t, o.Ledger.PutSeals(ctx, o.Desk, seal))
	return decision{Desk: o.Desk.String(), Seq: 1}, site
}

func TestASignedAnswerIsMarked(t *testing.T) {
	provider := httptest.NewServer(&standin.Signer{Model: standin.Model(func(request []byte) standin.Answer {
		var asked struct{ Messages []struct{ Content string } }
		_ = json.Unmarshal(request, &asked)
		if len(asked.Messages) < 2 {
			return standin.Answer{Text: "Yes, it will rain."}
		}
		return standin.Answer{Text: advisor.Builtin{}.Ask(t.Context(), &rules.Question{Snapshot: []byte(asked.Messages[1].Content)}).Raw}
	})})
	t.Cleanup(provider.Close)
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	w := signingWorld{t, chain, pgtest.New(t).Pool, provider.URL + "/v1"}
	const request = `{"model":"maker/model","stream":true,"logit_bias":{"9":100},"messages":[{"role":"user","content":"Will it rain?"}]}`
	own := w.runAgent()
	call, site := w.runGateway(request)
	keys := []string{standin.Public(standin.ModelKey), standin.Public(standin.GatewayKey)}

	r := newReader(t, browsertest.New(t), site)
	r.visit(own.page() + "&trust-key=" + keys[0] + "&trustKey=" + keys[0])
	r.chooseRPC(chain.URL)
	r.press("Check it")
	r.verdict("#check", "verified")
	r.lacks("#check .run", "igned", "ignature")

	r.press("Trust a provider’s key")
	r.enter("#trust-key", "--trust-key "+keys[0]+" --trust-key "+keys[1])
	r.press("Check it")
	r.sees("[data-signed=model]", "exactly this question and this answer", "maker/model", "can steer or dictate", "more than once", signedThesis)
	r.check(call, "verified")
	r.sees("[data-signed=gateway]", "Which model answered is its word", request)
	r.visit(own.agent())
	r.press("Audit everything")
	r.verdict("#audit", "verified")
	r.sees("#audit", "Answers signed by their provider1 of 1")

	for _, d := range []decision{own, call} {
		o := verify.Options{Files: transport.Native{}, Transport: transport.Native{}, RPC: []string{chain.URL}, TrustKeys: keys}
		native, err := verify.CheckAt(t.Context(), site+d.page(), o)
		must(t, err)
		inPage := browsertest.Eval[string](r.Page, fmt.Sprintf(`import("./verifier/sealbook.js").then((m) => m.load())
			.then((s) => s.verify(new URL(%q), { rpc: [%q], trustKey: [%q, %q] })).then(JSON.stringify)`, site+d.page(), chain.URL, keys[0], keys[1]))
		if inPage != string(native.JSON()) {
			t.Errorf("the page gives %s\nand the command %s", inPage, native.JSON())
		}
	}
	if errs := r.Errors(); len(errs) > 0 {
		t.Error(errs)
	}
}
