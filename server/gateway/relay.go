package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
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
	w       http.ResponseWriter
	room    *share
	secrets []string // those that the client must not learn

	// holdWhole keeps all of a response from the client until finish, unless it is a stream of events.
	holdWhole bool
	// beforeEvents, if not nil, is called before a stream of events with a status of success is passed on.
	beforeEvents func() error

	status int // 0 if no response came
	header http.Header
	form   form
	body   []byte // all that came
	masked bool   // whether a credential in body has been overwritten
	ending string
	cause  string // why it is not complete, for the client
	isCut  bool   // whether the upstream closed in good order, but before the end

	started bool // whether the header has been sent
	sent    int  // of body
}

func (g *Gateway) newReply(w http.ResponseWriter, r *http.Request) *reply {
	return &reply{w: w, room: &sharesOf(r.Context()).response, secrets: g.hidden}
}

// relay sends a request to the upstream, and passes the response on as it comes, all but its end: [reply.finish] sends that.
func (g *Gateway) relay(p *reply, r *http.Request, to target, body []byte) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	// RoundTrip follows no redirect.
	response, err := g.transport.RoundTrip(g.upstreamRequest(ctx, r, to, body))
	if err == nil {
		defer response.Body.Close()
		err = p.pass(r.Context(), response, cancel)
	}
	switch {
	case err == nil && p.status/100 == 2 && r.Method != http.MethodHead && p.form.isCut(p.body, p.body[p.sent:]):
		p.ending, p.cause, p.isCut = upstreamFailed, to.URL.Host+": it closed its answer before the end", true
	case err == nil:
		p.ending = complete
	case errors.Is(err, ledgerDown):
		p.ending, p.cause = interrupted, err.Error()
	case errors.Is(err, errTooLarge):
		p.ending, p.cause = tooLarge, err.Error()
	case g.stopping.Err() != nil:
		p.ending, p.cause = interrupted, "the gateway is stopping"
	case errors.Is(err, errClientClosed) || r.Context().Err() != nil:
		p.ending = clientClosed
	default:
		p.ending, p.cause = upstreamFailed, to.URL.Host+": "+publicCause(err)
	}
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

func (p *reply) pass(ctx context.Context, response *http.Response, cancel func()) error {
	p.status = response.StatusCode
	if p.status < 200 || p.status/100 == 3 && p.status != http.StatusNotModified {
		return errRedirect // the client would follow it, past the gateway
	}
	source, err := uncompressed(response)
	if err != nil {
		return err
	}
	defer source.Close()
	if response.ContentLength > maxBody {
		return errTooLarge
	}
	hidden := credentialsAt(p.status, p.secrets)
	p.header, p.form = replyHeader(response.Header, hidden), formOf(response)
	if p.body, err = larger(ctx, p.room, nil, max(response.ContentLength+1, 4<<10)); err != nil {
		return err
	}
	if err := p.open(response.ContentLength); err != nil {
		return err
	}
	return p.copy(ctx, source, response.ContentLength, hidden, cancel)
}

// open sends a stream's header at once.
func (p *reply) open(length int64) error {
	if p.form == eventsForm && p.status/100 == 2 && p.beforeEvents != nil {
		if err := p.beforeEvents(); err != nil {
			return err
		}
		p.holdWhole = false
	}
	if !p.form.isStream() || p.holdWhole {
		return nil
	}
	// A header alone must not be a whole reply.
	p.header.Del("Content-Length")
	if length != 0 && p.send(0) != nil {
		return errClientClosed
	}
	return nil
}

// copy reads the body to its end, and sends what its form frees. cancel ends the upstream's request.
func (p *reply) copy(ctx context.Context, source io.Reader, length int64, hidden credentials, cancel func()) (err error) {
	var linger *time.Timer
	for {
		if len(p.body) == cap(p.body) {
			if p.body, err = larger(ctx, p.room, p.body, int64(len(p.body))*3/2); err != nil {
				return err
			}
		}
		n, err := source.Read(p.body[len(p.body):cap(p.body)])
		p.body = p.body[:len(p.body)+n]
		p.masked = hidden.mask(p.body[max(p.sent, len(p.body)-n-hidden.longest()):]) || p.masked
		switch {
		case len(p.body) > maxBody:
			p.body = p.body[:maxBody]
			return errTooLarge
		case errors.Is(err, io.EOF) || int64(len(p.body)) == length || err != nil && linger != nil:
			return nil
		case err != nil:
			return err
		case linger != nil:
			linger.Reset(lingerTimeout)
			continue
		case p.holdWhole:
			continue
		}
		free, last := p.form.free(p.body[p.sent:])
		if last {
			linger = time.AfterFunc(lingerTimeout, cancel)
			defer linger.Stop()
		}
		if free -= hidden.partial(p.body[p.sent : p.sent+free]); free > 0 && p.send(free) != nil {
			return errClientClosed
		}
	}
}

// uncompressed copes with an upstream that compresses all the same, since a credential could not be seen otherwise.
func uncompressed(response *http.Response) (io.ReadCloser, error) {
	if response.Request.Method == http.MethodHead {
		response.ContentLength = 0
		return response.Body, nil
	}
	unpack, err := unpackerOf(response.Header)
	switch {
	case err != nil:
		return nil, errCompressed
	case unpack == nil:
		return response.Body, nil
	}
	response.ContentLength = -1
	return unpack(response.Body)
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

// isDelivered is whether the client gets the response as it came, which it also does if the upstream closed it early.
func (p *reply) isDelivered() bool { return p.ending == complete || p.isCut }

// finish sends the rest of a response.
func (p *reply) finish() *refusal {
	if !p.isDelivered() {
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
