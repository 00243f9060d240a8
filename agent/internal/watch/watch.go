// Package watch tells an owner how the desks are doing: Prometheus metrics, and
// a webhook for what needs a person.
//
// Nothing here fails a look. What goes wrong is logged, and a webhook call that
// was not answered waits in Postgres for the desk's next look.
package watch

import (
	"context"
	"log/slog"
	"math/big"
	"net/http"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sealbook/sealbook/shared/base"
)

// A Watch is safe for concurrent use.
type Watch struct {
	pool    *pgxpool.Pool
	webhook string // a secret: it goes nowhere but into the request
	log     *slog.Logger

	desks         sync.Map // of base.Address
	registry      *prometheus.Registry
	looks         *prometheus.CounterVec
	modelFailures *prometheus.CounterVec
	gas           *prometheus.GaugeVec
}

// New makes a Watch for the desks. With no webhook URL, it calls none.
func New(pool *pgxpool.Pool, webhook string, log *slog.Logger, desks ...base.Address) *Watch {
	w := &Watch{
		pool: pool, webhook: webhook, log: log, registry: prometheus.NewRegistry(),
		looks: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sealbook_looks_total", Help: "Looks that this process has made, by result: ok or error.",
		}, []string{"desk", "result"}),
		modelFailures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sealbook_model_failures_total", Help: "Questions from this process that gave no usable answer.",
		}, []string{"desk"}),
		gas: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "sealbook_operator_gas_eth", Help: "ETH that an operator's key had left at this process's last look.",
		}, []string{"operator"}),
	}
	w.registry.MustRegister(w.looks, w.modelFailures, w.gas, stored{w}, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, desk := range desks {
		w.add(desk)
	}
	return w
}

// add starts a desk's counters at zero, so that their first rise can be seen.
func (w *Watch) add(desk base.Address) {
	if _, known := w.desks.LoadOrStore(desk, nil); !known {
		w.looks.WithLabelValues(desk.String(), "ok")
		w.looks.WithLabelValues(desk.String(), "error")
		w.modelFailures.WithLabelValues(desk.String())
	}
}

// Handler serves the metrics.
func (w *Watch) Handler() http.Handler {
	return promhttp.HandlerFor(w.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4})
}

// Looked counts a look, which ended with err.
func (w *Watch) Looked(desk base.Address, err error) {
	w.add(desk)
	result := "ok"
	if err != nil {
		result = "error"
	}
	w.looks.WithLabelValues(desk.String(), result).Inc()
}

// ModelFailed counts a question that gave no usable answer.
func (w *Watch) ModelFailed(desk base.Address) { w.modelFailures.WithLabelValues(desk.String()).Inc() }

// Gas notes what an operator's key has left.
func (w *Watch) Gas(operator base.Address, wei *big.Int) {
	eth, _ := new(big.Rat).SetFrac(wei, big.NewInt(1e18)).Float64()
	w.gas.WithLabelValues(operator.String()).Set(eth)
}

// NeedsApproval announces that a record asks the owner.
func (w *Watch) NeedsApproval(ctx context.Context, desk base.Address, seq int64, text string) {
	w.log.Info("needs approval", "desk", desk, "seq", seq, "request", text)
	if w.webhook == "" {
		return
	}
	_, err := w.pool.Exec(ctx, `INSERT INTO notices (desk, body) VALUES ($1, $2)`, desk[:], notice("needs_approval", desk, seq, text))
	w.deliver(ctx, desk, err)
}

// Stopped notes why a desk is stopped, or with "" that it runs. Call it on
// every look: only a change between the two is announced, by one process.
func (w *Watch) Stopped(ctx context.Context, desk base.Address, reason string) {
	change := `DELETE FROM stops WHERE desk = $1 AND $2 = '' RETURNING true AS changed`
	body := notice("running", desk, 0, "The desk is running again.")
	if reason != "" {
		// xmax is zero in a row that was inserted, not updated.
		change = `INSERT INTO stops (desk, reason) VALUES ($1, $2)
			ON CONFLICT (desk) DO UPDATE SET reason = excluded.reason RETURNING xmax = 0 AS changed`
		body = notice("stopped", desk, 0, reason)
	}
	var changed bool
	err := w.pool.QueryRow(ctx, `
		WITH change AS (`+change+`),
		     told AS (INSERT INTO notices (desk, body) SELECT $1, $3 FROM change WHERE changed AND $4)
		SELECT EXISTS (SELECT FROM change WHERE changed)`, desk[:], reason, body, w.webhook != "").Scan(&changed)
	switch {
	case changed && reason != "":
		w.log.Error("desk stopped", "desk", desk, "reason", reason)
	case changed:
		w.log.Info("desk running again", "desk", desk)
	}
	w.deliver(ctx, desk, err)
}
