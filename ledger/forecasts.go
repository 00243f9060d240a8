package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/record"
)

// Forecasts follows one desk's forecasts. It reads each record once, and keeps no
// table of its own, so it is right after a restore too. It is safe for concurrent use.
type Forecasts struct {
	Desk base.Address

	mu       sync.Mutex
	through  int64 // the newest record that has been looked at
	newest   map[base.Address]forecast.Forecast
	withheld []withheldForecast
}

type withheldForecast struct {
	seq         int64
	date, until base.Time
}

// Running gives the forecast of a feed that has not ended at a time, if there is one.
func (f *Forecasts) Running(ctx context.Context, l *Ledger, feed base.Address, at base.Time) (_ forecast.Forecast, running bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.catchUp(ctx, l)
	return f.newest[feed], f.newest[feed].Until > at, err
}

// RevealEnded publishes the probability of each forecast that has ended, since
// one that stays withheld has the worst score. It gives the records that it revealed.
func (f *Forecasts) RevealEnded(ctx context.Context, l *Ledger, now base.Time) (revealed []int64, err error) {
	ended, err := f.ended(ctx, l, now)
	if err != nil || len(ended) == 0 {
		return nil, err
	}
	// Not under f.mu, which an append takes while it holds the desk's lock.
	for _, due := range ended {
		seq := due.seq
		var sealedAt base.Time
		if failed := l.reader().QueryRow(ctx, selectSealTime, f.Desk[:], seq).Scan((*int64)(&sealedAt)); failed != nil {
			return revealed, errors.Join(err, failed)
		}
		// A record dated after its own seal shows how fast this machine's clock is.
		if sealedAt != 0 && due.until+due.date-sealedAt >= now {
			continue
		}
		n, failed := l.Reveal(ctx, f.Desk, seq, forecast.AnswerFile)
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("revealing the forecast in record %d: %w", seq, failed))
			continue
		}
		if n > 0 {
			revealed = append(revealed, seq)
		}
		f.mu.Lock()
		f.withheld = slices.DeleteFunc(f.withheld, func(each withheldForecast) bool { return each.seq == seq })
		f.mu.Unlock()
	}
	return revealed, err
}

// selectSealTime gives the time of the first seal that covers a record, or 0.
const selectSealTime = `SELECT coalesce((
	SELECT s.block_time FROM records r JOIN seals s ON s.decision_hash = r.fingerprint AND s.desk = r.desk
	WHERE r.desk = $1 AND r.seq >= $2 ORDER BY r.seq LIMIT 1), 0)`

func (f *Forecasts) ended(ctx context.Context, l *Ledger, now base.Time) (ended []withheldForecast, err error) {
	// Most desks withhold nothing, and need not be searched.
	var withholds bool
	err = l.reader().QueryRow(ctx, "SELECT EXISTS (SELECT FROM private_bodies WHERE desk = $1)", f.Desk[:]).Scan(&withholds)
	if err != nil || !withholds {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	err = f.catchUp(ctx, l)
	for _, each := range f.withheld {
		if each.until < now {
			ended = append(ended, each)
		}
	}
	return ended, err
}

// selectForecasts gives the records that may be forecasts, each with its question and whether it withholds a file.
const selectForecasts = `
	SELECT r.body, EXISTS (SELECT FROM private_bodies p WHERE p.desk = r.desk AND p.seq = r.seq),
		(SELECT b.body FROM bodies b WHERE b.desk = r.desk AND b.hash = decode(substring(encode(r.body, 'escape') FROM $4), 'hex'))
	FROM records r WHERE r.desk = $1 AND r.seq > $2 AND r.seq <= $3 AND r.outcome = 'entry' AND position($5 IN r.body) > 0 ORDER BY r.seq`

// A record is canonical, so a public question is named in exactly these bytes, which no title can hold.
const namesQuestion = `{"name":"` + forecast.QuestionFile + `","salted":false,"sha256":"`

func (f *Forecasts) catchUp(ctx context.Context, l *Ledger) error {
	var last int64
	if err := l.reader().QueryRow(ctx, "SELECT coalesce(max(seq), 0) FROM records WHERE desk = $1", f.Desk[:]).Scan(&last); err != nil || last <= f.through {
		return err
	}
	if f.newest == nil {
		f.newest = map[base.Address]forecast.Forecast{}
	}
	var body, question []byte
	var withholds bool
	rows, _ := l.reader().Query(ctx, selectForecasts, f.Desk[:], f.through, last, `\`+namesQuestion+`([0-9a-f]{64})`, []byte(namesQuestion))
	_, err := pgx.ForEachRow(rows, []any{&body, &withholds, &question}, func() error {
		r, err := record.Parse(body)
		if err != nil {
			return fmt.Errorf("a record after %d in the database: %w", f.through, err)
		}
		f.through = r.Seq
		found, _ := forecast.Read(r, func(int) []byte { return question })
		if found.Until == 0 {
			return nil
		}
		// One that began while another ran is void, and stands in the way of none.
		if f.newest[found.Feed].Until <= r.Date {
			f.newest[found.Feed] = found
		}
		if withholds {
			f.withheld = append(f.withheld, withheldForecast{r.Seq, r.Date, found.Until})
		}
		return nil
	})
	if err == nil {
		f.through = last
	}
	return err
}
