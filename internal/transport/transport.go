// Package transport connects shared/ to the world on a native machine: it posts
// JSON-RPC bodies, and fetches published files from a URL or a folder.
package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"time"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/pace"
)

const (
	// A download may be slow, but may neither stall nor trickle for ever.
	stallLimit    = 15 * time.Second
	downloadLimit = 5 * time.Minute
)

// Native is an evm.Transport and an archive.Fetcher. Its zero value is ready.
type Native struct{}

var client = func() *http.Client {
	pool := http.DefaultTransport.(*http.Transport).Clone()
	pool.MaxIdleConnsPerHost = 32
	return &http.Client{Transport: pool, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// The referrer would hand an RPC's key to the next host.
		next.Header.Del("Referer")
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
}()

// RPC is a client for the RPC at url.
func RPC(url string) *evm.Client { return evm.NewClient(Native{}, url) }

// Like the connections above, an RPC's limits belong to the whole process.
var paces = pace.Table{Now: func() base.Time { return base.Time(time.Since(started).Milliseconds()) }}

var started = time.Now()

// Pace lets all clients of one RPC take turns, and share what they learn of it.
func (Native) Pace(url string) *pace.RPC { return paces.For(url) }

// Post implements evm.Transport.
func (Native) Post(ctx context.Context, url string, body []byte, limit base.Time) (answer evm.Response, err error) {
	start, span := time.Now(), time.Duration(limit)*time.Millisecond
	defer func() { answer.Took = base.Time(time.Since(start).Milliseconds()) }()
	ctx, cancel := context.WithTimeoutCause(ctx, span, errors.New("it did not answer in time"))
	defer cancel()
	response, err := send(ctx, http.MethodPost, url, body, "Content-Type", "application/json")
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	answer.Status = response.StatusCode
	answer.Body, err = readAll(response.Body, response.ContentLength, evm.MaxAnswerSize)
	if errors.Is(err, archive.ErrTooLarge) {
		return answer, evm.ErrTooLarge
	}
	return answer, withoutURL(ctx, err)
}

// Wait implements evm.Transport.
func (Native) Wait(ctx context.Context, span base.Time) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Duration(span) * time.Millisecond):
		return nil
	}
}

// Fetch implements archive.Fetcher, for an http or https URL or a file's path.
func (n Native) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !archive.IsURL(location) {
		return readFile(location, limit)
	}
	var data []byte
	err := archive.Retry(ctx, n.Wait, func() (err error) {
		data, err = get(ctx, location, limit)
		return err
	})
	return data, err
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, archive.ErrMissing
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("it is a folder, not a file")
	}
	return readAll(file, info.Size(), limit)
}

func get(ctx context.Context, location string, limit int) ([]byte, error) {
	ctx, stop := context.WithTimeoutCause(ctx, downloadLimit, errors.New("the download did not end in time"))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errors.New("the host did not answer in time")) })
	defer stall.Stop()

	response, err := send(ctx, http.MethodGet, location, nil, "Cache-Control", "no-cache")
	if err != nil {
		return nil, interrupted(ctx, err)
	}
	defer response.Body.Close()
	if err := archive.StatusError(response.StatusCode); err != nil {
		return nil, err
	}
	data, err := readAll(watched{response.Body, stall}, response.ContentLength, limit)
	if err != nil && !errors.Is(err, archive.ErrTooLarge) {
		return nil, interrupted(ctx, withoutURL(ctx, err))
	}
	return data, err
}

// interrupted marks a broken connection as worth another try, unless its time ran out.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return archive.Passing{Cause: err}
}

// watched puts off the stall timer whenever bytes arrive.
type watched struct {
	body  io.Reader
	stall *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.stall.Reset(stallLimit)
	return w.body.Read(p)
}

func send(ctx context.Context, method, location string, body []byte, header, value string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, location, bytes.NewReader(body))
	if err != nil || !archive.IsURL(location) {
		return nil, errors.New("its address is not an http or https URL")
	}
	request.Header.Set(header, value)
	request.Header.Set("User-Agent", "sealbook")
	response, err := client.Do(request)
	return response, withoutURL(ctx, err)
}

// withoutURL is the cause of a failed request, less the URL that net/http adds.
func withoutURL(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// readAll counts bytes after decompression, so that a gzip bomb meets the limit
// too. size is what the source expects to give, or less.
func readAll(source io.Reader, size int64, limit int) ([]byte, error) {
	if size > int64(limit) {
		return nil, archive.ErrTooLarge
	}
	source = io.LimitReader(source, int64(limit)+1)
	var data []byte
	var err error
	if size > 0 {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(source)
		data = buffer.Bytes()
	} else {
		data, err = io.ReadAll(source)
	}
	if len(data) > limit {
		return nil, archive.ErrTooLarge
	}
	return data, err
}
