package base

import "errors"

// A Time is an instant, in milliseconds since 1970 UTC, or the span between two.
// It converts with time.UnixMilli. The standard formatter is kept out because
// of what it adds to the wasm module.
type Time int64

// Spans of time.
const (
	Second Time = 1000
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

var errTime = errors.New("not a time: want a real date and time such as 2026-09-22T20:00:00.000Z")

// ParseTime reads a UTC time with seconds and a fraction of any length or none.
// Digits past the millisecond are dropped.
func ParseTime[T string | []byte](text T) (Time, error) {
	const layout = "0000-00-00T00:00:00"
	end := len(text) - 1
	if end < len(layout) || text[end] != 'Z' {
		return 0, errTime
	}
	var fields [6]int
	for i, field := 0, 0; i < len(layout); i++ {
		switch c := text[i]; {
		case layout[i] == '0' && '0' <= c && c <= '9':
			fields[field] = fields[field]*10 + int(c-'0')
		case layout[i] != '0' && layout[i] == c:
			field++
		default:
			return 0, errTime
		}
	}
	if end > len(layout) && (text[len(layout)] != '.' || end == len(layout)+1) {
		return 0, errTime
	}
	var millis Time
	for i, unit := len(layout)+1, Time(100); i < end; i, unit = i+1, unit/10 {
		if text[i] < '0' || text[i] > '9' {
			return 0, errTime
		}
		millis += Time(text[i]-'0') * unit
	}
	date := Date(fields[0], fields[1], fields[2])
	if _, month, day := date.Date(); month != fields[1] || day != fields[2] || fields[3] > 23 || fields[4] > 59 || fields[5] > 59 {
		return 0, errTime
	}
	return date + Time(fields[3])*Hour + Time(fields[4])*Minute + Time(fields[5])*Second + millis, nil
}

// The calendar is counted from 1 March of the year -400, so that a leap day
// ends its year and every year from 0 on is positive.
const (
	daysPerEra  = 146097
	daysToEpoch = 719468 + daysPerEra
)

// Date is midnight UTC of a day. A day past the month's end runs into the next.
func Date(year, month, day int) Time {
	y, m := year+400, month-3
	if m < 0 {
		y, m = y-1, m+12
	}
	return Time(y*365+y/4-y/100+y/400+(153*m+2)/5+day-1-daysToEpoch) * Day
}

// Date is the UTC day that holds t.
func (t Time) Date() (year, month, day int) {
	days := int((t + daysToEpoch*Day) / Day)
	ofEra := days % daysPerEra
	y := (ofEra - ofEra/1460 + ofEra/36524 - ofEra/146096) / 365
	ofYear := ofEra - (365*y + y/4 - y/100)
	m := (5*ofYear + 2) / 153
	return days/daysPerEra*400 + y - 400 + m/10, (m+2)%12 + 1, ofYear - (153*m+2)/5 + 1
}

// Unix is t in whole seconds, as a block states it.
func (t Time) Unix() int64 { return int64(t / Second) }

// String writes t as records do: 2026-09-22T20:00:00.000Z.
func (t Time) String() string {
	year, month, day := t.Date()
	clock := t - Date(year, month, day)
	out := []byte("0000-00-00T00:00:00.000Z")
	for _, field := range [][3]int{
		{0, 4, year}, {5, 7, month}, {8, 10, day}, {11, 13, int(clock / Hour)},
		{14, 16, int(clock % Hour / Minute)}, {17, 19, int(clock % Minute / Second)}, {20, 23, int(clock % Second)},
	} {
		for i, n := field[1]-1, field[2]; i >= field[0] && n > 0; i, n = i-1, n/10 {
			out[i] = byte('0' + n%10)
		}
	}
	return string(out)
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTime(text)
	return err
}
