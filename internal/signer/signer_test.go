package signer_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/ledger"
)

var request, response = []byte(`{"model":"a/b"}`), []byte(`{"id":"x-1","model":"a/b"}`)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnAnswersID(t *testing.T) {
	for body, want := range map[string]string{
		` {"id":"a","choices":[{"text":"data: {}"}]}`:                     "a",
		": hello\n\ndata: {\"id\":\"b\"}\n\ndata: [DONE]\n\n":             "b",
		"event: response.created\ndata:{\"response\":{\"id\":\"c_1\"}}\n": "c_1",
		`{"id":"../models"}`: "", `{"id":"a?b"}`: "", `{"id":7}`: "", ``: "",
	} {
		if a, err := signer.Describe(request, []byte(body)); (err != nil) != (want == "") || err == nil && a.AnswerID != want {
			t.Errorf("%q gives %+v, %v", body, a, err)
		}
	}
}

func TestOnlyThisAnswersSignatureIsTaken(t *testing.T) {
	awaited, _ := signer.Describe(request, response)
	forged := standin.Sign(standin.ModelKey, "a/b", request, response)
	forged["signing_address"] = standin.Public(standin.GatewayKey)
	for want, reply := range map[string]any{
		"<nil>":            standin.Sign(standin.ModelKey, "a/b", request, response),
		"other bytes":      standin.Sign(standin.ModelKey, "a/b", request, nil),
		"another model":    standin.Sign(standin.ModelKey, "c", request, response),
		"does not hold":    forged,
		"has no signature": map[string]string{"error_code": "SECRET"},
	} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.String() != "/v1/signature/x-1?model=a%2Fb&signing_algo=ed25519&token=SECRET" || r.Header.Get("Authorization") != "Bearer k" {
				t.Errorf("%s with %v", r.URL, r.Header)
			}
			_ = json.NewEncoder(w).Encode(reply)
		})
		_, err := signer.Provider{URL: url + "/v1/chat/completions?token=SECRET", Key: "k"}.Fetch(t.Context(), *awaited)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "SECRET") {
			t.Errorf("want %s, got %s", want, text)
		}
	}
	hangsUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if _, err := (signer.Provider{URL: hangsUp + "/SECRET"}).Fetch(t.Context(), *awaited); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Error(err)
	}
}

func TestASignatureIsGivenUpOnlyAfterADay(t *testing.T) {
	db, ctx := pgtest.New(t), t.Context()
	l, from := ledger.New(db.Pool), ledger.Signer{Desk: ledgertest.Desk(1)}
	awaited, _ := signer.Describe(request, response)
	if _, err := l.Append(ctx, ledgertest.ChainID, from.Desk, ledger.Entry{Record: ledgertest.Draft(from.Desk, 1).Raw(), Awaited: awaited}); err != nil {
		t.Fatal(err)
	}
	var tries atomic.Int32
	providers := map[ledger.Signer]signer.Provider{from: {URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		tries.Add(1)
		http.NotFound(w, r)
	})}}
	for i, c := range []struct {
		age  string
		left int64
	}{{"19 minutes", 1}, {"23 hours", 1}, {"25 hours", 0}} {
		if _, err := db.Pool.Exec(ctx, "UPDATE awaited_signatures SET answered_at = now() - $1::text::interval", c.age); err != nil {
			t.Fatal(err)
		}
		// Each start asks at once, and does not wait for an answer that is long overdue.
		signer.NewCollector(l, providers, slog.New(slog.DiscardHandler)).Finish(ctx, time.Minute)
		left, err := l.CountAwaited(ctx, []ledger.Signer{from}, 100*time.Hour)
		if err != nil || left != c.left || int(tries.Load()) != i+1 {
			t.Errorf("after %s: %d left, %d tries, %v", c.age, left, tries.Load(), err)
		}
	}
}

func TestAProvidersKeys(t *testing.T) {
	model, gateway := standin.Public(standin.ModelKey), standin.Public(standin.GatewayKey)
	own := func(name string) string { return `{"signing_address":"` + model + `","model_name":"` + name + `"}` }
	for report, want := range map[string]string{
		own("m"): "[0x" + model + "] 0x0000",
		`{"gateway_attestation":{"signing_address":"` + gateway + `"},"model_attestations":[` + own("m") + `,` + own("m") + `]}`: "[0x" + model + "] 0x" + gateway,
		own("other"): `serves "other"`,
		`{"model_attestations":[` + own("other") + `]}`: "no Ed25519 key",
		`{"signing_address":"0x` + model[:40] + `"}`:    "no Ed25519 key",
		`<html>`: "no attestation report",
	} {
		keys, err := signer.Provider{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.String() != "/v1/attestation/report?model=m&signing_algo=ed25519" {
				t.Error(r.URL)
			}
			_, _ = io.WriteString(w, report)
		})}.Keys(t.Context(), "m")
		if got := fmt.Sprint(keys, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s", report, got)
		}
	}
}
