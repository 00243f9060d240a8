package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

const scrapeLimit = 5 * time.Second

var (
	lastLook    = perDesk("sealbook_last_look_timestamp_seconds", "When any process last finished a look; 0 if none did this week.")
	unsealedAge = perDesk("sealbook_oldest_unsealed_age_seconds", "Age of the oldest record that no seal covers; 0 if all are sealed.")
	stopped     = perDesk("sealbook_desk_stopped", "1 while the desk is stopped.")
	pending     = perDesk("sealbook_pending_actions", "Actions whose end is not yet known.")
	databaseUp  = prometheus.NewDesc("sealbook_database_up", "1 if the figures kept in Postgres could be read.", nil, nil)
)

func perDesk(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"desk"}, nil)
}

// stored collects what Postgres knows, so that every process reports the same,
// whichever of them made the look.
type stored struct{ *Metrics }

func (stored) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{lastLook, unsealedAge, stopped, pending, databaseUp} {
		out <- desc
	}
}

func (s stored) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	up := 1.0
	for _, desk := range s.desks {
		if err := s.collect(ctx, desk, out); err != nil {
			s.log.Warn("could not read the metrics", "desk", desk, "error", err)
			up = 0
			break
		}
	}
	out <- prometheus.MustNewConstMetric(databaseUp, prometheus.GaugeValue, up)
}

func (s stored) collect(ctx context.Context, desk base.Address, out chan<- prometheus.Metric) error {
	book := ledger.New(s.pool)
	sealed, err := book.SealedThrough(ctx, desk)
	if err != nil {
		return err
	}
	var looked, stops, open, age float64
	if err := s.pool.QueryRow(ctx, `
		SELECT coalesce((SELECT extract(epoch FROM max(ended_at)) FROM looks WHERE desk = $1), 0),
		       (SELECT count(*) FROM stops WHERE desk = $1),
		       (SELECT count(*) FROM actions WHERE desk = $1 AND status = 'pending')`, desk[:]).Scan(&looked, &stops, &open); err != nil {
		return err
	}
	if oldest, err := book.Record(ctx, desk, sealed+1); err == nil {
		age = max(0, clock.Time().Sub(time.UnixMilli(int64(oldest.Date))).Seconds())
	} else if !errors.Is(err, ledger.ErrNotFound) {
		return err
	}
	if refusing, _ := s.refusing.Load(desk); refusing == true {
		stops = 1
	}
	for desc, value := range map[*prometheus.Desc]float64{lastLook: looked, unsealedAge: age, stopped: stops, pending: open} {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, desk.String())
	}
	return nil
}
