package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// roomTimeout is how long a request may wait for room in memory.
	roomTimeout = time.Minute
	// readTimeout is how long a request's body may take to arrive.
	readTimeout = 5 * time.Minute
)

var errOverLimit = errors.New("over the limit")

// A damagedError is for packed bytes that cannot be unpacked.
type damagedError struct{ error }

// readBody gives a request's body, unpacked, since a credential or a title could not be found in it otherwise.
func (g *Gateway) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	unpack, err := unpackerOf(r.Header)
	if err != nil {
		w.Header().Set("Accept-Encoding", "gzip, deflate, br, zstd")
		return nil, refuse(http.StatusUnsupportedMediaType, "the request cannot be read: %s", err)
	}
	room := &sharesOf(r.Context()).request
	ctx, cancel := context.WithTimeout(r.Context(), roomTimeout)
	defer cancel()
	body, err := receive(ctx, room, r)
	if err == nil && unpack != nil && len(body) > 0 {
		body, err = g.unpacked(ctx, room, body, unpack)
	}
	damaged, isDamaged := errors.AsType[damagedError](err)
	switch {
	case err == nil:
		room.shrink(int64(cap(body)))
		return body, nil
	case errors.Is(err, errOverLimit):
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", maxBody>>20)
	case errors.Is(err, errBusy) || errors.Is(err, context.DeadlineExceeded):
		w.Header().Set("Retry-After", "5")
		return nil, refuse(http.StatusServiceUnavailable, "%s: try again", errBusy)
	case isDamaged:
		return nil, refuse(http.StatusBadRequest, "the request's body is not packed as its Content-Encoding says: %s", damaged)
	}
	return nil, refuse(http.StatusBadRequest, "the request's body did not arrive whole")
}

// receive reads no byte for which there is no room.
func receive(ctx context.Context, room *share, r *http.Request) (body []byte, err error) {
	if r.ContentLength > maxBody {
		return nil, errOverLimit
	}
	if r.ContentLength >= 0 {
		if body, err = larger(ctx, room, nil, r.ContentLength); err != nil {
			return nil, err
		}
		_, err = io.ReadFull(r.Body, body[:cap(body)])
		return body[:cap(body)], err
	}
	for _, capacity := range []int64{16 << 10, 128 << 10, smallBody, maxBody + 1} {
		if body, err = larger(ctx, room, body, capacity); err != nil {
			return nil, err
		}
		for len(body) < cap(body) && err == nil {
			var n int
			n, err = r.Body.Read(body[len(body):cap(body)])
			body = body[:len(body)+n]
		}
		if err != nil {
			break
		}
	}
	switch {
	case len(body) > maxBody:
		return nil, errOverLimit
	case !errors.Is(err, io.EOF):
		return nil, err
	case len(body) < cap(body)/2:
		return bytes.Clone(body), nil // so that the rest is given back
	}
	return body, nil
}

// unpacked reads the packed bytes twice: to learn how much room to wait for, and then to fill it.
func (g *Gateway) unpacked(ctx context.Context, room *share, packed []byte, unpack unpacker) ([]byte, error) {
	size, err := g.unpackTo(io.Discard, packed, unpack)
	if err == nil {
		err = room.grow(ctx, int64(cap(packed))+size)
	}
	if err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, size))
	// The wrapper hides the buffer's ReadFrom, which would double its capacity to look for the end.
	_, err = g.unpackTo(struct{ io.Writer }{body}, packed, unpack)
	return body.Bytes(), err
}

func (g *Gateway) unpackTo(to io.Writer, packed []byte, unpack unpacker) (size int64, err error) {
	g.unpacking <- struct{}{}
	defer func() { <-g.unpacking }()
	source, err := unpack(bytes.NewReader(packed))
	if err != nil {
		return 0, damagedError{err}
	}
	defer source.Close()
	if size, err = io.Copy(to, io.LimitReader(source, maxBody+1)); err != nil {
		return 0, damagedError{err}
	}
	if size > maxBody {
		return 0, errOverLimit
	}
	return size, nil
}
