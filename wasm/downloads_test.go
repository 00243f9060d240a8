//go:build !js

package main_test

import (
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
)

// Of many downloads at once, some go without credentials, which a site behind a login refuses.
func behindALogin(t *testing.T, w world, page *browsertest.Page) {
	var refused atomic.Int64
	page.Open(serve(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		_, noCookie := r.Cookie("login")
		switch {
		case r.URL.Path == "/":
			http.SetCookie(out, &http.Cookie{Name: "login", Value: "yes"})
			io.WriteString(out, "<!doctype html><title>Welcome</title>")
		case noCookie == nil:
			io.WriteString(out, "the file")
		case refused.Add(1)%2 == 0:
			out.WriteHeader(http.StatusNotFound)
		default:
			io.WriteString(out, "<!doctype html><title>Log in</title>")
		}
	})))
	files := script[[]string](page, w, `const { get } = await import(world.Site + "/verifier/io.js");
		const answers = await Promise.all(Array.from({ length: 20 }, (_, i) => get(location.origin + "/" + i, 1000, {})));
		return Promise.all(answers.map((answer) => new Blob(answer.chunks).text()))`)
	if !slices.Equal(files, slices.Repeat([]string{"the file"}, 20)) || refused.Load() < 2 {
		t.Errorf("after %d refusals, the files are %q", refused.Load(), files)
	}
}
