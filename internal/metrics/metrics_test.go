package metrics

import (
	"context"
	"errors"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/lease"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

var desk = ledgertest.Desk(1)

func TestMetrics(t *testing.T) {
	ctx, pool := t.Context(), pgtest.New(t).Pool
	w := New(pool, slog.New(slog.DiscardHandler), desk)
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
	if err := lease.Once(ctx, pool, desk, 0, func(context.Context, lease.Lease) error { return nil }); err != nil {
		t.Fatal(err)
	}
	w.Looked(desk, errors.New("failed"))
	w.ModelFailed(desk)
	w.Gas(desk, big.NewInt(25e15))
	if _, err := pool.Exec(ctx, `INSERT INTO stops VALUES ($1, 'why')`, desk[:]); err != nil {
		t.Fatal(err)
	}
	expect(false, idle...)
	expect(true, "model_failures_total"+label+"1", "desk_stopped"+label+"1", "database_up 1",
		`looks_total{desk="`+desk.String()+`",result="error"} 1`, `operator_gas_eth{operator="`+desk.String()+`"} 0.025`)

	ledgertest.Seal(t, l, desk, evm.Checkpoint, appended.Fingerprint)
	expect(true, idle[1])
	pool.Close()
	expect(true, "database_up 0")
}
