package signer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/signature"
)

// Keys are the public keys that a provider says it signs with.
type Keys struct {
	Model   []base.Hash // a model may run on nodes with different keys
	Gateway base.Hash   // zero on a model's own host
}

type attestation struct {
	Key   string `json:"signing_address"`
	Model string `json:"model_name"`
}

// Keys asks the provider which keys sign a model's answers. They are its
// word, as far as HTTPS carries that: no enclave's quote is checked.
func (p Provider) Keys(ctx context.Context, model string) (keys Keys, err error) {
	u, err := url.Parse(p.URL)
	if err != nil || u.Host == "" {
		return keys, errors.New("want the provider's base URL, such as https://cloud-api.near.ai/v1")
	}
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme != "https" && !local {
		return keys, errors.New("the URL must start with https://, or anyone on the way could put in a key of their own")
	}
	if strings.Trim(u.Path, "/") == "" {
		p.URL = u.JoinPath("v1").String()
	}
	reply, err := p.get(ctx, "attestation/report", model)
	if err != nil {
		return keys, err
	}
	var report struct {
		attestation
		Gateway attestation   `json:"gateway_attestation"`
		Models  []attestation `json:"model_attestations"`
	}
	if json.Unmarshal(reply, &report) != nil {
		return keys, errors.New("the provider's reply is no attestation report")
	}
	keys.Gateway, _ = signature.ParseKey(report.Gateway.Key)
	for _, a := range append(report.Models, report.attestation) {
		key, err := signature.ParseKey(a.Key)
		switch {
		case err != nil || slices.Contains(keys.Model, key):
		case a.Model == model || a.Model == "":
			keys.Model = append(keys.Model, key)
		case a == report.attestation:
			return Keys{}, fmt.Errorf("this host serves %q, and not %q", a.Model, model)
		}
	}
	if keys.Model == nil && keys.Gateway.IsZero() {
		return keys, fmt.Errorf("the provider names no Ed25519 key for %q", model)
	}
	return keys, nil
}
