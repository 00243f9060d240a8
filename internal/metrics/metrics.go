// Package metrics serves the desks' Prometheus metrics.
package metrics

import (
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

// Metrics are safe for concurrent use.
type Metrics struct {
	pool *pgxpool.Pool
	log  *slog.Logger

	desks         []base.Address
	registry      *prometheus.Registry
	looks         *prometheus.CounterVec
	modelFailures *prometheus.CounterVec
	gas           *prometheus.GaugeVec
	refusing      sync.Map // of each desk, whether this process refuses to record for it
}

// New starts each desk's counters at zero, so that their first rise can be seen.
func New(pool *pgxpool.Pool, log *slog.Logger, desks ...base.Address) *Metrics {
	m := &Metrics{
		pool: pool, desks: desks, log: log, registry: prometheus.NewRegistry(),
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
	m.registry.MustRegister(m.looks, m.modelFailures, m.gas, stored{m}, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, desk := range desks {
		m.looks.WithLabelValues(desk.String(), "ok")
		m.looks.WithLabelValues(desk.String(), "error")
		m.modelFailures.WithLabelValues(desk.String())
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4})
}

// Looked counts a look, which ended with err.
func (m *Metrics) Looked(desk base.Address, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.looks.WithLabelValues(desk.String(), result).Inc()
}

// ModelFailed counts a question that gave no usable answer.
func (m *Metrics) ModelFailed(desk base.Address) {
	m.modelFailures.WithLabelValues(desk.String()).Inc()
}

// Gas notes what an operator's key has left.
func (m *Metrics) Gas(operator base.Address, wei *big.Int) {
	eth, _ := new(big.Rat).SetFrac(wei, big.NewInt(1e18)).Float64()
	m.gas.WithLabelValues(operator.String()).Set(eth)
}

// Refusing notes whether this process refuses to record for a desk, which counts as its being stopped.
func (m *Metrics) Refusing(desk base.Address, refusing bool) { m.refusing.Store(desk, refusing) }
