package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/sealbook/sealbook/agent/advisor"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
)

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

// Providers answer an empty account with 402, or with 400, 403 or 429 and their own words.
var outOfCredit = regexp.MustCompile(`(?i)answered 402|credit|quota|billing|balance|funds`)

// creditRetry leaves time for a look, so that credit which was added is found within the hour.
const creditRetry = 45 * base.Minute

// retryAt is when a model that has failed is asked again. That is when the rules' back-off ends, unless
// its settings have changed since, or it only lacked credit. In doubt the back-off runs its course.
func (l *look) retryAt(ctx context.Context, last *rules.Decision) base.Time {
	byRules := last.Summary().RetryAt
	for _, r := range slices.Backward(l.agent.recentRecords(ctx, l.address)) {
		answer := rules.RecordedAnswer(r)
		if answer == nil {
			continue
		}
		stored, _ := l.agent.ledger.Private(ctx, l.address, r.Seq)
		private, _ := canon.Parse(stored)
		if then := private.Get(settingsMember).Str(); then != "" && then != checksum(l.Model) {
			return 0
		}
		if outOfCredit.MatchString(answer.Error + " " + private.Get("providerError").Str()) {
			return min(byRules, r.Date+creditRetry)
		}
		break
	}
	return byRules
}
