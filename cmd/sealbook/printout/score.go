package printout

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/sealbook/sealbook/shared/verify"
)

// newestForecasts is how many a terminal is shown. The CSV has all.
const newestForecasts = 20

// Score writes the report of a desk's forecasts.
func Score(w io.Writer, r *verify.ScoreReport) error {
	if r.Score == nil {
		return write(w, &r.Findings, nil)
	}
	var facts []string
	all := r.Score.Forecasts
	if len(all) > newestForecasts {
		facts = append(facts, fmt.Sprintf("The newest %d of %d forecasts; --csv writes all:", newestForecasts, len(all)))
		all = all[len(all)-newestForecasts:]
	}
	for i := range all {
		f, v := &all[i], verify.ForecastValue(&all[i])
		line := fmt.Sprintf("Record %d: %s.", f.Seq, f.Status)
		if f.Unreadable == "" {
			chance := "not shown"
			if f.Shown {
				chance = unsigned(f.UpBps)
			}
			line += fmt.Sprintf(" %s higher at %s: %s.", cmp.Or(f.Symbol, f.Feed.String()), minute(f.Until), chance)
		}
		if f.To != nil {
			line += fmt.Sprintf(" It went from %s to %s.", v.Get("fromPrice").Str(), v.Get("toPrice").Str())
		}
		facts = append(facts, strings.TrimSpace(line+" "+v.Get("detail").Str()))
	}
	return write(w, &r.Findings, facts)
}

// ScoreCSV writes a row for each forecast, with the members of its JSON. None holds free text.
func ScoreCSV(w io.Writer, r *verify.ScoreReport) error {
	columns := []string{"seq", "status", "reason", "feed", "symbol", "upBps", "sealedAt", "until", "fromAt", "fromPrice", "toAt", "toPrice", "rose"}
	rows := [][]string{columns}
	for i := range r.Score.Forecasts {
		v, row := verify.ForecastValue(&r.Score.Forecasts[i]), make([]string, len(columns))
		for j, column := range columns {
			if cell := v.Get(column); !cell.IsNull() {
				row[j] = cmp.Or(cell.Str(), string(cell.Bytes()))
			}
		}
		rows = append(rows, row)
	}
	table := csv.NewWriter(w)
	table.UseCRLF = true
	return table.WriteAll(rows)
}
