package advisor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/rules"
)

const (
	defaultTimeout = 60 * time.Second
	// Room for a model that thinks first, and small enough for a provider that
	// reserves the largest cost up front.
	defaultMaxTokens = 4096
	maxResponse      = 4 << 20
	chatPath         = "/chat/completions"
)

// A redirect is not followed, since it would take the key somewhere that the owner did not name.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// A Model is an OpenAI-compatible chat endpoint. It sends a question again only
// in another form, after a request was refused as malformed. Any other retry
// might be a paid call that no record shows.
type Model struct {
	settings config.Endpoint
	url      string // of chat completions
	mode     string // as the record names it
	history  History
	taken    atomic.Pointer[requestForm] // by the endpoint, when it last answered
}

// NewModel makes no call yet. The history may be nil.
func NewModel(settings config.Endpoint, history History) *Model {
	settings.Timeout, settings.MaxTokens = cmp.Or(settings.Timeout, defaultTimeout), cmp.Or(settings.MaxTokens, defaultMaxTokens)
	m := &Model{settings: settings, mode: "raw", history: history}
	if u, err := url.Parse(settings.URL); err == nil {
		if strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".openserv.ai") {
			m.mode = "serv"
		}
		// Providers' guides often give the whole URL.
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, chatPath), strings.TrimSuffix(u.RawPath, chatPath)
		m.url = u.JoinPath(chatPath).String()
	}
	return m
}

// Ask implements Advisor.
func (m *Model) Ask(ctx context.Context, q *rules.Question) Answer {
	secrets := secretsOf(m.settings)
	members := secrets.hide(m.settings.Members)
	forms := m.forms(ctx, members)
	ctx, cancel := context.WithTimeout(ctx, m.settings.Timeout)
	defer cancel()
	started := time.Now()
	var r response
	var reasons []string
	for _, form := range forms {
		r = m.request(ctx, q, form, secrets)
		if r.Error == "" {
			// An endpoint that went past the limit has ignored the member that held it.
			if r.completionTokens > m.settings.MaxTokens && m.settings.LimitMember == "" {
				form.limitMember = config.MaxTokens
			}
			m.taken.Store(&form)
		}
		if !r.malformed() {
			break
		}
		reasons = append(reasons, r.ProviderError)
	}
	if r.malformed() {
		// The last two forms are the plainest, and differ in the limit's name, so one of their reasons is the real one.
		r.ProviderError = strings.Join(slices.Compact(reasons[max(len(reasons)-2, 0):]), " Also: ")
	}
	r.Model, r.RequestedModel, r.Mode = cmp.Or(r.Model, m.settings.Name), m.settings.Name, m.mode
	r.Members, r.LatencyMs = members, time.Since(started).Milliseconds()
	return r.Answer
}

// request makes one call. The Answer's Error is in our own words, since it is
// published: a provider's may name the account, and the network's the URL.
func (m *Model) request(ctx context.Context, q *rules.Question, form requestForm, secrets *secrets) response {
	r := response{secrets: secrets}
	r.Form, r.LimitMember = form.answer, form.limitMember
	sent, err := form.body(m.settings, q)
	if err != nil {
		r.Error, r.ProviderError = "the request could not be made", secrets.detail(err.Error())
		return r
	}
	r.requiresMembers = at(decode([]byte(m.settings.Members)), "provider", "require_parameters") == true

	var body []byte
	var broken error
	reply, err := m.post(ctx, sent)
	if err == nil {
		defer reply.Body.Close()
		r.status, r.RequestID = reply.StatusCode, secrets.detail(reply.Header.Get("X-Request-Id"))
		body, broken = io.ReadAll(http.MaxBytesReader(nil, reply.Body, maxResponse))
	}

	var tooLarge *http.MaxBytesError
	var network *url.Error
	switch {
	case r.status != 0 && r.status != http.StatusOK:
		r.refused(r.status, body)
	case r.status != 0 && broken == nil:
		r.read(body)
		if !secrets.in(sent) && !secrets.in(body) {
			r.Request, r.Response = sent, body
		}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.Error = fmt.Sprintf("no answer came within %g seconds", m.settings.Timeout.Seconds())
	case ctx.Err() != nil:
		r.Error = "the agent was stopped before the answer came"
	case errors.As(broken, &tooLarge):
		r.Error = "the response was over 4 MiB"
	case broken != nil:
		r.Error = "the response broke off"
	default:
		if r.Error = "the endpoint could not be reached"; errors.As(err, &network) {
			r.ProviderError = secrets.detail(network.Err.Error())
		}
	}
	return r
}

func (m *Model) post(ctx context.Context, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "sealbook")
	if m.settings.Key != "" {
		request.Header.Set("Authorization", "Bearer "+m.settings.Key)
	}
	return client.Do(request)
}
