//go:build js

// Package workers runs an http.Handler that only reads files in a Cloudflare Worker;
// worker.js is its other half. A general adapter, such as syumai/workers, can take the place of both.
//
// In a Worker, one request may not wait for what another has started, and a Go program
// for each request would not fit in its memory. So the handler never waits. When it opens
// a file that has not been fetched, its answer is dropped, and worker.js fetches that
// file and runs the request again.
package workers

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"syscall/js"
	"testing/fstest"
)

// The request that is being answered. There is never more than one.
var (
	fetched js.Value // a Map from a name to its bytes, or to null if there is no such file
	wanted  string   // the first file that was opened and is not in it
)

// Serve answers the Worker's requests, and never returns.
func Serve(handler http.Handler) {
	js.Global().Set("sealbookServe", js.FuncOf(func(_ js.Value, args []js.Value) any {
		fetched, wanted = args[1], ""
		return answer(handler, args[0])
	}))
	select {}
}

func answer(handler http.Handler, from js.Value) map[string]any {
	request, err := http.NewRequest(from.Get("method").String(), from.Get("url").String(), nil) //nolint:noctx // nothing waits
	if err != nil {
		return map[string]any{"status": http.StatusBadRequest}
	}
	for headers, i := from.Get("headers"), 0; i < headers.Length(); i++ {
		request.Header.Add(headers.Index(i).Index(0).String(), headers.Index(i).Index(1).String())
	}
	response := httptest.NewRecorder()
	if handler.ServeHTTP(response, request); wanted != "" {
		return map[string]any{"wanted": wanted}
	}
	headers := map[string]any{}
	for name := range response.Header() {
		headers[name] = response.Header().Get(name)
	}
	body := js.Global().Get("Uint8Array").New(response.Body.Len())
	js.CopyBytesToJS(body, response.Body.Bytes())
	return map[string]any{"status": response.Code, "headers": headers, "body": body}
}

// A Bucket is the files in the Worker's R2 bucket.
type Bucket struct{}

// Open may be called only by the handler.
func (Bucket) Open(name string) (fs.File, error) {
	switch object := fetched.Call("get", name); {
	case object.IsNull():
		return nil, fs.ErrNotExist
	case object.IsUndefined():
		if wanted == "" {
			wanted = name
		}
		return nil, errors.New("not fetched yet")
	default:
		data := make([]byte, object.Length())
		js.CopyBytesToGo(data, object)
		file, err := fstest.MapFS{"file": {Data: data}}.Open("file")
		return inMemory{file, data}, err
	}
}

type inMemory struct {
	fs.File
	data []byte
}

// Bytes spares the server a copy.
func (f inMemory) Bytes() []byte { return f.data }
