package gateway

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// How a call ended, in the words of its record.
const (
	complete       = "complete"
	clientClosed   = "client_closed"
	upstreamFailed = "upstream_failed"
	tooLarge       = "too_large"
	interrupted    = "interrupted"
)

const (
	// writeTimeout is how long a client may leave its reply unread.
	writeTimeout = 2 * time.Minute
	// lingerTimeout is how long an upstream may stay silent, and connected, after its stream's last event.
	lingerTimeout = time.Second
)

// A reply is the upstream's response on its way to the client.
type reply struct {
	w      http.ResponseWriter
	header http.Header
	hidden credentials

	status int    // 0 if no response came
	body   []byte // all that came
	masked bool   // whether a credential in body has been overwritten
	ending string
	cause  string // why it is not complete, for the client

	isStream bool
	started  bool // whether the header has been sent
	sent     int  // of body
}

// relay sends a request to the upstream, and passes the response on as it comes, all but its end: [reply.finish] sends that.
func (g *Gateway) relay(w http.ResponseWriter, r *http.Request, to target, body []byte) *reply {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	p := &reply{w: w, hidden: g.hiddenFromClients()}
	// RoundTrip follows no redirect.
	response, err := g.transport.RoundTrip(g.upstreamRequest(ctx, r, to, body))
	if err == nil {
		defer response.Body.Close()
		err = p.pass(response, cancel)
	}
	switch {
	case err == nil:
		p.ending = complete
	case errors.Is(err, errTooLarge):
		p.ending, p.cause = tooLarge, err.Error()
	case g.stopping.Err() != nil:
		p.ending, p.cause = interrupted, "the gateway is stopping"
	case errors.Is(err, errClientClosed) || r.Context().Err() != nil:
		p.ending = clientClosed
	default:
		p.ending, p.cause = upstreamFailed, to.URL.Host+": "+publicCause(err)
	}
	return p
}

var (
	errTooLarge     = fmt.Errorf("the response is over the limit of %d MiB", maxBody>>20)
	errClientClosed = errors.New("the client has gone")
	errRedirect     = errors.New("it answered with a redirect, which is not followed: give --upstream the final URL")
	errCompressed   = errors.New("it compressed its answer, although it was asked not to")
)

// publicCause leaves out the errors of HTTP itself, which quote what the upstream sent.
func publicCause(err error) string {
	if errors.Is(err, errRedirect) || errors.Is(err, errCompressed) || errors.As(err, new(*net.OpError)) || strings.HasPrefix(err.Error(), "tls: ") {
		return err.Error()
	}
	return "it gave no whole answer"
}

func (p *reply) pass(response *http.Response, cancel func()) error {
	p.status = response.StatusCode
	if p.status < 200 || p.status/100 == 3 {
		return errRedirect // the client would follow it, past the gateway
	}
	source, err := uncompressed(response)
	if err != nil {
		return err
	}
	if response.ContentLength > maxBody {
		return errTooLarge
	}
	p.header, p.body = replyHeader(response.Header, p.hidden), make([]byte, 0, max(response.ContentLength+1, 4<<10))
	var hold holder
	if hold, p.isStream = holderOf(response); p.isStream {
		// A header alone must not be a whole reply.
		p.header.Del("Content-Length")
		if response.ContentLength != 0 && p.send(0) != nil {
			return errClientClosed
		}
	}
	var linger *time.Timer
	for {
		p.body = slices.Grow(p.body, 1)
		n, err := source.Read(p.body[len(p.body):cap(p.body)])
		p.body = p.body[:len(p.body)+n]
		p.masked = p.hidden.mask(p.body[p.sent:]) || p.masked
		switch {
		case len(p.body) > maxBody:
			p.body = p.body[:maxBody]
			return errTooLarge
		case errors.Is(err, io.EOF) || int64(len(p.body)) == response.ContentLength || err != nil && linger != nil:
			return nil
		case err != nil:
			return err
		case linger != nil:
			linger.Reset(lingerTimeout)
			continue
		}
		free, last := hold(p.body[p.sent:])
		if last {
			linger = time.AfterFunc(lingerTimeout, cancel)
			defer linger.Stop()
		}
		if free -= p.hidden.partial(p.body[p.sent : p.sent+free]); free > 0 && p.send(free) != nil {
			return errClientClosed
		}
	}
}

// uncompressed copes with an upstream that compresses all the same, since a credential could not be seen otherwise.
func uncompressed(response *http.Response) (io.Reader, error) {
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "", "identity":
		return response.Body, nil
	case "gzip":
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.ContentLength = -1
		return gzip.NewReader(response.Body)
	}
	return nil, errCompressed
}

// send passes on the next n bytes at once.
func (p *reply) send(n int) error {
	if err := p.write(n); err != nil {
		return err
	}
	return http.NewResponseController(p.w).Flush()
}

func (p *reply) write(n int) error {
	p.allowTime()
	if !p.started {
		p.started = true
		maps.Copy(p.w.Header(), p.header)
		p.w.WriteHeader(p.status)
	}
	if n == 0 {
		return nil
	}
	_, err := p.w.Write(p.body[p.sent : p.sent+n])
	p.sent += n
	return err
}

func (p *reply) allowTime() {
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(writeTimeout)) // it fails only if the client has gone
}

// finish sends the rest of a complete response.
func (p *reply) finish() *refusal {
	if p.ending != complete {
		return p.fail(refuse(http.StatusBadGateway, "%s", p.cause))
	}
	_ = p.write(len(p.body) - p.sent) // it fails only if the client has gone
	return nil
}

// fail gives the refusal if it can still be sent. Otherwise it breaks the connection, so that the client cannot take a part for the whole.
func (p *reply) fail(r *refusal) *refusal {
	if p.started {
		panic(http.ErrAbortHandler)
	}
	p.allowTime()
	return r
}
