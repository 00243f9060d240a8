package backtest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sealbook/sealbook/shared/base"
)

const builtin = "builtin"

// A Report is how a mandate would have done. docs/reference/backtest.md explains its members.
type Report struct {
	Simulation bool      `json:"simulation"`
	Desk       string    `json:"desk"`
	Strategy   string    `json:"strategy"`
	Advisor    string    `json:"advisor"`
	From       string    `json:"from"`
	To         string    `json:"to"`
	DepthAt    base.Time `json:"depthAt"`
	StartUsdg  USDG      `json:"startUsdg"`
	ValueUsdg  USDG      `json:"valueUsdg"`
	Returns
	MaxDrawdownBps  int64          `json:"maxDrawdownBps"`
	Trades          int            `json:"trades"`
	CostsUsdg       USDG           `json:"costsUsdg"`
	Questions       int            `json:"questions"`
	FailedQuestions int            `json:"failedQuestions"`
	LossStoppedAt   *base.Time     `json:"lossStoppedAt"`
	Months          []Month        `json:"months"`
	Limits          map[string]int `json:"limits"`
	Cuts            map[string]int `json:"cuts"`
	LeavesOut       []string       `json:"leavesOut"`

	points []point
}

// Returns are those of the mandate, of buying its weights once, and of equal parts of its assets.
type Returns struct {
	ReturnBps          int64 `json:"returnBps"`
	HoldReturnBps      int64 `json:"holdReturnBps"`
	BenchmarkReturnBps int64 `json:"benchmarkReturnBps"`
}

// A Month is a calendar month in UTC, or the part of it that was simulated.
type Month struct {
	Month string `json:"month"`
	Returns
	Trades int `json:"trades"`
}

// A point is one of the chart's, with the trades since the one before.
type point struct {
	Time             base.Time
	Value, Benchmark USDG
	Buys, Sells      int
}

// USDG is an amount in its smallest unit. In JSON it is decimal text, as in records.
type USDG struct{ Int *big.Int }

// MarshalText implements encoding.TextMarshaler.
func (u USDG) MarshalText() ([]byte, error) {
	return []byte(base.FormatDecimal(u.Int, base.USDGDecimals)), nil
}

func (u USDG) String() string { return base.FormatUSDG(u.Int) }

// ModelMayKnow is the warning that goes with any result of a model's.
const ModelMayKnow = "A model may know this period from its training, and so do better here than it will with real money."

func leavesOut(r *Report) []string {
	all := []string{
		"Gaps between pool and feed. Here a pool always stands at its feed's last answer. " +
			"Real pools have stood about 0.4% away on a weeknight, and 2.5% over a weekend.",
		"Moves between a feed's answers, which come only after a change of 0.5% or a day.",
		"Changes in depth. Each fill pays the pool's fee, and the impact that its liquidity of " +
			base.FormatDate(r.DepthAt) + " would give if it held at every price.",
		"Gas, the model's bill, the vault's yield, paused tokens, outages, and the time that you take to approve.",
	}
	if r.Advisor != builtin {
		all = append(all, "Hindsight. "+ModelMayKnow)
	}
	return all
}

// A figure is one line of a report, for a person.
type figure struct{ Name, Value string }

// words are a report as both the terminal and the page say it.
type words struct {
	Heading, Period, Notice string
	Figures                 []figure
	Warnings                []string
	Months                  [][]string // the first row names the columns
	Limits                  []figure
	LeavesOut               []string
}

func (r *Report) words() words {
	once, advisor := "The same weights, bought once", "the built-in advisor"
	if r.Strategy == "thesis" {
		once = "The advisor's first weights, bought once"
	}
	if r.Advisor != builtin {
		advisor = base.PlainLine(r.Advisor)
	}
	w := words{
		Heading: "Backtest of " + base.PlainLine(r.Desk),
		Period:  r.From + " to " + r.To,
		Notice:  "This is a simulation, with " + advisor + " answering. No money moved, and past prices do not predict future ones.",
		Figures: []figure{
			{"Return", base.FormatPercent(r.ReturnBps)},
			{once, base.FormatPercent(r.HoldReturnBps)},
			{"Benchmark: equal parts, no cash", base.FormatPercent(r.BenchmarkReturnBps)},
			{"Largest fall from a high", base.FormatPercent(-r.MaxDrawdownBps)},
			{"Value at the start", r.StartUsdg.String()},
			{"Value at the end", r.ValueUsdg.String()},
			{"Trades", strconv.Itoa(r.Trades)},
			{"Fees and price impact", r.CostsUsdg.String()},
		},
		Warnings:  r.warnings(),
		Months:    [][]string{{"Month", "Return", "Bought once", "Benchmark", "Trades"}},
		Limits:    slices.Concat(counts(r.Limits, "stopped a trade"), counts(r.Cuts, "cut a target")),
		LeavesOut: r.LeavesOut,
	}
	for _, m := range r.Months {
		w.Months = append(w.Months, []string{
			m.Month, base.FormatPercent(m.ReturnBps), base.FormatPercent(m.HoldReturnBps),
			base.FormatPercent(m.BenchmarkReturnBps), strconv.Itoa(m.Trades),
		})
	}
	return w
}

func (r *Report) warnings() (all []string) {
	if r.LossStoppedAt != nil {
		all = append(all, "The loss stop was passed on "+base.FormatDate(*r.LossStoppedAt)+
			". Nothing was traded after that, since only the owner can lift it.")
	}
	if r.Strategy == "thesis" && r.Advisor == builtin {
		all = append(all, "The built-in advisor cannot read your thesis: it leans toward what has risen. "+
			"With --ask-model, your model answers.")
	}
	if r.FailedQuestions > 0 {
		all = append(all, fmt.Sprintf("%d of %d questions brought no decision.", r.FailedQuestions, r.Questions))
	}
	return all
}

// counts lists the limits by their codes, the most frequent first.
func counts(byCode map[string]int, did string) (all []figure) {
	order := func(a, b string) int { return cmp.Or(byCode[b]-byCode[a], strings.Compare(a, b)) }
	for _, code := range slices.SortedFunc(maps.Keys(byCode), order) {
		times := fmt.Sprintf("%d times", byCode[code])
		if byCode[code] == 1 {
			times = "once"
		}
		all = append(all, figure{code, did + " " + times})
	}
	return all
}

// Print writes the report for a person at a terminal.
func (r *Report) Print(out io.Writer) error {
	said, w := r.words(), tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s, %s\n%s\n\n", said.Heading, said.Period, said.Notice)
	for _, f := range said.Figures {
		fmt.Fprintf(w, "%s\t%s\n", f.Name, f.Value)
	}
	for _, warning := range said.Warnings {
		fmt.Fprintf(w, "\n! %s\n", warning)
	}
	fmt.Fprintln(w)
	for _, row := range said.Months {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	fmt.Fprintln(w, "\nLimits:")
	for _, f := range said.Limits {
		fmt.Fprintf(w, "  %s\t%s\n", f.Name, f.Value)
	}
	if len(said.Limits) == 0 {
		fmt.Fprintln(w, "  None stopped a trade.")
	}
	fmt.Fprintln(w, "\nThe simulation leaves out:")
	for _, text := range said.LeavesOut {
		fmt.Fprintf(w, "  - %s\n", text)
	}
	return w.Flush()
}
