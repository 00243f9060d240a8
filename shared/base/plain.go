package base

import (
	"strconv"
	"strings"
	"unicode"
)

// PlainLine spells out whatever a terminal would obey, line breaks and changes of
// direction included, so that the text can neither forge a line nor hide one.
func PlainLine(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// PlainText is PlainLine for a message of several lines: it keeps the line feeds.
func PlainText(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = PlainLine(line)
	}
	return strings.Join(lines, "\n")
}
