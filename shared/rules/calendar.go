package rules

import "github.com/sealbook/sealbook/shared/base"

// The NYSE's calendar is worked out by rule, so it needs no table that would
// age. It cannot know of a closure that was not planned.

const (
	sunday   = 0
	monday   = 1
	thursday = 4
	friday   = 5
	saturday = 6

	regularOpen = 9*base.Hour + 30*base.Minute
)

// A day is a date in New York, held as midnight UTC of that date.
type day base.Time

func date(year, month, dayOfMonth int) day { return day(base.Date(year, month, dayOfMonth)) }

func (d day) plus(days int) day { return d + day(base.Day)*day(days) }

// 1 January 1970 was a Thursday.
func (d day) weekday() int { return (int(base.Time(d)/base.Day)%7 + 7 + thursday) % 7 }

// onOrAfter is the first such weekday from d on.
func (d day) onOrAfter(weekday int) day { return d.plus((weekday - d.weekday() + 7) % 7) }

// observed moves a holiday off the weekend.
func (d day) observed() day {
	switch d.weekday() {
	case saturday:
		return d.plus(-1)
	case sunday:
		return d.plus(1)
	}
	return d
}

// behindUTC is New York's offset at t. Summer time runs from 02:00 on the second
// Sunday of March to 02:00 on the first Sunday of November.
func behindUTC(t base.Time) base.Time {
	year, _, _ := t.Date()
	from := base.Time(date(year, 3, 8).onOrAfter(sunday)) + 7*base.Hour
	until := base.Time(date(year, 11, 1).onOrAfter(sunday)) + 6*base.Hour
	if from <= t && t < until {
		return 4 * base.Hour
	}
	return 5 * base.Hour
}

func dayOf(t base.Time) day { return date((t - behindUTC(t)).Date()) }

// at is the instant of a clock time on a trading day, when clocks never change.
func (d day) at(clock base.Time) base.Time {
	return base.Time(d) + clock + behindUTC(base.Time(d)+12*base.Hour)
}

// easter follows the Gregorian computus.
func easter(year int) day {
	golden, century, rest := year%19, year/100, year%100
	moon := (19*golden + century - century/4 - (century-(century+8)/25+1)/3 + 15) % 30
	toSunday := (32 + 2*(century%4) + 2*(rest/4) - moon - rest%4) % 7
	return date(year, 3, 22).plus(moon + toSunday - 7*((golden+11*moon+22*toSunday)/451))
}

func thanksgiving(year int) day { return date(year, 11, 22).onOrAfter(thursday) }

func (d day) trades() bool {
	year, _, _ := base.Time(d).Date()
	switch d {
	// Only this year's New Year counts: one on a Saturday closes no day of December.
	case date(year, 1, 1).observed(), date(year, 1, 15).onOrAfter(monday), date(year, 2, 15).onOrAfter(monday),
		easter(year).plus(-2), date(year, 5, 25).onOrAfter(monday), date(year, 6, 19).observed(),
		date(year, 7, 4).observed(), date(year, 9, 1).onOrAfter(monday), thanksgiving(year), date(year, 12, 25).observed():
		return false
	}
	return d.weekday() != saturday && d.weekday() != sunday
}

func (d day) close() base.Time {
	year, _, _ := base.Time(d).Date()
	if d == date(year, 7, 3) || d == thanksgiving(year).plus(1) || d == date(year, 12, 24) {
		return d.at(13 * base.Hour)
	}
	return d.at(16 * base.Hour)
}

// Session names the NYSE session at t: "pre", "regular", "post" or "closed".
func Session(t base.Time) string {
	switch d := dayOf(t); {
	case !d.trades() || t < d.at(4*base.Hour) || t >= d.close()+4*base.Hour:
		return "closed"
	case t < d.at(regularOpen):
		return "pre"
	case t < d.close():
		return "regular"
	}
	return "post"
}

func isOpen(t base.Time) bool { return Session(t) == "regular" }

// nextOpen is the first opening bell after t.
func nextOpen(t base.Time) base.Time {
	d := dayOf(t)
	for !d.trades() || d.at(regularOpen) <= t {
		d = d.plus(1)
	}
	return d.at(regularOpen)
}

// lastClose is the last closing bell at or before t.
func lastClose(t base.Time) base.Time {
	d := dayOf(t)
	for !d.trades() || d.close() > t {
		d = d.plus(-1)
	}
	return d.close()
}

// marketSeconds counts the regular session's seconds between two times, over
// the last 30 days at most.
func marketSeconds(from, to base.Time) int64 {
	var total base.Time
	from = max(from, to-30*base.Day)
	for d, last := dayOf(from), dayOf(to); d <= last; d = d.plus(1) {
		if d.trades() {
			total += max(0, min(to, d.close())-max(from, d.at(regularOpen)))
		}
	}
	return total.Unix()
}
