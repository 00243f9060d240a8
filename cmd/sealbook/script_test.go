package main

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sealbook": main})
}

// TestScripts runs each file of testdata/script.
func TestScripts(t *testing.T) { testscript.Run(t, scriptParams("testdata/script")) }

// scriptParams gives scripts the program, as "exec sealbook", and these commands:
//
//	exits CODE PROGRAM ARGS...    run a program, which must exit with CODE
//	resave FORM FROM TO           write a file again as bom, crlf, utf16le or utf16be
//
// Scripts that need a chain or a database go in a folder of their own, and add a Setup.
func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "resave": resave},
	}
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		code = ended.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func resave(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: resave FORM FROM TO")
	}
	text := ts.ReadFile(args[1])
	var saved []byte
	switch form := args[0]; form {
	case "bom":
		saved = []byte("\ufeff" + text)
	case "crlf":
		saved = []byte(strings.ReplaceAll(text, "\n", "\r\n"))
	case "utf16le", "utf16be":
		order := map[string]binary.AppendByteOrder{"utf16le": binary.LittleEndian, "utf16be": binary.BigEndian}[form]
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			saved = order.AppendUint16(saved, unit)
		}
	default:
		ts.Fatalf("no such form: %s", form)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), saved, 0o644))
}
