package calendar_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/calendar"
)

// The NYSE's published calendar, and the time zone database, against our arithmetic.
func TestSessionEveryHalfHourForThreeYears(t *testing.T) {
	closed := map[int]string{
		2026: "01-01 01-19 02-16 04-03 05-25 06-19 07-03 09-07 11-26 12-25",
		2027: "01-01 01-18 02-15 03-26 05-31 06-18 07-05 09-06 11-25 12-24",
		2028: "01-17 02-21 04-14 05-29 06-19 07-04 09-04 11-23 12-25",
	}
	early := map[int]string{2026: "11-27 12-24", 2027: "11-26", 2028: "07-03 11-24"}
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for at := time.Date(2026, 1, 1, 0, 0, 0, 0, newYork); at.Year() < 2029; at = at.Add(30 * time.Minute) {
		day, clock, bell, end := at.Format("01-02"), at.Format("15:04"), "16:00", "20:00"
		if strings.Contains(early[at.Year()], day) {
			bell, end = "13:00", "17:00"
		}
		want := "post"
		switch {
		case at.Weekday() == time.Saturday || at.Weekday() == time.Sunday || strings.Contains(closed[at.Year()], day) || clock < "04:00" || clock >= end:
			want = "closed"
		case clock < "09:30":
			want = "pre"
		case clock < bell:
			want = "regular"
		}
		if got := calendar.Session(base.Time(at.UnixMilli())); got != want {
			t.Fatalf("%v is %s, want %s", at, got, want)
		}
	}
}

func TestOpensAndClosesAroundChristmas(t *testing.T) {
	christmas := base.Date(2026, 12, 25) + 15*base.Hour
	if got := calendar.LastClose(christmas).String(); got != "2026-12-24T18:00:00.000Z" {
		t.Errorf("last close: %s", got)
	}
	open := calendar.NextOpen(christmas)
	if got := open.String(); got != "2026-12-28T14:30:00.000Z" {
		t.Errorf("next open: %s", got)
	}
	if got := calendar.MarketSeconds(calendar.LastClose(christmas)-base.Minute, open+base.Minute); got != 120 {
		t.Errorf("%d market seconds, want 120", got)
	}
}
