package explain

import (
	"strings"

	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

func aboutDecision(cause judge.Cause) string {
	switch c := cause.(type) {
	case judge.NoInputs:
		return "A record of version " + itoa(int64(c.Version)) + " does not hold the inputs of its rules, so the decision is the operator's word."
	case judge.Replayed:
		if len(c.Differences) > 0 {
			return recordName(c.Seq) + " is not what the rules give: " + list(c.Differences) + "."
		}
		return "Run again on the record's inputs, the rules give " + c.Outcome + ", and every code and figure is the same."
	case judge.ComparedBlock:
		return recordName(c.Seq) + " quotes block " + utoa(c.Quoted.Number) + comparedBlock(c)
	case judge.UnreadBlock:
		return "Block " + utoa(c.Number) + " could not be read: " + c.Err.Error() + "."
	case judge.BlockAfterSeal:
		name := "The record"
		if c.Seq != 0 {
			name = recordName(c.Seq)
		}
		return name + " says that it read block " + utoa(c.Number) + ", which comes after block " + utoa(c.Seal) + " that seals it."
	case judge.Reorganised:
		if c.Replaced {
			return Detail(c.Fault) + " But the chain has another block at that number, so a reorganisation may explain it."
		}
		return Detail(c.Fault) + " But its block was not found on the chain, so a reorganisation may explain it."
	case judge.TakenBack:
		return Detail(c.Fault) + " But a reorganisation may have taken back an action that the record had seen."
	case judge.UnconfirmedSwap:
		return comparedPrices(c.ComparedPrices) + " But that rests on the RPC's logs, which may lack a swap. An archive RPC would settle it."
	case judge.NoState:
		return "The RPC does not give the state of block " + utoa(c.Block) + ". An archive RPC would."
	case *judge.ComparedState:
		return comparedState(c)
	case *judge.ComparedPrices:
		return comparedPrices(c)
	case judge.UnreadPools:
		return "The pools could not be shown to be the real ones: " + c.Err.Error() + "."
	case *judge.DoubtfulContract:
		return doubtfulContract(c)
	}
	return ""
}

func comparedBlock(c judge.ComparedBlock) string {
	const another = ", but the chain has another block at that number"
	switch c.State {
	case judge.OtherHashAndTime:
		return " with the time " + c.Quoted.Time.String() + another + ", of " + ToSecond(c.Time) + "."
	case judge.OtherHash:
		return " with the hash " + c.Quoted.Hash.String() + another + "."
	case judge.OtherTime:
		return " with the time " + c.Quoted.Time.String() + ", but that block's time is " + ToSecond(c.Time) + "."
	default:
		return " by its hash, so it was made after " + ToSecond(c.Time) + "."
	}
}

func comparedState(c *judge.ComparedState) string {
	block := "block " + utoa(c.Block)
	switch differs := recordName(c.Seq) + " is not what the chain held at " + block + ": "; {
	case c.Err != nil:
		return differs + c.Err.Error() + "."
	case len(c.Differences) > 0:
		return differs + list(c.Differences) + "."
	case c.Paper:
		return "The averages, feeds and quotes are those of " + block + ". The balances are on paper."
	}
	return "The balances, caps, averages, feeds and quotes are those of " + block + "."
}

func comparedPrices(c *judge.ComparedPrices) string {
	var faults []string
	for _, f := range c.Faults {
		switch symbol := f.Asset.Symbol; {
		case f.ActualRoot.Sign() == 0:
			faults = append(faults, "the pool named for "+symbol+", "+f.Asset.Pool.String()+", had no price")
		case f.Stated.Equal(f.Actual):
			faults = append(faults, "the sqrtPriceX96 of "+symbol+" is given as "+f.StatedRoot.Text(10)+", but its pool's was "+f.ActualRoot.Text(10))
		default:
			faults = append(faults, "the price of "+symbol+" is given as "+string(f.Stated.Bytes())+" USDG, but its pool's was "+string(f.Actual.Bytes()))
		}
	}
	block, source := "block "+utoa(c.Block), "slot0 at "
	switch {
	case len(faults) > 0:
		return "In record " + itoa(c.Seq) + ", at " + block + ", " + strings.Join(faults, "; ") + "."
	case len(c.Unfound) > 0:
		return "The RPC gives neither the state of " + block + " nor a swap before it for " + strings.Join(c.Unfound, ", ") + "."
	case c.FromSwaps:
		source = "last swap up to "
	}
	return "Each of " + count(int64(c.Count), "price") + " is that of its pool's " + source + block + "."
}

var sources = [...]string{judge.ForeignQuoter: "quoter", judge.ForeignVault: "vault", judge.ForeignEthFeed: "ETH feed", judge.ForeignFeed: "feed for "}

func doubtfulContract(c *judge.DoubtfulContract) string {
	address := c.Address.String()
	switch pool := "The pool named for " + c.Symbol + ", " + address; c.Doubt {
	case judge.ForeignToken:
		return "The token called " + c.Symbol + " here, " + address + ", is not " + c.Chain.Name + "'s " + c.Symbol + "."
	case judge.ForeignCash:
		return "The mandate prices everything in the token " + address + ", but USDG is " + c.Real.String() + "."
	case judge.PinnedPool:
		return pool + ", is the one that the Desk pins, but not the known factory's."
	case judge.UnpinnedPool:
		return pool + ", is not the one that the Desk pins, and no factory answers."
	case judge.LookAlikePool:
		return pool + ", is a look-alike: it is not the one that the Desk pins, and the factory's is " + c.Real.String() + "."
	default:
		return "The figures are those of the mandate's contracts, but its " + sources[c.Doubt] + c.Symbol + ", " + address + ", is not one that is known on " + c.Chain.Name + "."
	}
}
