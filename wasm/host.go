//go:build js

package main

import (
	"context"
	"errors"
	"syscall/js"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
)

// host is an evm.Transport and an archive.Fetcher over the services of js/engine.js.
type host struct{ js js.Value }

// Goroutines that wait for JavaScript. Wasm has one thread and no preemption, so there is no lock.
var (
	waiting = map[int]chan js.Value{}
	lastID  int
)

// await calls a service and parks until answer is called.
func (h host) await(ctx context.Context, service string, args ...any) (js.Value, error) {
	if err := ctx.Err(); err != nil {
		return js.Undefined(), err
	}
	lastID++
	id, answered := lastID, make(chan js.Value, 1)
	waiting[id] = answered
	defer delete(waiting, id)
	h.js.Call(service, append([]any{id}, args...)...)
	select {
	case value := <-answered:
		return value, nil
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}

func answer(id int, value js.Value) {
	if answered := waiting[id]; answered != nil {
		answered <- value
	}
}

func (h host) Post(ctx context.Context, url string, body []byte, limit base.Time) (evm.Response, error) {
	reply, err := h.await(ctx, "post", url, toJS(body), evm.MaxAnswerSize, int64(limit))
	if err != nil {
		return evm.Response{}, err
	}
	response := evm.Response{Status: reply.Get("status").Int(), Took: base.Time(reply.Get("took").Float())}
	if err := failure(reply, evm.ErrTooLarge); err != nil {
		return response, err
	}
	response.Body = readBody(nil, reply)
	return response, nil
}

var paces = pace.Table{Now: func() base.Time { return base.Time(js.Global().Get("performance").Call("now").Float()) }}

// Pace lets all checks of this module take turns at one RPC, and share what they learn of it.
func (host) Pace(url string) *pace.RPC { return paces.For(url) }

func (h host) Wait(ctx context.Context, span base.Time) error {
	_, err := h.await(ctx, "wait", int64(span))
	return err
}

func (h host) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	reply, err := h.download(ctx, location, limit)
	if err != nil {
		return nil, err
	}
	return readBody(nil, reply), nil
}

// download gives a reply that holds the whole file.
func (h host) download(ctx context.Context, location string, limit int) (reply js.Value, err error) {
	err = archive.Retry(ctx, h.Wait, func() error {
		if reply, err = h.await(ctx, "get", location, limit); err != nil {
			return err
		}
		if status := reply.Get("status").Int(); status != 0 && status != 200 {
			return archive.StatusError(status)
		}
		if err = failure(reply, archive.ErrTooLarge); reply.Get("retry").Bool() {
			return archive.Passing{Cause: err}
		}
		return err
	})
	return reply, err
}

func failure(reply js.Value, tooLarge error) error {
	if reply.Get("tooLarge").Bool() {
		return tooLarge
	}
	if cause := reply.Get("error").String(); cause != "" {
		return errors.New(cause)
	}
	return nil
}

// readBody copies a reply's chunks into buffer, or into a new one if that is too small.
func readBody(buffer []byte, reply js.Value) []byte {
	size := reply.Get("size").Int()
	if buffer == nil || cap(buffer) < size {
		buffer = make([]byte, size, size+size/8)
	}
	buffer = buffer[:size]
	chunks := reply.Get("chunks")
	for i, filled := 0, 0; filled < size; i++ {
		filled += js.CopyBytesToGo(buffer[filled:], chunks.Index(i))
	}
	// Go lets go of JavaScript values only as it collects garbage, and cannot see how large they are.
	chunks.Set("length", 0)
	return buffer
}

var uint8Array = js.Global().Get("Uint8Array")

func toJS(data []byte) js.Value {
	array := uint8Array.New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// toGo gives nil for undefined.
func toGo(array js.Value) []byte {
	if !array.Truthy() {
		return nil
	}
	data := make([]byte, array.Length())
	js.CopyBytesToGo(data, array)
	return data
}
