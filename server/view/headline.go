package view

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/site"
)

// headlinePaths say where a record's headline may stand: first the paths for its
// outcome, then the default ones. The table is the site's, because a decision page
// must take the headline from the bytes that it checks, before it has the verifier.
var headlinePaths = sync.OnceValue(func() (paths map[string][]string) {
	table, err := fs.ReadFile(site.FS(), "assets/lib/headline.json")
	if err == nil {
		err = json.Unmarshal(table, &paths)
	}
	if err != nil {
		panic(err) // the file is built in
	}
	return paths
})

// headline is the sentence of a record that best says why it ended as it did, or "".
func headline(outcome string, body canon.Value) string {
	for _, path := range slices.Concat(headlinePaths()[outcome], headlinePaths()["default"]) {
		if text := member(body, path).Str(); text != "" {
			return cut(text, 200)
		}
	}
	return ""
}

// member follows a path of keys and list positions, such as blockers.0.text.
func member(v canon.Value, path string) canon.Value {
	for key := range strings.SplitSeq(path, ".") {
		if at, err := strconv.Atoi(key); err == nil && at < len(v.Items()) {
			v = v.Items()[at]
		} else {
			v = v.Get(key)
		}
	}
	return v
}
