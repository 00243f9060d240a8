package main

import "testing"

func TestDataBecomesOneSegment(t *testing.T) {
	const before, after = "\x00asm\x01\x00\x00\x00" + "\x01\x01\x00", "\x00\x02\x01x"
	// "cd" at 68, then "a" at 64, whose signed form takes two bytes.
	const module = before + "\x0b\x10\x02" + "\x00\x41\xc4\x00\x0b\x02cd" + "\x00\x41\xc0\x00\x0b\x01a" + after
	const want = before + "\x0b\x0d\x01" + "\x00\x41\xc0\x00\x0b\x06a\x00\x00\x00cd" + after
	if got, err := mergeData([]byte(module), leave); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := mergeData([]byte(module[:20]), leave); err == nil {
		t.Error("a module that is cut short was taken")
	}
}

func leave([]byte) error { return nil }
