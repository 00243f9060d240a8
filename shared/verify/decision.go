package verify

import (
	"context"
	"errors"
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
	"github.com/sealbook/sealbook/shared/rules"
	"github.com/sealbook/sealbook/shared/snapshot"
)

// A decision is a version 3 record on its way through step 7.
type decision struct {
	seq     int64
	desk    base.Address
	body    canon.Value
	replay  finding
	rerun   *rules.Decision // nil unless the rules could be run again
	block   *evm.Header     // nil unless the record names one
	claims  []claim
	mandate *record.Mandate // nil unless rerun

	facts
}

// A claim is the price that a record or its snapshot states for one pool.
type claim struct {
	record.Asset
	sqrtPrice *big.Int    // from the record's inputs; or else
	price     canon.Value // from a snapshot alone
}

// replayRecord is the half of step 7 that needs no chain. The mandate and the
// snapshot must each be the record's own, or nil.
func replayRecord(r *record.Record, mandate, shown []byte) decision {
	d := decision{seq: r.Seq, desk: r.Desk}
	if r.Version < 3 {
		d.replay.detail = "A record of version " + itoa(int64(r.Version)) + " does not hold the inputs of its rules, so the decision is the operator's word."
		return d
	}
	d.body = r.Value()
	if block := d.body.Get("block"); !block.IsNull() {
		number, _ := block.Get("number").Int()
		d.block = &evm.Header{Number: uint64(number)}
		d.block.Hash, _ = base.ParseHash(block.Get("hash").Str())
		d.block.Time, _ = base.ParseTime(block.Get("time").Str())
	}
	rerun, differences, err := rules.Replay(r, mandate, shown)
	switch {
	case errors.Is(err, rules.ErrNoRules):
		d.replay.detail = sentence(err.Error())
	case err != nil:
		d.replay = finding{unchecked, sentence(err.Error())}
	case len(differences) > 0:
		d.replay = finding{broken, "Record " + itoa(r.Seq) + " is not what the rules give: " + list(differences) + "."}
	case rerun.UnknownPrompt:
		d.replay = finding{unchecked, "The rules give this outcome, but the record names a prompt that this verifier does not have."}
	default:
		d.replay = finding{held, "Run again on the record's inputs, the rules give " + r.Outcome + ", and every code and figure is the same."}
	}
	if d.rerun = rerun; rerun == nil {
		d.claims = snapshotClaims(shown)
		return d
	}
	d.mandate = rerun.Mandate()
	for i, asset := range d.mandate.Assets {
		d.claims = append(d.claims, claim{Asset: asset, sqrtPrice: rerun.SqrtPriceX96(i)})
	}
	return d
}

// snapshotClaims reads the prices of a snapshot that says where each came from,
// so that leaving out the rules does not put them beyond checking.
func snapshotClaims(shown []byte) (claims []claim) {
	const maxAssets = 64
	v, _ := canon.Parse(shown)
	assets, sources := v.Get("assets").Items(), v.Get("source").Get("assets").Items()
	if version, _ := v.Get("v").Int(); version != 1 || len(assets) != len(sources) || len(assets) > maxAssets {
		return nil
	}
	for i, asset := range assets {
		token, tokenErr := base.ParseAddress(sources[i].Get("token").Str())
		pool, poolErr := base.ParseAddress(sources[i].Get("pool").Str())
		fee, feeErr := base.ParseDecimal(string(asset.Get("poolFeePct").Bytes()), 4)
		if tokenErr != nil || poolErr != nil || feeErr != nil || !fee.IsInt64() || !asset.Get("sym").Equal(sources[i].Get("sym")) || asset.Get("priceUsd").Kind() != canon.KindNumber {
			return nil
		}
		named := record.Asset{Symbol: clip(asset.Get("sym").Str(), longestQuote), Token: token, Pool: pool, FeeTier: fee.Int64()}
		claims = append(claims, claim{Asset: named, price: asset.Get("priceUsd")})
	}
	return claims
}

// fault holds the claim to the pool's true price.
func (c *claim) fault(usdg base.Address, sqrtPrice *big.Int) string {
	if sqrtPrice.Sign() == 0 {
		return "the pool named for " + c.Symbol + ", " + c.Pool.String() + ", had no price"
	}
	pool := evm.Pool{Token: c.Token, USDG: usdg}
	stated, actual := c.price, snapshot.Price(pool.Spot(sqrtPrice))
	if c.sqrtPrice == nil && stated.Equal(actual) || c.sqrtPrice != nil && c.sqrtPrice.Cmp(sqrtPrice) == 0 {
		return ""
	}
	if c.sqrtPrice != nil {
		if stated = snapshot.Price(pool.Spot(c.sqrtPrice)); stated.Equal(actual) {
			return "the sqrtPriceX96 of " + c.Symbol + " is given as " + c.sqrtPrice.Text(10) + ", but its pool's was " + sqrtPrice.Text(10)
		}
	}
	return "the price of " + c.Symbol + " is given as " + string(stated.Bytes()) + " USDG, but its pool's was " + string(actual.Bytes())
}

// list names the first few differences.
func list(differences []rules.Difference) string {
	const shown = 4
	var texts []string
	for _, d := range differences[:min(len(differences), shown)] {
		texts = append(texts, d.String())
	}
	if len(differences) > shown {
		texts = append(texts, "and more")
	}
	return strings.Join(texts, "; ")
}

// decide is step 7 of a check.
func (c *checker) decide(ctx context.Context, mandate, shown []byte) {
	if snapshotFinding(c.first, shown).grade != held {
		shown = nil
	}
	d := &c.decided
	*d = replayRecord(c.first, mandate, shown)
	c.step("replay", d.replay)
	switch {
	case c.first.Version < 3:
		return
	case d.block == nil:
		c.step("prices", finding{skipped, "The record names no block, so its prices cannot be checked."})
		return
	case c.report.SealDue != 0 && c.worst.grade != broken:
		// Nothing seals the record, but its prices may still be false.
		c.reach(ctx)
	}
	if seal := c.report.Seal; seal != nil && d.block.Number > seal.BlockNumber {
		c.step("block", finding{stuck, "The record says that it read block " + utoa(d.block.Number) + ", which comes after block " + utoa(seal.BlockNumber) + " that seals it."})
		return
	}
	c.holdFacts(ctx, c.newWitnesses(), d)
	c.step("block", d.found[factBlock])
	c.step("prices", d.found[factPrices])
	c.step("state", d.found[factState])
	if d.canonical {
		c.report.NotBefore = d.block.Time
	}
}

// reach is step 3 for an unsealed record, whose verdict does not rest on it.
func (c *checker) reach(ctx context.Context) {
	problem := c.connect(c.report.ChainID)
	if problem == "" {
		problem = c.agree("", func(_ int, client *evm.Client) (digest, problem string) {
			return "", otherChain(client, client.Do(ctx, chainIDRequest), c.report.ChainID)
		})
	}
	if c.reachable = problem == ""; c.reachable {
		c.step("chain", c.onChain())
	} else {
		c.step("chain", finding{unchecked, problem})
	}
}
