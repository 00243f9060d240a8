package agentstate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rules"
)

// A Request is a move that waits for the owner's answer.
type Request struct {
	rules.Request
	Move string // such as "buy NVDA for 100 USDG"
	Why  string // may hold a model's words
}

// Requests lists those that can still be answered, oldest first.
func (d Desk) Requests(ctx context.Context, now base.Time) ([]Request, error) {
	tip, err := d.Tip(ctx)
	if err != nil || tip.Decision == nil {
		return nil, err
	}
	word, err := d.Word(ctx)
	if err != nil {
		return nil, err
	}
	var open []Request
	for _, r := range tip.Decision.Requests() {
		if now > r.Expires || slices.ContainsFunc(word.Approvals, func(a rules.Approval) bool { return a.Seq == r.Seq }) {
			continue
		}
		asked, err := ledger.New(d.DB).Record(ctx, d.Address, int64(r.Seq))
		if err != nil {
			return nil, err
		}
		body := asked.Value()
		why := body.Get("candidate").Get("why").Str() + " " + body.Get("serv").Get("decision").Get("headline").Str()
		open = append(open, Request{r, Move(body), strings.TrimSpace(why)})
	}
	slices.SortFunc(open, func(a, b Request) int { return int(a.Seq) - int(b.Seq) })
	return open, nil
}

// Answer leaves the owner's answer for the next look. An answer cannot be taken
// back, since that look may have begun.
func (d Desk) Answer(ctx context.Context, answer rules.Approval, note string) (Request, error) {
	open, err := d.Requests(ctx, answer.At)
	if err != nil {
		return Request{}, err
	}
	if i := slices.IndexFunc(open, func(r Request) bool { return r.Seq == answer.Seq }); i >= 0 {
		tag, err := d.DB.Exec(ctx, `INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			d.Address[:], answer.Seq, answer.Approved, int64(answer.At), answer.Via, []byte(note))
		if err != nil || tag.RowsAffected() > 0 {
			return open[i], err
		}
	}
	return Request{}, fmt.Errorf("record %d is no open request: it asked nothing, has its answer, or has expired; see `sealbook approvals list`", answer.Seq)
}

// Move puts a record's candidate in words, or gives "" if it has none.
func Move(body canon.Value) string {
	candidate, preview := body.Get("candidate"), body.Get("preview")
	symbol, in, out := candidate.Get("symbol").Str(), candidate.Get("amountIn").Str(), ""
	if !preview.IsNull() {
		in, out = preview.Get("amountIn").Str(), " for about "+short(preview.Get("expectedOut").Str())+" USDG"
	}
	switch candidate.Get("side").Str() {
	case "buy":
		return "buy " + symbol + " for " + in + " USDG"
	case "sell":
		return "sell " + short(in) + " " + symbol + out
	case "sweep":
		return "put " + in + " USDG into the vault"
	case "redeem":
		return "redeem " + short(in) + " vault shares" + out
	}
	return ""
}

// short cuts a decimal to six places.
func short(amount string) string {
	if point := strings.IndexByte(amount, '.'); point >= 0 {
		return amount[:min(len(amount), point+7)]
	}
	return amount
}
