package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sealbook/sealbook/shared/rules"
)

// An Endpoint is a [Model] with its key read in. With no Name, the built-in advisor answers.
type Endpoint struct {
	URL       string // the base, which usually ends in /v1
	Name      string
	Key       string
	Timeout   time.Duration // a minute unless set
	MaxTokens int64         // 4,096 unless set

	// Unless these are set, the agent finds the first of each that the endpoint takes.
	Form        string // "json_schema", "json_object" or "none"
	LimitMember string // "max_completion_tokens" or "max_tokens"
	// Members is a JSON object to add to each request, such as {"temperature":0.2}. It is published.
	Members string
	// Signed says that the provider signs its answers, as NEAR AI Cloud does, and that the signatures are to be published.
	Signed bool
}

// The values of an endpoint's Form and LimitMember.
const (
	JSONSchema, JSONObject, NoForm = "json_schema", "json_object", "none"
	MaxCompletionTokens, MaxTokens = "max_completion_tokens", "max_tokens"
)

// The ways to ask for the answer's form, and the names of the token limit, each with the best first.
var (
	Forms        = []string{JSONSchema, JSONObject, NoForm}
	LimitMembers = []string{MaxCompletionTokens, MaxTokens}
)

// ownMembers are those of a request that the owner may not set, with the reason.
var ownMembers = map[string]string{
	"model": "set `name`", "response_format": "set `form`", MaxTokens: "set `max_tokens`", MaxCompletionTokens: "set `max_tokens`",
	"messages": "the model sees only the prompt and the snapshot", "n": "a question has one answer",
	"stream": "the answer is read whole", "stream_options": "the answer is read whole",
}

// ParseMembers reads the JSON object of members that an owner adds to each request. It may be empty.
func ParseMembers(text string) (map[string]any, error) {
	var parsed map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &parsed); err != nil {
		return nil, errors.New("must be a JSON object")
	}
	if len(text) > rules.MaxMembersBytes {
		return nil, fmt.Errorf("is %d bytes as JSON, and a record keeps %d", len(text), rules.MaxMembersBytes)
	}
	members := map[string]any{}
	for name, value := range parsed {
		if reason := ownMembers[name]; reason != "" {
			return nil, fmt.Errorf("%s cannot be set here: %s", name, reason)
		}
		members[name] = value
	}
	return members, nil
}
