package site_test

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/site"
)

func TestPolicyIsTheSameEverywhere(t *testing.T) {
	pages, err := fs.Glob(site.FS(), "*.html")
	must(t, err)
	if len(pages) != 5 {
		t.Errorf("pages: %q", pages)
	}
	for _, name := range append(pages, "_headers") {
		data, err := fs.ReadFile(site.FS(), name)
		must(t, err)
		if !strings.Contains(string(data), site.CSP) {
			t.Errorf("%s does not carry the policy", name)
		}
		if found := regexp.MustCompile(`(href|src)="(/|\w+:)[^"]*`).Find(data); found != nil {
			t.Errorf("%s has a link that is not relative: %s", name, found)
		}
	}
}

// The page for a missing file has the one inline script, which both policies must allow by its hash.
func TestInlineScriptIsAllowed(t *testing.T) {
	page, err := fs.ReadFile(site.FS(), "404.html")
	must(t, err)
	headers, err := fs.ReadFile(site.FS(), "_headers")
	must(t, err)
	sum := sha256.Sum256(regexp.MustCompile(`(?s)<script type="module">(.*)</script>`).FindSubmatch(page)[1])
	want := "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	if !strings.Contains(string(page), want) || !strings.Contains(string(headers), want) {
		t.Errorf("404.html and _headers must both allow %s", want)
	}
}

// A browser would otherwise spend a round trip on each level of imports.
func TestEachPageListsItsModules(t *testing.T) {
	matches := func(name, pattern string) (found []string) {
		data, err := fs.ReadFile(site.FS(), name)
		must(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(data, -1) {
			found = append(found, string(match[1]))
		}
		return found
	}
	for _, page := range []string{"index.html", "agent.html", "decision.html", "verify.html"} {
		modules := matches(page, `<script type="module"(?: async)? src="([^"]+)"`)
		entries := len(modules)
		for i := 0; i < len(modules); i++ {
			for _, imported := range matches(modules[i], `(?m)^import [^;]*from "([^"]+)"`) {
				if name := path.Join(path.Dir(modules[i]), imported); !slices.Contains(modules, name) {
					modules = append(modules, name)
				}
			}
		}
		want := slices.Sorted(slices.Values(modules[entries:]))
		if got := matches(page, `rel="modulepreload" href="([^"]+)"`); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Errorf("%s preloads\n%q, and imports\n%q", page, got, want)
		}
	}
}

// The browser tests try hostile text in the places that exist today. This holds for those to come.
func TestNoScriptParsesMarkup(t *testing.T) {
	sinks := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|setHTML|document\.write|DOMParser|createContextualFragment|srcdoc`)
	must(t, fs.WalkDir(site.FS(), "assets", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".js") {
			return err
		}
		data, err := fs.ReadFile(site.FS(), name)
		if found := sinks.Find(data); found != nil {
			t.Errorf("%s uses %s", name, found)
		}
		return err
	}))
}

func moduleSHA256(t *testing.T) string {
	file, err := site.FS().Open("verifier/sealbook.wasm.gz")
	must(t, err)
	defer file.Close()
	module, err := gzip.NewReader(file)
	must(t, err)
	data, err := io.ReadAll(module)
	must(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
