package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// newMetrics gives the middleware that counts requests, and the page that shows
// the counts with the caller's own. No label comes from a request's text.
func newMetrics(more prometheus.Gatherer) (echo.MiddlewareFunc, http.Handler) {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "sealbook_http_requests_total", Help: "Requests answered, by status.",
	}, []string{"code"})
	seconds := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "sealbook_http_request_duration_seconds", Help: "Time taken to answer a request.",
	})
	own := prometheus.NewRegistry()
	own.MustRegister(requests, seconds)
	all := prometheus.Gatherers{own}
	if more != nil {
		all = append(all, more)
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			began := time.Now()
			if err := next(c); err != nil {
				c.Error(err)
			}
			requests.WithLabelValues(strconv.Itoa(c.Response().Status)).Inc()
			seconds.Observe(time.Since(began).Seconds())
			return nil
		}
	}, promhttp.HandlerFor(all, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}
