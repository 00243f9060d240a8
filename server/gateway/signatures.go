package gateway

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/signer"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/signature"
)

// signaturesGrace is how long a gateway that is told to stop waits for its last signatures. Its last seal comes after that.
const signaturesGrace = 2 * time.Second

// markSigners reads each --signer, which is the scheme, or NAME=scheme for one of several upstreams.
func markSigners(upstreams []Upstream, signers []string) error {
	for _, text := range signers {
		name, scheme, named := strings.Cut(text, "=")
		if !named {
			name, scheme = "", text
		}
		if scheme != signature.Scheme {
			return fmt.Errorf("the only signer is %s, for NEAR AI Cloud", signature.Scheme)
		}
		at := slices.IndexFunc(upstreams, func(u Upstream) bool { return u.Name == name || !named && len(upstreams) == 1 })
		if at < 0 {
			return fmt.Errorf("say which upstream signs, as NAME=%s with a NAME from --upstream", signature.Scheme)
		}
		upstreams[at].Signs = true
	}
	return nil
}

func (g *Gateway) newCollector() *signer.Collector {
	providers := map[ledger.Signer]signer.Provider{}
	for _, u := range g.Upstreams {
		if u.Signs {
			providers[ledger.Signer{Desk: g.Desk, Upstream: u.Name}] = signer.Provider{URL: u.apiURL(), Key: u.Key}
		}
	}
	return signer.NewCollector(g.Ledger, providers, g.Log)
}

// apiURL is the upstream's URL, or its /v1 if it is a bare host whose clients add that themselves.
func (u Upstream) apiURL() string {
	if u.Name != "" && strings.Trim(u.URL.Path, "/") == "" {
		return u.URL.JoinPath("v1").String()
	}
	return u.URL.String()
}

// AwaitSignatures waits a few seconds for those of the last calls. Call it before [Gateway.Serve] is stopped.
func (g *Gateway) AwaitSignatures(ctx context.Context) { g.signatures.Finish(ctx, signer.Briefly) }

// awaited says how to ask for the signature of a call that held no credential. It is nil if there is none to ask for.
func (c *pendingCall) awaited(p *reply) *ledger.Awaited {
	if !c.to.Signs || c.client.Method != http.MethodPost || p.status != http.StatusOK {
		return nil
	}
	awaited, err := signer.Describe(c.request, p.body)
	if err != nil {
		c.Log.Warn("a call stays unsigned", "call", c.id.Digits(), "reason", err)
		return nil
	}
	awaited.Upstream = c.to.Name
	c.signatures.UseKey(ledger.Signer{Desk: c.Desk, Upstream: c.to.Name}, awaited.AnswerID, c.keySent(c.client, c.to))
	return awaited
}
