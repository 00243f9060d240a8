// Package calendar knows when the New York Stock Exchange is open. It works by
// rule, so it needs no table that would age, and it cannot know of a closure
// that was not planned. Released rules rest on it, so its answers never change.
package calendar

import "github.com/sealbook/sealbook/shared/base"

const (
	sunday   = 0
	monday   = 1
	thursday = 4
	friday   = 5
	saturday = 6

	regularOpen = 9*base.Hour + 30*base.Minute
)

// A Day is a date in New York, held as midnight UTC of that date.
type Day base.Time

func date(year, month, dayOfMonth int) Day { return Day(base.Date(year, month, dayOfMonth)) }

// Plus is the date so many days later.
func (d Day) Plus(days int) Day { return d + Day(base.Day)*Day(days) }

// 1 January 1970 was a Thursday.
func (d Day) weekday() int { return (int(base.Time(d)/base.Day)%7 + 7 + thursday) % 7 }

// onOrAfter is the first such weekday from d on.
func (d Day) onOrAfter(weekday int) Day { return d.Plus((weekday - d.weekday() + 7) % 7) }

// observed moves a holiday off the weekend.
func (d Day) observed() Day {
	switch d.weekday() {
	case saturday:
		return d.Plus(-1)
	case sunday:
		return d.Plus(1)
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

// DayOf is the date in New York at t.
func DayOf(t base.Time) Day { return date((t - behindUTC(t)).Date()) }

// at is the instant of a clock time on a trading day, when clocks never change.
func (d Day) at(clock base.Time) base.Time {
	return base.Time(d) + clock + behindUTC(base.Time(d)+12*base.Hour)
}

// easter follows the Gregorian computus.
func easter(year int) Day {
	golden, century, rest := year%19, year/100, year%100
	moon := (19*golden + century - century/4 - (century-(century+8)/25+1)/3 + 15) % 30
	toSunday := (32 + 2*(century%4) + 2*(rest/4) - moon - rest%4) % 7
	return date(year, 3, 22).Plus(moon + toSunday - 7*((golden+11*moon+22*toSunday)/451))
}

func thanksgiving(year int) Day { return date(year, 11, 22).onOrAfter(thursday) }

// Trades reports whether the exchange opens on this date.
func (d Day) Trades() bool {
	year, _, _ := base.Time(d).Date()
	switch d {
	// Only this year's New Year counts: one on a Saturday closes no day of December.
	case date(year, 1, 1).observed(), date(year, 1, 15).onOrAfter(monday), date(year, 2, 15).onOrAfter(monday),
		easter(year).Plus(-2), date(year, 5, 25).onOrAfter(monday), date(year, 6, 19).observed(),
		date(year, 7, 4).observed(), date(year, 9, 1).onOrAfter(monday), thanksgiving(year), date(year, 12, 25).observed():
		return false
	}
	return d.weekday() != saturday && d.weekday() != sunday
}

// Close is the closing bell of a date on which the exchange opens.
func (d Day) Close() base.Time {
	year, _, _ := base.Time(d).Date()
	if d == date(year, 7, 3) || d == thanksgiving(year).Plus(1) || d == date(year, 12, 24) {
		return d.at(13 * base.Hour)
	}
	return d.at(16 * base.Hour)
}

// Session names the NYSE session at t: "pre", "regular", "post" or "closed".
func Session(t base.Time) string {
	switch d := DayOf(t); {
	case !d.Trades() || t < d.at(4*base.Hour) || t >= d.Close()+4*base.Hour:
		return "closed"
	case t < d.at(regularOpen):
		return "pre"
	case t < d.Close():
		return "regular"
	}
	return "post"
}

// IsOpen reports whether t is in the regular session.
func IsOpen(t base.Time) bool { return Session(t) == "regular" }

// NextOpen is the first opening bell after t.
func NextOpen(t base.Time) base.Time {
	d := DayOf(t)
	for !d.Trades() || d.at(regularOpen) <= t {
		d = d.Plus(1)
	}
	return d.at(regularOpen)
}

// LastClose is the last closing bell at or before t.
func LastClose(t base.Time) base.Time {
	d := DayOf(t)
	for !d.Trades() || d.Close() > t {
		d = d.Plus(-1)
	}
	return d.Close()
}

// MarketSeconds counts the regular session's seconds between two times, over
// the last 30 days at most.
func MarketSeconds(from, to base.Time) int64 {
	var total base.Time
	from = max(from, to-30*base.Day)
	for d, last := DayOf(from), DayOf(to); d <= last; d = d.Plus(1) {
		if d.Trades() {
			total += max(0, min(to, d.Close())-max(from, d.at(regularOpen)))
		}
	}
	return total.Unix()
}
