package verify_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/verify"
)

// eachLeaf visits every leaf of v, empty lists included, with a way to make v anew with another value there.
func eachLeaf(v canon.Value, path string, visit func(path string, leaf canon.Value, with func(any) canon.Value)) {
	within := func(inner canon.Value, path string, put func(canon.Value) canon.Value) {
		eachLeaf(inner, path, func(path string, leaf canon.Value, with func(any) canon.Value) {
			visit(path, leaf, func(value any) canon.Value { return put(with(value)) })
		})
	}
	for _, key := range v.Keys() {
		within(v.Get(key), strings.TrimPrefix(path+"."+key, "."), func(inner canon.Value) canon.Value { return v.With(key, inner) })
	}
	for i, item := range v.Items() {
		within(item, path+"[]", func(inner canon.Value) canon.Value { return canon.Of(slices.Replace(v.Items(), i, i+1, inner)) })
	}
	if len(v.Keys())+len(v.Items()) == 0 {
		visit(path, v, canon.Of)
	}
}

// changes are other values for a leaf, the least different first.
func changes(leaf canon.Value) []any {
	text := leaf.Str()
	if n, ok := leaf.Int(); ok {
		return []any{n + 1, n - 1}
	} else if at, err := base.ParseTime(text); err == nil {
		return []any{at + base.Second}
	} else if leaf.Kind() == canon.KindBool {
		return []any{!leaf.Bool()}
	} else if text != "" {
		last := map[bool]string{true: "2", false: "1"}[strings.HasSuffix(text, "1")]
		return []any{text[:len(text)-1] + last, "serv", "shadow", "sell", "WAITED", "execution"}
	}
	return []any{"x", 1, true, "ask_first", base.Date(2026, 9, 22), []string{"x"}}
}

// TestEveryLeafOfATrade holds the manual to the verifier: a lie in any other
// member of a record is caught, however properly it is hashed and sealed.
func TestEveryLeafOfATrade(t *testing.T) {
	a := newAgent(t, startChain(t, devnet.Options{}))
	a.trade()
	a.trade()
	truth := must(record.Parse(a.records[1]))
	tried, unnoticed := 0, map[string]bool{}
	eachLeaf(truth.Value(), "", func(path string, leaf canon.Value, with func(any) canon.Value) {
		var changed []byte
		for _, value := range changes(leaf) {
			changed = with(value).Bytes()
			if _, err := record.Parse(changed); err == nil {
				break
			}
		}
		// A checkpoint holds the record to less than a trade would.
		a.records[1] = changed
		a.seal()
		p := a.proof(2)
		p.Snapshot, p.Mandate = a.extra[archive.SnapshotPath(truth.Snapshot)], a.mandate.Bytes()
		if tried++; check(t, p, a.options()).Verdict == verify.Verified {
			unnoticed[path] = true
		}
	})
	if tried < 200 {
		t.Errorf("only %d leaves were tried", tried)
	}

	_, section, _ := strings.Cut(string(must(os.ReadFile("../../docs/trust.md"))), "## The operator's word")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed []string
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]*) \|`).FindAllStringSubmatch(section, -1) {
		for _, path := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row[1], -1) {
			listed = append(listed, path[1])
		}
	}
	used := map[string]bool{}
	for path := range unnoticed {
		at := slices.IndexFunc(listed, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, "*")
			return path == pattern || wild && strings.HasPrefix(path, prefix)
		})
		if at < 0 {
			t.Errorf("%s can be changed unnoticed, and docs/trust.md does not list it", path)
		} else {
			used[listed[at]] = true
		}
	}
	if len(used) != len(listed) {
		t.Errorf("docs/trust.md lists %q, but only %q can be changed unnoticed", listed, slices.Sorted(maps.Keys(used)))
	}
}
