package gateway_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestSignaturesOutliveARestartAndWaitForBothFiles(t *testing.T) {
	t.Parallel()
	provider := &standin.Signer{APIKey: clientKey, Model: standin.Model(func([]byte) standin.Answer { return standin.Answer{Text: "Hi there"} })}
	open := func(b book) *rig {
		signing := at("", "/v1", "")
		signing.Signs = true
		return startOn(b, gateway.Options{Upstreams: []gateway.Upstream{signing}, Bodies: gateway.Private}, provider.ServeHTTP)
	}
	g := open(newBook(t))
	call := func(path, body string) {
		if got := g.post(path, body, "Authorization", "Bearer "+clientKey); got.status != http.StatusOK {
			t.Fatalf("%+v", got)
		}
	}
	provider.Hold(true)
	call(chat, hello)
	call(chat, `{"model":"m-1","stream":true}`)
	if g.count("awaited_signatures") != 2 || g.count("awaited_signatures a WHERE a::text LIKE '%sk-client%'") != 0 {
		t.Fatal("the replies came before their signatures were noted as awaited, or the key is stored")
	}
	g.stop()
	provider.Hold(false)
	// The next call brings the key back.
	g = open(g.book)
	call("/v1/responses", `{"model":"m-1","stream":true}`)
	eventually(t, "the signatures are fetched", func() bool { return g.count("private_signatures") == 3 })

	o := verify.Options{Files: transport.Native{}, TrustKeys: []string{standin.Public(standin.ModelKey), standin.Public(standin.GatewayKey)}}
	for i, want := range []string{"model", "gateway", "gateway"} {
		r := g.record(int64(i + 1))
		for _, name := range []string{"response", "request"} {
			if got := get(g.url + "/" + archive.DeskPath(g.desk) + "/" + archive.SignaturePath(r.Fingerprint)); got.status != http.StatusNotFound {
				t.Errorf("before the %s is revealed: %+v", name, got)
			}
			must(g.ledger().Reveal(t.Context(), g.desk, r.Seq, name))
		}
		report := must(verify.CheckAt(t.Context(), fmt.Sprintf("%s/decision.html?desk=%s&seq=%d", g.url, g.desk, r.Seq), o))
		if report.Signed != want {
			t.Errorf("%s", report.JSON())
		}
	}
	if left := g.count("awaited_signatures") + g.count("private_signatures"); left != 0 || strings.Contains(g.log.String(), clientKey) {
		t.Errorf("%d are left: %s", left, g.log.String())
	}
}

func TestTheGatewayWaitsForItsCommandsLastSignature(t *testing.T) {
	t.Parallel()
	provider := &standin.Signer{APIKey: clientKey, Model: standin.Model(func([]byte) standin.Answer { return standin.Answer{Text: "Hi there"} })}
	// It is asked at most twice a second, so this outlasts the grace of a gateway that is told to stop.
	const refusals = 6
	var asked atomic.Int64
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		provider.Hold(r.Method != http.MethodGet || asked.Add(1) <= refusals)
		provider.ServeHTTP(w, r)
	}))
	defer upstream.Close()
	const agent = `import os, sys, urllib.request as u
u.urlopen(u.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", sys.argv[1].encode(), {"Authorization": "Bearer " + sys.argv[2]})).read()`
	o := newSealingOwner(t)
	said := o.run(0, o.gatewayArgs(upstream.URL+"/v1", "--bodies", "public", "--signer", "near", "--", "python3", "-c", agent, hello, clientKey)...)
	if _, err := o.ledger().Signature(t.Context(), o.desk, o.record(1).Fingerprint); err != nil {
		t.Errorf("%v: %s", err, said)
	}
}

func TestWhichUpstreamSigns(t *testing.T) {
	const plain, named = "http://127.0.0.1:1/v1", "n=http://127.0.0.1:2/v1"
	for _, c := range []struct{ upstreams, signer, want string }{
		{plain, "near", "[true]"},
		{named, "near", "[true]"},
		{plain + " " + named, "near", "[true false]"},
		{plain + " " + named, "n=near", "[false true]"},
		{named + " o" + named, "near", "say which upstream"},
		{plain, "x=near", "say which upstream"},
		{plain, "openai", "the only signer is near"},
	} {
		settings := gateway.Settings{Upstreams: strings.Fields(c.upstreams), Signers: []string{c.signer}, Bodies: "public", Listen: "127.0.0.1:0"}
		o, _, err := settings.Options(func(string) string { return "" }, slog.New(slog.DiscardHandler))
		var signs []bool
		for _, u := range o.Upstreams {
			signs = append(signs, u.Signs)
		}
		if got := fmt.Sprint(signs, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
