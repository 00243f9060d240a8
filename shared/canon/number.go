package canon

import (
	"strconv"
	"strings"
)

// maxInt is 2^53-1: past it, doubles no longer tell integers apart.
const maxInt = 1<<53 - 1

// exactDigits is how many digits any integer may have and still be a double.
const exactDigits = 15

func (r *reader) number() bool {
	start := r.at
	r.take('-')
	if r.take('0') {
		if isDigit(r.next()) {
			return r.fail("not JSON: a number starts with a needless zero")
		}
	} else if !r.digits() {
		return false
	}
	whole := r.at
	if r.take('.') && !r.digits() {
		return false
	}
	if r.take('e') || r.take('E') {
		_ = r.take('+') || r.take('-')
		if !r.digits() {
			return false
		}
	}
	text := r.text[start:r.at]
	if r.at == whole && len(text) <= exactDigits && text != "-0" {
		return true
	}
	short, ok := readDecimal(text).shortest()
	if !ok {
		r.at = start
		return r.fail("a number is too large for RFC 8785, which stops at about 1.8e308")
	}
	if short != text {
		r.drop(start)
		r.out = append(r.out, short...)
	}
	return true
}

func (r *reader) digits() bool {
	start := r.at
	for isDigit(r.next()) {
		r.at++
	}
	return r.at > start || r.unexpected("a digit")
}

// A decimal is the exact value 0.digits × 10^point. Its digits neither start
// nor end with a zero, so zero has none.
type decimal struct {
	negative bool
	digits   string
	point    int
}

// readDecimal takes a number that has been accepted, in time linear in its length.
func readDecimal(text string) (d decimal) {
	text, d.negative = strings.CutPrefix(text, "-")
	if e := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); e >= 0 {
		for _, c := range []byte(text[e+1:]) {
			// An exponent beyond any text's length decides the matter whatever else it is.
			if isDigit(c) && d.point <= 2*MaxBytes {
				d.point = d.point*10 + int(c-'0')
			}
		}
		if text[e+1] == '-' {
			d.point = -d.point
		}
		text = text[:e]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	d.digits = strings.TrimLeft(whole+fraction, "0")
	d.point += len(d.digits) - len(fraction)
	d.digits = strings.TrimRight(d.digits, "0")
	return d
}

// integer is d when that is exactly an integer of at most 2^53-1 in size.
func (d decimal) integer() (n int64, ok bool) {
	if d.digits == "" {
		return 0, true
	}
	if d.point < len(d.digits) || d.point > exactDigits+1 {
		return 0, false
	}
	for i := range d.point {
		if n *= 10; i < len(d.digits) {
			n += int64(d.digits[i] - '0')
		}
	}
	if n > maxInt {
		return 0, false
	}
	if d.negative {
		n = -n
	}
	return n, true
}

// shortest writes the double nearest to d as ECMAScript does, unless it is infinite.
func (d decimal) shortest() (text string, ok bool) {
	if d.digits == "" {
		return "0", true
	}
	// Fifteen digits survive the trip through a double, away from its limits.
	if len(d.digits) > exactDigits || d.point < -300 || d.point > 300 {
		// ParseFloat is given this form because it misplaces the point in very long numbers.
		double, err := strconv.ParseFloat("0."+d.digits+"e"+strconv.Itoa(d.point), 64)
		if err != nil || double == 0 {
			return "0", err == nil
		}
		near := readDecimal(strconv.FormatFloat(double, 'e', -1, 64))
		d.digits, d.point = near.digits, near.point
	}
	switch n := len(d.digits); {
	case n <= d.point && d.point <= 21:
		text = d.digits + strings.Repeat("0", d.point-n)
	case 0 < d.point && d.point <= 21:
		text = d.digits[:d.point] + "." + d.digits[d.point:]
	case -6 < d.point && d.point <= 0:
		text = "0." + strings.Repeat("0", -d.point) + d.digits
	default:
		text = strings.TrimSuffix(d.digits[:1]+"."+d.digits[1:], ".") + "e"
		if d.point > 0 {
			text += "+"
		}
		text += strconv.Itoa(d.point - 1)
	}
	if d.negative {
		text = "-" + text
	}
	return text, true
}
