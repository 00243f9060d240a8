// Package reveal works out what an owner's "sealbook reveal" would publish, before anything is.
package reveal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sealbook/sealbook/shared/base"
)

// A Choice is the records dated before a time, within any of some ranges of seq or with no ranges.
type Choice struct {
	before base.Time
	ranges [][2]int64
	files  []string
}

// ReadChoice reads seqs and ranges, or else an age. With no names of files, it takes all of each record's.
func ReadChoice(args []string, olderThan string, files []string, now time.Time) (c Choice, err error) {
	if (len(args) == 0) == (olderThan == "") {
		return c, errors.New("name the records by seq, or give --older-than, but not both")
	}
	c.before, c.files = math.MaxInt64, files
	if olderThan != "" {
		age, err := time.ParseDuration(olderThan)
		if days, ok := strings.CutSuffix(olderThan, "d"); ok {
			var n uint64
			n, err = strconv.ParseUint(days, 10, 16)
			age = time.Duration(n) * 24 * time.Hour
		}
		if err != nil || age < 0 {
			return c, fmt.Errorf("--older-than %q is not an age, such as 90m, 12h or 30d", olderThan)
		}
		c.before = base.Time(now.Add(-age).UnixMilli())
	}
	for _, arg := range args {
		from, to, isRange := strings.Cut(arg, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.ParseInt(from, 10, 64)
		last, badLast := strconv.ParseInt(to, 10, 64)
		if badFirst != nil || badLast != nil || first < 1 || last < first {
			return c, fmt.Errorf("%q is not a record's seq, or a range such as 10-20", arg)
		}
		c.ranges = append(c.ranges, [2]int64{first, last})
	}
	return c, nil
}

// spans gives the ranges in order, with no seq twice. A slip of the hand is caught here, before anything is published.
func (c Choice) spans(records int64) (spans [][2]int64, err error) {
	if c.ranges == nil {
		return [][2]int64{{1, records}}, nil
	}
	var done int64
	for _, r := range slices.SortedFunc(slices.Values(c.ranges), func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) }) {
		if r[1] > records {
			return nil, fmt.Errorf("there is no record %d, since the desk has only %d; nothing was revealed", r[1], records)
		}
		if r[1] > done {
			spans, done = append(spans, [2]int64{max(r[0], done+1), r[1]}), r[1]
		}
	}
	return spans, nil
}

func (c Choice) takesFile(name string) bool {
	return len(c.files) == 0 || slices.Contains(c.files, name)
}
