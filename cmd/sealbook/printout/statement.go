package printout

import (
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"text/tabwriter"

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
	fmt.Fprintf(&out, "%s: %s\n", strings.ToUpper(string(s.Verdict)), base.PlainLine(s.Summary))
	for _, caveat := range s.Caveats {
		fmt.Fprintf(&out, "  ! %s\n", base.PlainLine(caveat.Text))
	}
	writeTable(&out, 0, statementFigures(s))
	if s.ReturnBps != nil {
		fmt.Fprintf(&out, "\n%s\n", statement.Follower)
	}
	if len(s.Holdings) > 0 {
		rows := [][]string{{"Holding", "Amount", "Price", "Value", "Share"}}
		for _, h := range s.Holdings {
			price := ""
			if h.Price != nil {
				price = fixed(base.FormatDecimal(h.Price, base.PriceDecimals))
			}
			rows = append(rows, []string{h.Symbol, fixed(base.FormatDecimal(h.Units, h.Decimals)), price, base.FormatUSDG(h.Value), unsigned(h.WeightBps)})
		}
		writeTable(&out, tabwriter.AlignRight, rows)
	}
	if len(s.Months) > 0 {
		rows := [][]string{{"Month", "Return", "SPY", "Value at its end"}}
		for _, m := range s.Months {
			rows = append(rows, []string{m.Name, base.FormatPercent(m.ReturnBps), optionalPercent(m.BenchmarkReturnBps), base.FormatUSDG(m.Value)})
		}
		writeTable(&out, tabwriter.AlignRight, rows)
	}
	writeOthers(&out, s.Others)
	writeTable(&out, 0, statementSources(s))
	if s.UnaskedRPC != "" {
		fmt.Fprintln(&out, base.PlainLine(unaskedLine(s.UnaskedRPC)))
	}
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
	gain := base.FormatUSDG(s.Gain) + ", on an average value of " + base.FormatUSDG(s.AverageValue)
	// Less than a cent is rounding.
	if s.FillSurplus.Cmp(big.NewInt(10_000)) >= 0 {
		gain += ", leaving out " + base.FormatUSDG(s.FillSurplus) + " by which fills beat the feeds"
	}
	return append(rows,
		[]string{"Since", base.FormatDate(s.Since)},
		[]string{"Funded days", strconv.FormatInt(*s.FundedDays, 10)},
		[]string{"Value", base.FormatUSDG(s.Value)},
		[]string{"Paid in", base.FormatUSDG(s.Deposited)},
		[]string{"Taken out", base.FormatUSDG(s.Withdrawn)},
		[]string{"Gain", gain},
		[]string{"Return", base.FormatPercent(*s.ReturnBps) + ", time-weighted"},
		[]string{"  The desk's own", base.FormatPercent(*s.OwnReturnBps)},
		[]string{"  Its follower's", base.FormatPercent(*s.FollowerReturnBps)},
		[]string{"SPY, same time", optionalPercent(s.BenchmarkReturnBps)},
		[]string{"Worst fall", unsigned(*s.MaxDrawdownBps)},
		[]string{"Trades", fmt.Sprintf("%d by the operator, %d by the owner", counts["operator"], counts["owner"])},
	)
}

func writeOthers(out *strings.Builder, o *statement.Others) {
	if o == nil {
		return
	}
	if o.Verdict != statement.Verified {
		fmt.Fprintf(out, "\nThe search for other desks is inconclusive. %s\n", base.PlainLine(o.Summary))
		return
	}
	fmt.Fprintf(out, "\n%s\n%s\n", o.Summary, statement.OthersLimit)
	var rows [][]string
	for _, signer := range o.Signers {
		rows = append(rows, []string{"Signer", fmt.Sprintf("%s, with %d transactions", signer.Address, signer.Transactions)})
		for _, other := range o.Desks {
			if other.Deployer == signer.Address {
				rows = append(rows, []string{"  deployed", other.Desk.String()})
			}
		}
	}
	writeTable(out, 0, rows)
	if len(o.Desks) > 0 {
		out.WriteString("\nGive any of those desks to 'sealbook statement' for its return.\n")
	}
}

func statementSources(s *statement.Statement) (rows [][]string) {
	if s.ChainID != 0 {
		rows = append(rows, []string{"Desk", fmt.Sprintf("%s on chain %d", s.Desk, s.ChainID)})
	}
	if s.Verdict == statement.Verified {
		operator := "none"
		if !s.Operator.IsZero() {
			operator = s.Operator.String()
		}
		rows = append(rows, []string{"Owner", s.Owner.String()}, []string{"Operator", operator})
		rows = append(rows, []string{"As of", fmt.Sprintf("block %d, %s", s.Block, minute(s.Time))})
	}
	if s.PricesAt != 0 {
		rows = append(rows, []string{"Oldest price", minute(s.PricesAt)})
	}
	for _, rpc := range s.RPCs {
		rows = append(rows, []string{"RPC", fmt.Sprintf("%s (%s)", base.PlainLine(rpc.URL), choosers[rpc.ChosenBy])})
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

func unsigned(bps int64) string { return strings.TrimPrefix(base.FormatPercent(bps), "+") }

func optionalPercent(bps *int64) string {
	if bps == nil {
		return "no feed"
	}
	return base.FormatPercent(*bps)
}

func minute(t base.Time) string { return base.FormatDate(t) + " " + t.String()[11:16] + " UTC" }
