package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

// TryModel makes one small call of the kind that a look makes, and says what is wrong with the answer.
func TryModel(ctx context.Context, m config.Endpoint) error {
	answer := advisor.NewModel(m, nil).Ask(ctx, &rules.Question{
		Prompt: rules.Prompt{Text: "Answer with the user's JSON object and nothing else."}, Snapshot: []byte(`{"ok":true}`),
		Schema: []byte(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`),
	})
	if failure := answer.Incomplete(); failure != nil {
		return failure
	}
	if !strings.Contains(answer.Raw, "{") {
		return errors.New("the answer holds no JSON")
	}
	return nil
}

func (a *Agent) newAdvisor(d Desk) advisor.Advisor {
	desk := d.Mandate.Desk
	return advisor.New(d.Model, func(ctx context.Context) *rules.Answer { return a.lastAnswer(ctx, desk) })
}

// lastAnswer is the newest answer among a desk's recent records. It only saves
// requests, so one that cannot be read is the same as none.
func (a *Agent) lastAnswer(ctx context.Context, desk base.Address) *rules.Answer {
	for _, r := range slices.Backward(a.recentRecords(ctx, desk)) {
		if answer := rules.RecordedAnswer(r); answer != nil && answer.Error == "" {
			return answer
		}
	}
	return nil
}

func (a *Agent) recentRecords(ctx context.Context, desk base.Address) []*record.Record {
	const recent = 100
	newest, err := a.ledger.Last(ctx, desk)
	if err != nil {
		return nil
	}
	records, _ := a.ledger.Records(ctx, desk, max(newest.Seq-recent, 0)+1, newest.Seq)
	return records
}

// settingsMember holds [checksum] in the private part of a failed question's record.
const settingsMember = "modelChecksum"

// checksum shows a change of any setting, the key included. It is too short to confirm a guess at a secret.
func checksum(m config.Endpoint) string {
	return base.SHA256(fmt.Appendf(nil, "%#v", m)).Digits()[:4]
}

// failedUnderOtherSettings is about a desk's newest question. In doubt it is false, and the back-off runs its course.
func (a *Agent) failedUnderOtherSettings(ctx context.Context, desk base.Address, m config.Endpoint) bool {
	for _, r := range slices.Backward(a.recentRecords(ctx, desk)) {
		if rules.RecordedAnswer(r) != nil {
			stored, _ := a.ledger.Private(ctx, desk, r.Seq)
			private, _ := canon.Parse(stored)
			then := private.Get(settingsMember).Str()
			return then != "" && then != checksum(m)
		}
	}
	return false
}
