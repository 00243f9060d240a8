package backtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// A cache is a folder of JSON files. One that is missing or damaged is made again.
type cache struct {
	folder string
	note   func(string)
	failed bool
}

func (c *cache) load(name string, into any) bool {
	data, err := os.ReadFile(filepath.Join(c.folder, name))
	return err == nil && json.Unmarshal(data, into) == nil
}

// store tells of its first failure, which costs only time.
func (c *cache) store(name string, value any) {
	path := filepath.Join(c.folder, name)
	data, err := json.Marshal(value)
	if err == nil {
		err = cmp.Or(
			os.MkdirAll(filepath.Dir(path), 0o750),
			os.WriteFile(filepath.Join(c.folder, ".gitignore"), []byte("*\n"), 0o600),
			os.WriteFile(path, data, 0o600))
	}
	if err != nil && !c.failed {
		c.failed = true
		c.note("The next run will start afresh, because the cache cannot be written: " + err.Error())
	}
}

// A cachedAdvisor gives a model's earlier answer to the same question under the same settings.
type cachedAdvisor struct {
	model    advisor.Advisor
	settings config.Endpoint
	cache    *cache
}

func (a cachedAdvisor) Ask(ctx context.Context, q *rules.Question) (answer advisor.Answer) {
	asked := base.SHA256(fmt.Appendf(nil, "%#v %q %s", a.settings, q.Prompt.Text, q.Snapshot))
	name := filepath.Join("answers", asked.Digits()+".json")
	if a.cache.load(name, &answer.Answer) {
		return answer
	}
	answer = a.model.Ask(ctx, q)
	if answer.Incomplete() == nil {
		a.cache.store(name, answer.Answer)
	}
	return answer
}
