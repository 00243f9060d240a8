package printout

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/sealbook/sealbook/internal/figure"
	"github.com/sealbook/sealbook/internal/plain"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/statement"
)

var deskStates = map[string]string{
	"live":        "live",
	"paused":      "paused: the operator cannot trade",
	"no_operator": "no operator: only the owner can trade",
	"seal_only":   "seals only: it cannot trade",
	"closed":      "closed: emptied, and paused or without an operator",
}

// Statement writes a desk's fact sheet.
func Statement(w io.Writer, s *statement.Statement) error {
	var out strings.Builder
	// A summary may quote an RPC's error.
	fmt.Fprintf(&out, "%s: %s\n", strings.ToUpper(string(s.Verdict)), plain.Line(s.Summary))
	for _, caveat := range s.Caveats {
		fmt.Fprintf(&out, "  ! %s\n", plain.Line(caveat.Text))
	}
	writeTable(&out, 0, statementFigures(s))
	if len(s.Holdings) > 0 {
		rows := [][]string{{"Holding", "Amount", "Price", "Value", "Share"}}
		for _, h := range s.Holdings {
			price := ""
			if h.Price != nil {
				price = fixed(base.FormatDecimal(h.Price, base.PriceDecimals))
			}
			rows = append(rows, []string{h.Symbol, fixed(base.FormatDecimal(h.Units, h.Decimals)), price, figure.USDG(h.Value), unsigned(h.WeightBps)})
		}
		writeTable(&out, tabwriter.AlignRight, rows)
	}
	if len(s.Months) > 0 {
		rows := [][]string{{"Month", "Return", "SPY", "Value at its end"}}
		for _, m := range s.Months {
			rows = append(rows, []string{m.Name, figure.Percent(m.ReturnBps), optionalPercent(m.BenchmarkReturnBps), figure.USDG(m.Value)})
		}
		writeTable(&out, tabwriter.AlignRight, rows)
	}
	writeTable(&out, 0, statementSources(s))
	_, err := io.WriteString(w, out.String())
	return err
}

func statementFigures(s *statement.Statement) (rows [][]string) {
	if s.Verdict != statement.Verified {
		return nil
	}
	rows = append(rows, []string{"State", deskStates[s.State]})
	if s.ReturnBps == nil {
		return rows
	}
	counts := map[string]int{}
	for _, entry := range s.Entries {
		if entry.Kind == "buy" || entry.Kind == "sell" {
			counts[entry.By]++
		}
	}
	return append(rows,
		[]string{"Since", figure.Date(s.Since)},
		[]string{"Value", figure.USDG(s.Value)},
		[]string{"Paid in", figure.USDG(s.Deposited)},
		[]string{"Taken out", figure.USDG(s.Withdrawn)},
		[]string{"Gain", figure.USDG(s.Gain) + ", on an average value of " + figure.USDG(s.AverageValue)},
		[]string{"Return", figure.Percent(*s.ReturnBps) + ", time-weighted"},
		[]string{"SPY, same time", optionalPercent(s.BenchmarkReturnBps)},
		[]string{"Worst fall", unsigned(*s.MaxDrawdownBps)},
		[]string{"Trades", fmt.Sprintf("%d by the operator, %d by the owner", counts["operator"], counts["owner"])},
	)
}

func statementSources(s *statement.Statement) (rows [][]string) {
	if s.ChainID != 0 {
		rows = append(rows, []string{"Desk", fmt.Sprintf("%s on chain %d", s.Desk, s.ChainID)})
	}
	if s.Verdict == statement.Verified {
		rows = append(rows, []string{"As of", fmt.Sprintf("block %d, %s", s.Block, minute(s.Time))})
	}
	if s.PricesAt != 0 {
		rows = append(rows, []string{"Oldest price", minute(s.PricesAt)})
	}
	for _, rpc := range s.RPCs {
		rows = append(rows, []string{"RPC", fmt.Sprintf("%s (%s)", plain.Line(rpc.URL), choosers[rpc.ChosenBy])})
	}
	return rows
}

// writeTable writes rows after a blank line. The first column is always aligned left.
func writeTable(out *strings.Builder, flags uint, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	var cells strings.Builder
	table := tabwriter.NewWriter(&cells, 0, 0, 3, ' ', flags)
	for _, row := range rows {
		_, _ = io.WriteString(table, strings.Join(row[1:], "\t")+"\t\n") // a Builder never fails
	}
	_ = table.Flush()
	out.WriteString("\n")
	for i, line := range strings.Split(cells.String(), "\n")[:len(rows)] {
		out.WriteString(strings.TrimRight(fmt.Sprintf("%-*s  %s", width, rows[i][0], line), " ") + "\n")
	}
}

// fixed cuts or pads a decimal to four places, so that a column's points line up.
func fixed(decimal string) string {
	whole, fraction, _ := strings.Cut(decimal, ".")
	return whole + "." + (fraction + "0000")[:4]
}

func unsigned(bps int64) string { return strings.TrimPrefix(figure.Percent(bps), "+") }

func optionalPercent(bps *int64) string {
	if bps == nil {
		return "no feed"
	}
	return figure.Percent(*bps)
}

func minute(t base.Time) string { return figure.Date(t) + " " + t.String()[11:16] + " UTC" }
