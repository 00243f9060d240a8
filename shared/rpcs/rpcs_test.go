package rpcs_test

import (
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
)

// unused is a Transport that Choose must not send with.
type unused struct{ evm.Transport }

func TestAPublishersRPCStandsAloneOnlyOnLoopback(t *testing.T) {
	const unknownChain = 31337
	for url, alone := range map[string]bool{
		"http://127.0.0.1:8545": true, "http://127.9.0.255/key?x": true, "https://localhost": true, "http://[::1]:8545/": true, "http://[::1]": true,
		"https://rpc.test/v1/key": false, "http://127.0.0.1.rpc.test": false, "http://localhost.rpc.test": false, "http://rpc.test/127.0.0.1": false,
		"http://127.0.0.1@rpc.test": false, "http://127.0.0.1:1@rpc.test": false, `http://rpc.test\@127.0.0.1`: false, "http://rpc.test#@127.0.0.1": false,
		"http://127.0.0.256": false, "http://0127.0.0.1": false, "http://128.0.0.1": false, "http://[::2]": false, "http://": false,
	} {
		set, err := rpcs.Choose(unused{}, unknownChain, nil, []string{"", url})
		if alone && (err != nil || len(set.Clients) != 1 || set.PublisherCaveat() == "" || set.Unasked != "") {
			t.Errorf("%s is not taken: %v", url, err)
		}
		if !alone && (err == nil || len(set.Clients) != 0 || set.Unasked != url || !strings.Contains(err.Error(), evm.PublicURL(url))) {
			t.Errorf("%s gives %+v, %v", url, set, err)
		}
		if set, err := rpcs.Choose(unused{}, unknownChain, []string{url}, []string{url}); err != nil || set.Sources[0].ChosenBy != rpcs.ByReader {
			t.Errorf("the reader cannot choose %s: %v", url, err)
		}
	}
	set, err := rpcs.Choose(unused{}, evm.RobinhoodChainID, nil, []string{"https://rpc.test"})
	if err != nil || len(set.Sources) != 2 || set.Sources[0].ChosenBy != rpcs.ByBuiltIn || set.Unasked != "" {
		t.Errorf("beside a built-in RPC: %+v, %v", set, err)
	}
}
