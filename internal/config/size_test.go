package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func manyDesks(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "[[desk]]\nname = \"desk %d\"\npaper_address = \"0x%040x\"\n[desk.targets]\nSPY = 30\n", i, 1<<32+i)
	}
	return text.String()
}

func TestALargeFileHasItsMistakesOnTheRightLines(t *testing.T) {
	_, err := Load(write(t, manyDesks(8000)+manyDesks(1)))
	if err == nil || !strings.HasSuffix(err.Error(), `:40002: desk.name: another desk is named "desk 0"`) {
		t.Error(err)
	}
	_, err = Load(write(t, strings.Repeat("[[desk]]\n", 5000)))
	if err == nil || strings.Count(err.Error(), "\n") != maxMistakes {
		t.Error(err)
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	if _, err := Load(write(t, strings.Repeat("\n", maxFileSize+1))); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Error(err)
	}
}

func TestSecretVariablesIncludeThoseThatTheFileNames(t *testing.T) {
	c := load(t, write(t, "[operator]\npassphrase_env = \"PHRASE\"\n[model]\nurl = \"http://127.0.0.1\"\nname = \"m\"\nkey_env = \"UNUSED\"\n"+
		manyDesks(1)+"[desk.operator]\nkey_env = \"HOT\"\n[desk.model]\nkey_env = \"PROVIDER\"\n"))
	for _, name := range []string{"PHRASE", "UNUSED", "HOT", "PROVIDER", "SEALBOOK_OWNER_KEY", EnvModelKey} {
		if !slices.Contains(SecretVariables(c), name) {
			t.Errorf("%s is not among %v", name, SecretVariables(c))
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, desks := range []int{800, 8000} {
		text := []byte(manyDesks(desks))
		b.Run(fmt.Sprint(desks), func(b *testing.B) {
			for b.Loop() {
				if _, err := read("sealbook.toml", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
