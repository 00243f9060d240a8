package evm

import "github.com/sealbook/sealbook/shared/base"

// A Chain is one whose RPC is built in. On one that is only for sealing, USDG and the other contracts are zero.
type Chain struct {
	ID       uint64
	Name     string
	RPC      string
	Explorer string
	Testnet  bool // its history can be wiped

	USDG       base.Address
	Factory    base.Address // of Uniswap v3
	Router     base.Address
	Quoter     base.Address
	Multicall  base.Address
	Vault      base.Address
	EthUsdFeed base.Address
	Assets     []Asset

	// Shijima lists the implementations whose EIP-1167 clones are Shijima's desks.
	Shijima []base.Address
}

// An Asset is a stock token of a known chain, with its pool against USDG and its feed.
type Asset struct {
	Symbol            string
	Token, Pool, Feed base.Address
	FeeTier           int64 // in millionths
}

// The ids of the built-in chains.
const (
	RobinhoodChainID = 4663
	TestnetChainID   = 46630
	ArbitrumChainID  = 42161
)

// BuiltInChain gives the chain with this id, or nil. It may be one that is only for sealing.
func BuiltInChain(id uint64) *Chain {
	switch id {
	case TestnetChainID:
		return &Chain{
			ID: id, Name: "Robinhood Chain's testnet", Testnet: true,
			RPC:      "https://rpc.testnet.chain.robinhood.com",
			Explorer: "https://explorer.testnet.chain.robinhood.com",
		}
	case ArbitrumChainID:
		return &Chain{
			ID: id, Name: "Arbitrum One",
			RPC:      "https://arb1.arbitrum.io/rpc",
			Explorer: "https://arbiscan.io",
		}
	}
	return KnownChain(id)
}

// KnownChain gives the chain with this id if its USDG, router and assets are built in, or else nil.
func KnownChain(id uint64) *Chain {
	if id != RobinhoodChainID {
		return nil
	}
	return &Chain{
		ID: id, Name: "Robinhood Chain",
		RPC:        "https://rpc.mainnet.chain.robinhood.com",
		Explorer:   "https://robinhoodchain.blockscout.com",
		USDG:       address("0x5fc5360D0400a0Fd4f2af552ADD042D716F1d168"),
		Factory:    address("0x1f7d7550B1b028f7571E69A784071F0205FD2EfA"),
		Router:     address("0xCaf681a66D020601342297493863E78C959E5cb2"),
		Quoter:     address("0x33e885eD0Ec9bF04EcfB19341582aADCb4c8A9E7"),
		Multicall:  address("0xcA11bde05977b3631167028862bE2a173976CA11"),
		Vault:      address("0xBeEff033F34C046626B8D0A041844C5d1A5409dd"),
		EthUsdFeed: address("0x78F3556b67E17Df817D51Ef5a990cDaF09E8d3A9"),
		Shijima: []base.Address{
			address("0x99a3f0DD497d60308F138f420902BbB2b6406565"),
			address("0x90ff69C78014d06e3f09DC0985E83Cd8338aFe0F"),
		},
		Assets: []Asset{
			asset("SPY", "0x117cc2133c37B721F49dE2A7a74833232B3B4C0C", "0xa7Bb1AC63BBaB0C44316E6c8C455213441689167", "0x319724394D3A0e3669269846abE664Cd621f9f6A", 500),
			asset("QQQ", "0xD5f3879160bc7c32ebb4dC785F8a4F505888de68", "0xD60A5d14dB690B7Afad71F76B108071D7175597d", "0x80901d846d5D7B030F26B480776EE3b29374C2ae", 500),
			asset("NVDA", "0xd0601CE157Db5bdC3162BbaC2a2C8aF5320D9EEC", "0xd4EB21209C4D6093f80B5b84f5C45cc093EA14a3", "0x379EC4f7C378F34a1B47E4F3cbeBCbAC3E8E9F15", 500),
			asset("AAPL", "0xaF3D76f1834A1d425780943C99Ea8A608f8a93f9", "0xAae0d815EE56e4092a5E5C2911E676Fea50B2d6D", "0x6B22A786bAa607d76728168703a39Ea9C99f2cD0", 500),
			asset("MSFT", "0xe93237C50D904957Cf27E7B1133b510C669c2e74", "0xeb60bCD1D920ad6E102690CCFC6fB488899E1510", "0x45C3C877C15E6BA2EBB19eA114Ea508d14C1Af2E", 3000),
			asset("GOOGL", "0x2e0847E8910a9732eB3fb1bb4b70a580ADAD4FE3", "0x34D0dC122CF9A8Eb296fC5e0D3A233625D7d19b7", "0xF6f373a037c30F0e5010d854385cA89185AE638b", 500),
			asset("AMZN", "0x12f190a9F9d7D37a250758b26824B97CE941bF54", "0x8AC92DA74AB5F3b1d024Dc1943Ad7e15Dc4179Ef", "0xD5a1508ceD74c084eBf3cBe853e2C968fB2a651C", 3000),
			asset("META", "0xc0D6457C16Cc70d6790Dd43521C899C87ce02f35", "0x107a7Cb40d8665360ba10E59471Af06150A50922", "0x7C38C00C30BEe9378381E7B6135d7283356D71b1", 3000),
			asset("TSLA", "0x322F0929c4625eD5bAd873c95208D54E1c003b2d", "0xf4ACdAEEB7022862A763C9B1B885e11191c889E3", "0x4A1166a659A55625345e9515b32adECea5547C38", 3000),
			asset("SGOV", "0x92FD66527192E3e61d4DDd13322Aa222DE86F9B5", "0xfAb520051f96F4D2a32c22B6a3dD7fFfdf231bFe", "0xa0DF4ee0fFf975306345875E3548Fcc519577A11", 3000),
			asset("MU", "0xfF080c8ce2E5feadaCa0Da81314Ae59D232d4afD", "0xd057B1Bc54917855BBee58eAd58647f47caB35E5", "0x425EEFdCf05ed6526C3cE61Af99429A228a6d596", 3000),
			asset("SPCX", "0x4a0E65A3EcceC6dBe60AE065F2e7bb85Fae35eEa", "0xc61284332117c3FB23A2A56cceFFD07F7aF60029", "0xB265810950ba6c5C0Ff821c9963014a56fD8Bffb", 500),
			asset("CRCL", "0xdF0992E440dD0be65BD8439b609d6D4366bf1CB5", "0x654E4143e82a5824445Ade0824351C2A9ACD95a8", "0x6652eDf64bA3731C4F2D3ce821A0Fb1f1f6b482a", 3000),
			asset("USO", "0xa30FA36Db767ad9eD3f7a60fC79526fB4d56D344", "0x02175608F1b5E6b5ed221cCFdC7Be197D111D915", "0x75a9c76Ef439e2C7c2E5a34Ab105EcFe3766431c", 3000),
			asset("SLV", "0x411eFb0E7f985935DAec3D4C3ebaEa0d0AD7D89f", "0x8cB787e6c315D464775289BaD00FDD67d53Ecb3D", "0x209b73908e92Ae021826eD79609845451Ecba2ce", 3000),
			asset("GME", "0x1b0E319c6A659F002271B69dB8A7df2F911c153E", "0xE2b46c905E12Ab8E2f864e4821a4325884C1B126", "0x27C71df6A64fB476468EdF256CF72c038baB5B67", 500),
		},
	}
}

func asset(symbol, token, pool, feed string, feeTier int64) Asset {
	return Asset{symbol, address(token), address(pool), address(feed), feeTier}
}

func address(text string) base.Address {
	a, err := base.ParseAddress(text)
	if err != nil {
		panic(err)
	}
	return a
}
