package rpccache

import (
	"cmp"
	"encoding/json"
	"slices"
)

type log struct {
	Block number
	JSON  json.RawMessage
}

// A logSet is all the logs of one filter in some ranges of blocks.
type logSet struct {
	Ranges [][2]number // first and last block, in order of the first
	Logs   []log       // in the chain's order
}

// firstGap is the first block, from this one on, whose logs are not known.
func (s *logSet) firstGap(from number) number {
	for _, r := range s.Ranges {
		if r[0] <= from {
			from = max(from, r[1]+1)
		}
	}
	return from
}

func (s *logSet) within(from, to number) []log {
	return slices.DeleteFunc(slices.Clone(s.Logs), func(l log) bool { return l.Block < from || l.Block > to })
}

// put makes those of the logs that are in a range the range's only ones.
func (s *logSet) put(from, to number, logs []log) {
	if from > to {
		return
	}
	s.Logs = slices.DeleteFunc(s.Logs, func(l log) bool { return from <= l.Block && l.Block <= to })
	s.Logs = append(s.Logs, (&logSet{Logs: logs}).within(from, to)...)
	slices.SortStableFunc(s.Logs, func(a, b log) int { return cmp.Compare(a.Block, b.Block) })

	ranges := append(slices.Clone(s.Ranges), [2]number{from, to})
	slices.SortFunc(ranges, func(a, b [2]number) int { return cmp.Compare(a[0], b[0]) })
	s.Ranges = ranges[:1]
	for _, r := range ranges[1:] {
		if last := &s.Ranges[len(s.Ranges)-1]; r[0] <= last[1]+1 {
			last[1] = max(last[1], r[1])
		} else {
			s.Ranges = append(s.Ranges, r)
		}
	}
}

func parseLogs(result json.RawMessage) ([]log, error) {
	var texts []json.RawMessage
	if err := json.Unmarshal(result, &texts); err != nil {
		return nil, err
	}
	logs := make([]log, len(texts))
	for i, text := range texts {
		var place struct{ BlockNumber number }
		if err := json.Unmarshal(text, &place); err != nil {
			return nil, err
		}
		logs[i] = log{place.BlockNumber, text}
	}
	return logs, nil
}

func joinLogs(logs []log) json.RawMessage {
	texts := make([]json.RawMessage, len(logs))
	for i, l := range logs {
		texts[i] = l.JSON
	}
	joined, _ := json.Marshal(texts) // each was read as JSON
	return joined
}
