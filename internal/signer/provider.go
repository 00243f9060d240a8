// Package signer talks to a provider that signs its answers, as NEAR AI Cloud does. It
// fetches the signatures that the ledger awaits, and asks a provider for its keys.
package signer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/signature"
)

const (
	requestLimit = 10 * time.Second
	// A report holds an enclave's quote for each of a model's nodes.
	maxReply = 16 << 20
)

// A Provider is an API's base URL, which usually ends in /v1, and the key to it.
type Provider struct{ URL, Key string }

// A redirect is not followed, since it would take the key somewhere that the owner did not name.
var client = &http.Client{
	Timeout:       requestLimit,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// get asks about a model. Its errors quote neither the URL nor the reply, since either may hold a secret.
func (p Provider) get(ctx context.Context, path, model string) ([]byte, error) {
	u, err := url.Parse(p.URL)
	if err != nil {
		return nil, errors.New("the provider's URL cannot be read")
	}
	if strings.HasSuffix(u.Path, "/chat/completions") {
		u = u.JoinPath("../..")
	}
	query := u.Query()
	query.Set("signing_algo", signature.Algorithm)
	if model != "" {
		query.Set("model", model)
	}
	u.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath(path).String(), nil)
	if err != nil {
		return nil, errors.New("the provider's URL cannot be read")
	}
	// Only one of a host's nodes has a given signature, and a kept connection would always reach the same node.
	request.Close = true
	request.Header.Set("User-Agent", "sealbook")
	if p.Key != "" {
		request.Header.Set("Authorization", "Bearer "+p.Key)
	}
	reply, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the provider could not be reached: %w", errors.Unwrap(err))
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the provider answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReply))
	if err != nil {
		return nil, fmt.Errorf("the provider's reply broke off: %w", err)
	}
	return body, nil
}

// Fetch asks once for an answer's signature. It takes only one that holds, and is this answer's.
func (p Provider) Fetch(ctx context.Context, a ledger.Awaited) (*signature.Signature, error) {
	reply, err := p.get(ctx, "signature/"+a.AnswerID, a.Model)
	if err != nil {
		return nil, err
	}
	s, err := signature.Parse(reply)
	switch {
	case err != nil && !bytes.Contains(reply, []byte(`"signature"`)):
		return nil, errors.New("the provider has no signature for it")
	case err != nil:
		return nil, fmt.Errorf("the provider's signature does not hold: %w", err)
	case !s.Covers(a.RequestHash, a.ResponseHash):
		return nil, errors.New("the provider signed other bytes than were sent and received, so something between may change them")
	case a.Model != "" && !s.Allows(a.Model), a.Response != nil && !s.Allows(modelIn(a.Response)):
		return nil, errors.New("the provider signed under another model's name than the record gives")
	}
	s.Request, s.Response = a.Request, a.Response
	return s, nil
}

// Await is [Provider.Fetch] again and again, for a few seconds.
func (p Provider) Await(ctx context.Context, a ledger.Awaited) (*signature.Signature, error) {
	deadline := time.Now().Add(Briefly)
	for {
		s, err := p.Fetch(ctx, a)
		if err == nil || time.Now().After(deadline) || transact.Sleep(ctx, pollEvery) != nil {
			return s, err
		}
	}
}

// An id goes into a URL's path, and a model's name into the database.
var (
	plainID    = regexp.MustCompile(`^\w[\w.:-]{0,255}$`)
	plainModel = regexp.MustCompile(`^[[:graph:]]{0,200}$`)
)

// Describe says how to ask for the signature of a call, whether its response is one JSON value or a stream of events.
func Describe(request, response []byte) (*ledger.Awaited, error) {
	first := response
	if !bytes.HasPrefix(bytes.TrimSpace(response), []byte("{")) {
		_, first, _ = bytes.Cut(response, []byte("data:"))
	}
	var answered struct {
		ID       string
		Response struct{ ID string }
	}
	// What cannot be read stays empty. A decoder stops at the end of the first value.
	_ = json.NewDecoder(bytes.NewReader(first)).Decode(&answered)
	id := cmp.Or(answered.ID, answered.Response.ID)
	if !plainID.MatchString(id) {
		return nil, errors.New("the response has no id by which to ask for its signature")
	}
	return &ledger.Awaited{
		AnswerID: id, Model: plainModel.FindString(modelIn(request)),
		RequestHash: base.SHA256(request), ResponseHash: base.SHA256(response),
	}, nil
}

func modelIn(body []byte) string {
	var named struct{ Model string }
	_ = json.Unmarshal(body, &named) // what is not JSON names none
	return named.Model
}

// DescribeDecision is [Describe] for a call of Sealbook's own agent. It fails
// if no reader could take a signature of these bodies for that decision's.
func DescribeDecision(request, response []byte, d *rules.Decision) (*ledger.Awaited, error) {
	if request == nil {
		return nil, errors.New("the request or the response holds a secret, so it cannot be published")
	}
	if _, err := signature.CheckExchange(request, response, d); err != nil {
		return nil, fmt.Errorf("a check would find that %w", err)
	}
	a, err := Describe(request, response)
	if err != nil {
		return nil, err
	}
	a.Request, a.Response = request, response
	return a, nil
}
