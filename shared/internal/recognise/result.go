package recognise

import "github.com/sealbook/sealbook/shared/base"

// A doubt is why a desk is not recognised.
type doubt uint8

const (
	none doubt = iota
	unreadCode
	unknownCode
	maybeCreation
	unreadWiring
	otherUSDG
	otherRouter
	otherVault
	unlistedToken
	unknownToken
	otherFeed
)

// A Result says whether a desk is recognised. The zero Result says that it is not.
type Result struct {
	// Shijima says that the code is a clone of Shijima's desk, and not our Desk.
	Shijima bool

	judged bool
	doubt  doubt
	chain  string // whose wiring it was compared with

	// What the doubt is about.
	hash    base.Hash
	address base.Address
	symbol  string
	err     error
}

// Recognised reports whether the desk's events are those of known code.
func (r Result) Recognised() bool { return r.judged && r.doubt == none }

// String says in a sentence what the code is, or why it is not recognised.
func (r Result) String() string {
	is := "The contract's code is Sealbook's Desk"
	if r.Shijima {
		is = "The contract's code is a clone of Shijima's desk"
	}
	foreign := r.address.String() + ", which is not " + r.chain + "'s."
	switch r.doubt {
	case unreadCode:
		return "The desk's code could not be read: " + r.err.Error() + "."
	case unknownCode:
		return "The contract's code, with the hash " + r.hash.String() + ", is not one that this verifier knows."
	case maybeCreation:
		return is + ", but nothing shows that it was there before transaction " + r.hash.String() + ". A contract can emit anything while it is being created."
	case unreadWiring:
		return is + ", but its wiring could not be read."
	case otherUSDG:
		return is + ", but its USDG is " + foreign
	case otherRouter:
		return is + ", but its router is " + foreign
	case otherVault:
		return is + ", but the vault that it used is " + foreign
	case unlistedToken:
		return is + ", but it traded the token " + r.address.String() + ", which it does not list."
	case unknownToken:
		return is + ", but it lists the token " + r.address.String() + ", whose feed this verifier does not know."
	case otherFeed:
		return is + ", but its feed for " + r.symbol + " is " + foreign
	case none:
	}
	if r.chain == "" {
		return is + "."
	}
	return is + ", with no USDG, router or feed but " + r.chain + "'s own."
}
