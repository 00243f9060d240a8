package config

import (
	"fmt"
	"strings"
	"unicode"
)

// invisibleOn names a character of a line that looks like a space or like nothing, or gives "".
// Web pages and word processors put them into text that is copied.
func invisibleOn(text []byte, line int) string {
	lines := strings.Split(string(text), "\n")
	for i, c := range []rune(lines[min(max(line, 1), len(lines))-1]) {
		var name string
		switch {
		case c == '\u00a0' || c == '\u2007' || c == '\u202f':
			name = "a no-break space"
		case c > unicode.MaxASCII && unicode.IsSpace(c):
			name = "an unusual space"
		case unicode.Is(unicode.Cf, c):
			name = "an invisible character"
		default:
			continue
		}
		return fmt.Sprintf("the line has %s (%U) in column %d: type it again with plain spaces", name, c, i+1)
	}
	return ""
}

// withInvisible adds that to a mistake, of which it may be the cause.
func withInvisible(mistake string, text []byte, line int) string {
	if invisible := invisibleOn(text, line); invisible != "" {
		return mistake + "; " + invisible
	}
	return mistake
}
