package yeartest

import (
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/forecast"
	"github.com/sealbook/sealbook/shared/rules"
)

// feeds are those that answer, of which the desk trades only the first few.
var feeds = known.Assets[:10]

// Forecasting makes a desk that forecasts each feed in turn, and seals each forecast at once. It gives its published folder.
func Forecasting(t testing.TB, blocks uint64, forecasts int) (*Chain, string) {
	p := &publisher{t: t, folder: filepath.Join(t.TempDir(), archive.DeskPath(Desk)), last: new(rules.Decision)}
	span := (timeOf(blocks) - genesis) / base.Time(forecasts) * base.Time(len(feeds)-1)
	file := func(name string, content []byte) canon.Value {
		p.write(archive.BodyPath(base.SHA256(content)), content)
		return canon.Object("name", name, "sha256", base.SHA256(content).Digits(), "salted", false)
	}
	c := play(Size{Blocks: blocks}, forecasts, func(c *Chain, n int) {
		question := forecast.Question{Feed: feeds[n%len(feeds)].Feed, Until: timeOf(c.head) + span}
		files := []canon.Value{file(forecast.QuestionFile, question.Bytes()), file(forecast.AnswerFile, forecast.AnswerBytes(int64(n*37%forecast.Certain), ""))}
		line := canon.Object(
			"schemaVersion", 4, "kind", "entry", "chainId", known.ID, "desk", Desk, "seq", n, "prevHash", p.last.Fingerprint,
			"chain", canon.Object("seqBefore", len(c.actions), "headBefore", c.deskHead), "decidedAt", timeOf(c.head),
			"mandate", nil, "title", "A forecast", "files", files, "call", nil, "follows", nil, "trade", nil).Bytes()
		p.last.Seq, p.last.Fingerprint = uint64(n), base.Keccak(line)
		p.lines, p.seqs = append(append(p.lines, line...), '\n'), append(p.seqs, int64(n))
		if n%archive.LinesPerFile == 0 {
			p.flush()
		}
		c.act(c.send(operator, Desk), evm.Checkpoint, base.Address{}, p.last.Fingerprint)
	})
	p.finish(c)
	return c, p.folder
}
