package export

import "testing"

func TestWarningsComeBeforeAHostsLimits(t *testing.T) {
	if got := limitWarnings(Report{Files: 17_000, Bytes: 800e6}, ""); got != nil {
		t.Errorf("got %v", got)
	}
	if got := limitWarnings(Report{Files: 19_000, Bytes: 950e6}, "records/0.jsonl"); len(got) != 3 {
		t.Errorf("got %v", got)
	}
}
