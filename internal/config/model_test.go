package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestModelSettings(t *testing.T) {
	const url = "http://127.0.0.1:1/v1"
	common := Model{URL: url, Name: "m", KeyEnv: EnvModelKey, Form: "none", LimitMember: "max_tokens", Members: `{"provider":{"order":["a"]},"temperature":0.2}`}
	for _, c := range []struct {
		own     string
		want    Model
		mistake string
	}{
		{own: ``, want: common},
		{own: `form = "auto", members = {}`, want: Model{URL: url, Name: "m", KeyEnv: EnvModelKey, LimitMember: "max_tokens"}},
		{own: `url = "http://127.0.0.1:2"`, want: Model{URL: "http://127.0.0.1:2", Name: "m"}},
		{own: `form = "schema"`, mistake: `:11: desk.model.form: "schema" is not one of auto, json_schema, json_object, none`},
		{own: `signer = "near", members = { seed = 1 }`, want: Model{
			URL: url, Name: "m", KeyEnv: EnvModelKey, Form: "none", LimitMember: "max_tokens", Members: `{"seed":1}`, Signed: true,
		}},
		{own: `signer = "near"`, mistake: `signer: with a signer, the member provider cannot be set`},
		{own: `signer = "near", members = { logit_bias = { 1 = 100 } }`, mistake: `members: with a signer, the member logit_bias`},
		{own: `signer = "openai"`, mistake: `"openai" is not one of near, none`},
		{own: `members = "{}"`, mistake: `members: must be a table`},
		{own: `members = { messages = [] }`, mistake: `messages cannot be set here`},
		{own: `members = { stream = true }`, mistake: `stream cannot be set here`},
		{own: `members = { top_p = nan }`, mistake: `a number that JSON does not have`},
		{own: `members = { user = "` + strings.Repeat("x", 2048) + `" }`, mistake: `a record keeps 2048`},
	} {
		path := filepath.Join(t.TempDir(), DefaultPath)
		if err := os.WriteFile(path, []byte(`[model]
url = "`+url+`"
name = "m"
form = "none"
limit_member = "max_tokens"
members = { temperature = 0.2, provider.order = ["a"] }
[[desk]]
name = "d"
paper_address = "`+NewAddress().String()+`"
targets = { SPY = 10 }
model = { `+c.own+` }`), 0o600); err != nil {
			t.Fatal(err)
		}
		switch loaded, err := Load(path); {
		case (err != nil) != (c.mistake != "") || err != nil && !strings.Contains(err.Error(), c.mistake):
			t.Errorf("%.60s: want %q, got %v", c.own, c.mistake, err)
		case err == nil && loaded.Desks[0].Model != c.want:
			t.Errorf("%s: %+v", c.own, loaded.Desks[0].Model)
		}
	}
}
