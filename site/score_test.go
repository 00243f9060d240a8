package site_test

import (
	"strings"
	"testing"
)

func (w *world) testScore(t *testing.T) {
	all := w.of(w.demo.Gateway)
	hit, miss, hidden := all[6], all[7], all[8]
	h := newHost(t, w.export)
	r := newReader(t, w.browser, h.url)
	r.screen(375, "light")
	r.visit(hit.agent())
	r.awaits("main", "Check the score")
	r.lacks("main", "Brier", "Hits", "Miss")
	r.press("Check the score")
	r.verdict("#score", "verified")
	r.sees("#score", "Hits", "1 of them hidden", "Always one half", "0.250", "Always “up”", "Still open", "may have written their prices", "cannot place 1 hidden forecast")
	r.Click("#score .forecasts + button")
	r.sees("#score .forecasts", "AAPL higher by", "with a chance of 20%", "Hit From $", "Miss From $", "a withheld chance")
	if !r.holds(`document.querySelectorAll(".calibration circle").length > 1`) {
		t.Error("the calibration chart has no dots")
	}
	r.accessible()
	r.fitsAPhone()

	for d, want := range map[*decision][2]string{
		&hit:    {"There is a chance of 20% that the price of AAPL will be higher", "Hit The price went the way that it said."},
		&miss:   {"There is a chance of 40% that the price of NVDA will be higher", "Miss The price went the other way."},
		&hidden: {"That chance is not shown.", "Hidden, so a miss"},
	} {
		r.visit(d.page())
		r.sees(".story", want[0], "Press Check it to find out")
		r.lacks(".story", "First price")
		r.press("Check it")
		r.awaits(".story", want[1])
		r.sees(".story", "First price", "Last price", "may have written their prices")
	}
	r.fitsAPhone()

	// The site can hide neither a miss nor the check.
	h.edit(miss.data()+"summary.json", func(summary []byte) []byte {
		return []byte(strings.Replace(string(summary), `"forecasts":`, `"none":`, 1))
	})
	h.remove(w.bodies(t, miss)[0])
	r.visit(miss.agent())
	r.unfold()
	r.press("Check the score")
	r.verdict("#score", "inconclusive")
	r.lacks("#score", "Hits", "Brier")
}
