package gateway

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// The environment variables of [Options].Token, and of the plain [Upstream]'s Key.
// A named upstream's key is in EnvUpstreamKey, an underscore and its name in capitals.
const (
	EnvToken       = "SEALBOOK_GATEWAY_TOKEN"
	EnvUpstreamKey = "SEALBOOK_UPSTREAM_KEY"
)

// Bodies says which files are published. The others are withheld until they are revealed.
type Bodies string

// The values of --bodies.
const (
	Public  Bodies = "public"
	Answers Bodies = "answers" // all but requests
	Private Bodies = "private"
)

func (b Bodies) withholds(file string) bool {
	return b != Public && (b != Answers || file == "request")
}

// Options configure a gateway. Only the first five are needed.
type Options struct {
	Ledger    *ledger.Ledger
	ChainID   uint64
	Desk      base.Address
	Upstreams []Upstream // from [ParseUpstream]
	Bodies    Bodies

	// Token is what clients must give as their API key; each upstream gets its own Key in its
	// place. With no token, only programs on this machine are served, and their own keys are passed on.
	Token string
	// Run is the run of each request that has no [RunHeader].
	Run string
	// Feeds are those that a forecast may name by symbol, on a chain with no built-in ones.
	Feeds []evm.Feed

	// Refuse is asked before each new call or entry, and must be quick. Its error is the client's, with status 503.
	Refuse func() error
	// SealNow asks for a seal without the usual wait. It must not block.
	SealNow func()

	Site    http.Handler     // serves every other path, to anyone
	SiteURL string           // where readers find the site, if not at the gateway
	Now     func() time.Time // time.Now unless set
	Log     *slog.Logger
}

// Settings are a gateway's flags, as they were typed.
type Settings struct {
	Upstreams, Signers []string
	Bodies, Listen     string
}

// Options checks the settings, and adds the secrets from the environment. It also gives the address to listen on.
func (s Settings) Options(getenv func(string) string, log *slog.Logger) (o Options, address *net.TCPAddr, err error) {
	o = Options{Bodies: Bodies(s.Bodies), Token: strings.TrimSpace(getenv(EnvToken)), Log: log}
	if o.Upstreams, err = parseUpstreams(s.Upstreams); err != nil {
		return o, nil, fmt.Errorf("--upstream: %w", err)
	}
	if err := markSigners(o.Upstreams, s.Signers); err != nil {
		return o, nil, fmt.Errorf("--signer: %w", err)
	}
	if !slices.Contains([]Bodies{Public, Answers, Private}, o.Bodies) {
		return o, nil, errors.New("choose --bodies public, which publishes every prompt and answer for good; " +
			"--bodies answers, which withholds the prompts until 'sealbook reveal'; or --bodies private, which withholds both")
	}
	if address, err = net.ResolveTCPAddr("tcp", s.Listen); err != nil {
		return o, nil, fmt.Errorf("--listen must be HOST:PORT, such as 127.0.0.1:8788: %w", err)
	}
	if o.Token == "" && !address.IP.IsLoopback() {
		return o, nil, fmt.Errorf("--listen %s is open to other machines, so it needs %s: "+
			"set that to a secret, such as from 'openssl rand -hex 16'", s.Listen, EnvToken)
	}
	if o.Token != "" && len(o.Token) < 16 {
		log.Warn(EnvToken + " is short enough to guess: use at least 16 characters")
	}
	for i, u := range o.Upstreams {
		host := u.URL.Hostname()
		if u.URL.Port() == strconv.Itoa(address.Port) && (isLoopback(host) || host == address.IP.String()) {
			return o, nil, errors.New("--upstream is the gateway's own address: give the provider's")
		}
		key := strings.TrimSpace(getenv(u.keyVariable()))
		switch {
		case o.Token == "" && key != "" && !u.Signs:
			log.Warn(u.keyVariable() + " is not used without " + EnvToken + ": each client's own key is passed on")
		case o.Token != "" && key == "":
			log.Warn(u.keyVariable() + " is not set, so " + host + " gets no API key")
		default:
			o.Upstreams[i].Key = key
		}
	}
	return o, address, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
