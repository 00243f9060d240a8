package advisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/sealbook/sealbook/shared/rules"
)

const (
	defaultTimeout = 60 * time.Second
	// Room for a model that thinks first, and small enough for a provider that
	// reserves the largest cost up front.
	defaultMaxTokens = 4096
	maxResponse      = 4 << 20
	maxDetail        = 300
	// A shorter key is a placeholder, and may be a word of an honest answer.
	shortestSecret = 8
)

// An Endpoint is agent.Model, which documents it.
type Endpoint struct {
	URL, Name, Key string
	Timeout        time.Duration
	MaxTokens      int64
}

// A Model is an OpenAI-compatible chat endpoint. It makes one request for each
// question: a retry would be a paid call that no record shows.
type Model struct {
	settings Endpoint
	chat     openai.ChatCompletionService
	mode     string // as the record names it
	secrets  []string
}

// NewModel makes no call yet.
func NewModel(settings Endpoint) *Model {
	if settings.Timeout == 0 {
		settings.Timeout = defaultTimeout
	}
	if settings.MaxTokens == 0 {
		settings.MaxTokens = defaultMaxTokens
	}
	key := settings.Key
	m := &Model{settings: settings, mode: "raw", secrets: []string{key}}
	// The service alone, unlike the client, takes nothing from OPENAI_… variables,
	// which could send one provider's key to another.
	options := []option.RequestOption{
		option.WithBaseURL(settings.URL), option.WithMaxRetries(0),
		option.WithHTTPClient(&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if u, err := url.Parse(settings.URL); err == nil {
		if strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".openserv.ai") {
			m.mode = "serv"
		}
		password, _ := u.User.Password()
		m.secrets = append(m.secrets, password)
		for name, values := range u.Query() {
			options = append(options, option.WithQuery(name, values[0]))
			m.secrets = append(m.secrets, values[0])
		}
	}
	m.chat = openai.NewChatCompletionService(options...)
	return m
}

// Ask implements Advisor.
func (m *Model) Ask(ctx context.Context, q *rules.Question) Answer {
	ctx, cancel := context.WithTimeout(ctx, m.settings.Timeout)
	defer cancel()
	var a Answer
	var status int
	var body []byte
	observe := func(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		response, err := next(request)
		if err == nil {
			status, a.RequestID = response.StatusCode, response.Header.Get("X-Request-Id")
			response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
		}
		return response, err
	}
	started := time.Now()
	_, err := m.chat.New(ctx, openai.ChatCompletionNewParams{
		Model: m.settings.Name,
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage(q.Prompt.Text), openai.UserMessage(string(q.Snapshot)),
		},
		MaxCompletionTokens: openai.Int(m.settings.MaxTokens),
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Strict: openai.Bool(true), Schema: json.RawMessage(q.Schema)},
		}},
	}, option.WithMiddleware(observe), option.WithResponseBodyInto(&body))
	a.Model, a.Mode, a.LatencyMs = m.settings.Name, m.mode, time.Since(started).Milliseconds()
	if err != nil || status != http.StatusOK {
		m.explain(&a, status, err)
	} else {
		m.read(&a, body)
	}
	a.RequestID = m.detail(a.RequestID)
	return a
}

func (m *Model) read(a *Answer, body []byte) {
	var completion openai.ChatCompletion
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		// Some gateways send their upstream's failure with status 200.
		a.Error, a.ProviderError = "the endpoint's response held no answer", m.detail(string(body))
		return
	}
	if a.RequestID == "" {
		a.RequestID = completion.ID
	}
	choice := completion.Choices[0]
	a.Raw, a.Refusal = m.scrub(choice.Message.Content), m.scrub(choice.Message.Refusal)
	a.FinishReason, a.TotalTokens = m.detail(choice.FinishReason), completion.Usage.TotalTokens
}

// explain publishes only words of our own: a provider's may name the account, and the network's the URL.
func (m *Model) explain(a *Answer, status int, err error) {
	var refused *openai.Error
	var tooLarge *http.MaxBytesError
	var network *url.Error
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		a.Error = fmt.Sprintf("no answer came within %g seconds", m.settings.Timeout.Seconds())
	case errors.Is(err, context.Canceled):
		a.Error = "the agent was stopped before the answer came"
	case errors.As(err, &tooLarge):
		a.Error = "the response was over 4 MiB"
	case status == 0:
		a.Error = "the endpoint could not be reached"
		if errors.As(err, &network) {
			a.ProviderError = m.detail(network.Err.Error())
		}
	case status == http.StatusOK:
		a.Error = "the response broke off"
	default:
		a.Error = strings.TrimSpace(fmt.Sprintf("the endpoint answered %d %s", status, http.StatusText(status)))
		// A refused key is often quoted back in part.
		if errors.As(err, &refused) && status != http.StatusUnauthorized && status != http.StatusForbidden {
			a.ProviderError = m.detail(refused.Message)
		}
	}
}

func (m *Model) scrub(text string) string {
	for _, secret := range m.secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

func (m *Model) detail(text string) string {
	characters := []rune(m.scrub(text))
	return string(characters[:min(len(characters), maxDetail)])
}
