package view

import "github.com/sealbook/sealbook/shared/canon"

// unless is value, or JSON's null when it does not apply.
func unless(absent bool, value any) any {
	if absent {
		return nil
	}
	return value
}

func whole(v canon.Value) any {
	n, ok := v.Int()
	return unless(!ok, n)
}

// A record's strings may be of any length, and a list must stay small.
const longestLabel = 64

func label(text string) string { return cut(text, longestLabel) }
func short(text string) any    { return unless(text == "", label(text)) }

// figure leaves out an amount that is too long, since a part of it would be another amount.
func figure(text string) any { return unless(text == "" || len(text) > 2*longestLabel, text) }

// cut keeps at most limit characters, the last an ellipsis if any were dropped.
func cut(text string, limit int) string {
	count, end := 0, 0
	for at := range text {
		if count++; count == limit {
			end = at
		} else if count > limit {
			return text[:end] + "…"
		}
	}
	return text
}
