package advisor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/rules"
)

func TestBuiltinTiming(t *testing.T) {
	for _, c := range []struct {
		side   string
		open   bool
		gapBps int
		want   string
	}{
		{"buy", false, 60, "ACT_NOW"}, {"buy", false, 75, "WAIT_REOPEN"}, {"sell", false, 200, "ACT_NOW"}, {"sell", false, -75, "WAIT_REOPEN"},
		{"buy", true, 69, "ACT_NOW"}, {"buy", true, 70, "ACT_PART"}, {"buy", true, 150, "DECLINE"}, {"buy", true, -150, "ACT_NOW"},
	} {
		a := Builtin{}.Ask(t.Context(), &rules.Question{Snapshot: fmt.Appendf(nil, `{"question":{"candidate":{"side":%q,"symbol":"SPY"},
			"evidence":[{"anchored":%v},{"gapBps":%d},{"costBps":5},{"countsAgainstLimitsUsdg":"50"}]}}`, c.side, c.open, c.gapBps)})
		if a.Mode != "builtin" || !strings.Contains(a.Raw, `"option":"`+c.want+`","partPercent"`) {
			t.Errorf("%+v: %s", c, a.Raw)
		}
	}
}

func TestBuiltinTarget(t *testing.T) {
	a := Builtin{}.Ask(t.Context(), &rules.Question{Snapshot: []byte(`{"question":null,"rules":{"maxWeightPct":35,"minCashPct":10},"assets":[
		{"sym":"UP","changePct":{"d1":-1,"d3":6}},{"sym":"NEW","changePct":{"d3":null}},{"sym":"DOWN","changePct":{"h6":-6}}]}`)})
	const want = `[{"symbol":"UP","weightPct":35},{"symbol":"NEW","weightPct":26},{"symbol":"DOWN","weightPct":13}]`
	if !strings.Contains(a.Raw, want) || !strings.Contains(a.Raw, "toward UP (+6.00%)") {
		t.Error(a.Raw)
	}
}
