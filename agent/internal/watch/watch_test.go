package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/agent/internal/lease"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

var desk = ledgertest.Desk(1)

func TestTheWebhookHearsEachChangeOnceAndInOrder(t *testing.T) {
	ctx, pool := t.Context(), pgtest.New(t).Pool
	var heard []string
	down := false
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Event, Text string
			Desk        base.Address
		}
		if err := json.NewDecoder(r.Body).Decode(&body); down || err != nil || body.Desk != desk {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		heard = append(heard, body.Event+": "+body.Text)
	}))
	defer hook.Close()
	quiet := slog.New(slog.DiscardHandler)
	one, other := New(pool, hook.URL, quiet), New(pool, hook.URL, quiet)

	one.Stopped(ctx, desk, "")
	one.NeedsApproval(ctx, desk, 7, "buy \"it\"\x00")
	down = true
	one.Stopped(ctx, desk, "no gas")
	other.Stopped(ctx, desk, "still no gas")
	other.Stopped(ctx, desk, "")
	down = false
	if _, err := pool.Exec(ctx, `UPDATE notices SET due_at = now()`); err != nil {
		t.Fatal(err)
	}
	other.Stopped(ctx, desk, "")
	one.Stopped(ctx, desk, "")
	if want := []string{"needs_approval: buy \"it\"\x00", "stopped: no gas", "running: The desk is running again."}; !slices.Equal(heard, want) {
		t.Errorf("heard %q", heard)
	}
}

func TestTheWebhooksURLStaysSecret(t *testing.T) {
	pool := pgtest.New(t).Pool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	for i, url := range []string{redirect.URL + "/SECRET", hangUp.URL + "/?key=SECRET", "::SECRET", "SECRET"} {
		var log bytes.Buffer
		New(pool, url, slog.New(slog.NewJSONHandler(&log, nil))).Stopped(t.Context(), ledgertest.Desk(i+1), "why")
		if !strings.Contains(log.String(), "could not tell the owner") || strings.Contains(strings.ToUpper(log.String()), "SECRET") {
			t.Errorf("%s: %s", url, &log)
		}
	}
}

func TestMetrics(t *testing.T) {
	ctx, pool := t.Context(), pgtest.New(t).Pool
	w := New(pool, "", slog.New(slog.DiscardHandler), desk)
	label := `{desk="` + desk.String() + `"} `
	expect := func(present bool, lines ...string) {
		t.Helper()
		page := httptest.NewRecorder()
		w.Handler().ServeHTTP(page, httptest.NewRequestWithContext(ctx, http.MethodGet, "/metrics", nil))
		for _, line := range lines {
			if strings.Contains(page.Body.String(), "\nsealbook_"+line+"\n") != present {
				t.Errorf("%q: want present %v in\n%s", line, present, page.Body)
			}
		}
	}
	idle := []string{"last_look_timestamp_seconds" + label + "0", "oldest_unsealed_age_seconds" + label + "0"}
	expect(true, append(idle, "model_failures_total"+label+"0", "desk_stopped"+label+"0")...)

	l := ledger.New(pool)
	appended, err := l.Append(ctx, ledgertest.ChainID, desk, ledger.Entry{Record: ledgertest.Draft(desk, 1).With("decidedAt", base.Date(2020, 1, 1)).Bytes()})
	if err != nil {
		t.Fatal(err)
	}
	if err := lease.Once(ctx, pool, desk, 0, func(context.Context) error { return nil }); err != nil {
		t.Fatal(err)
	}
	w.Looked(desk, errors.New("failed"))
	w.ModelFailed(desk)
	w.Gas(desk, big.NewInt(25e15))
	w.Stopped(ctx, desk, "why")
	expect(false, idle...)
	expect(true, "model_failures_total"+label+"1", "desk_stopped"+label+"1", "database_up 1",
		`looks_total{desk="`+desk.String()+`",result="error"} 1`, `operator_gas_eth{operator="`+desk.String()+`"} 0.025`)

	ledgertest.Seal(t, l, desk, evm.Checkpoint, appended.Fingerprint)
	expect(true, idle[1])
	pool.Close()
	expect(true, "database_up 0")
}
