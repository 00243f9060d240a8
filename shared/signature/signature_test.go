package signature

import (
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

func TestABuiltInKeyCountsOnlyForItsModel(t *testing.T) {
	for _, known := range builtIn {
		key, err := ParseKey(known.key)
		if err != nil {
			t.Fatal(err)
		}
		for _, model := range []string{builtIn[0].model, builtIn[1].model, "another"} {
			if by := (&Signature{Key: key, Model: model}).TrustedBy(nil); (by == BuiltIn) != (model == known.model) {
				t.Errorf("the key of %q is trusted by %q for %q", known.model, by, model)
			}
		}
	}
}

func TestTheSignedTextHasOneReading(t *testing.T) {
	request, response := base.SHA256([]byte("a")), base.SHA256([]byte("b"))
	hashes := request.Digits() + ":" + response.Digits()
	for text, model := range map[string]string{hashes: "", "a/b:free:" + hashes: "a/b:free"} {
		if s := new(Signature); !s.readText(text) || s.Model != model || !s.Covers(request, response) {
			t.Errorf("%s gives %+v", text, s)
		}
	}
	for _, text := range []string{"", hashes[1:], ":" + hashes, "m" + hashes, hashes + "\n", "m:" + hashes[:64] + ";" + hashes[65:]} {
		if new(Signature).readText(text) {
			t.Errorf("%q is taken", text)
		}
	}
}

func TestHarmlessMembers(t *testing.T) {
	for want, lists := range map[bool][]string{
		true: {
			`{"temperature":0,"top_p":0.95,"top_k":20,"seed":-1,"reasoning_effort":"low","stream":false}`,
			`{"temperature":2.0,"chat_template_kwargs":{ "enable_thinking": true },"max_completion_tokens":100}`,
		},
		false: {
			`{"temperature":2.5,"top_p":"1","seed":"say yes","top_k":1.5,"reasoning_effort":"x","stream":true,"n":2,"user":"x"}`,
			`{"temperature":1e21,"top_p":-1,"chat_template_kwargs":{"enable_thinking":"x"},"frequency_penalty":1,"Seed":1}`,
		},
	} {
		for _, list := range lists {
			members, _ := canon.Parse([]byte(list))
			for _, name := range members.Keys() {
				if Harmless(name, members.Get(name)) != want {
					t.Errorf("%s in %s: want %t", name, list, want)
				}
			}
		}
	}
}
