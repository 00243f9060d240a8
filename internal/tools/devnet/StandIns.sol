// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

// Stand-ins for what a real chain has and the local one lacks. Anyone may pull their levers.

import {ERC20, IERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC4626} from "@openzeppelin/contracts/token/ERC20/extensions/ERC4626.sol";

/// USDG or a stock token.
contract Token is ERC20 {
    uint8 private places;
    bool public paused;
    bool public oraclePaused;

    constructor(string memory ticker, uint8 places_) ERC20(string.concat("Stand-in ", ticker), ticker) {
        places = places_;
    }

    function decimals() public view override returns (uint8) {
        return places;
    }

    function mint(address to, uint256 amount) external {
        super._update(address(0), to, amount);
    }

    function setPaused(bool on) external {
        paused = on;
    }

    function setOraclePaused(bool on) external {
        oraclePaused = on;
    }

    function _update(address from, address to, uint256 amount) internal override {
        require(!paused, "token is paused");
        super._update(from, to, amount);
    }
}

/// A Chainlink proxy and the aggregators behind it, one for each phase. A round's id is
/// `phase << 64 | n`, with both counted from 1.
contract Feed {
    struct Round {
        int128 answer;
        uint64 updatedAt;
    }

    uint8 public constant decimals = 8;
    uint16 public phaseId = 1;
    mapping(uint16 phase => Round[]) private rounds;

    function set(int128 answer, uint64 updatedAt) external {
        rounds[phaseId].push(Round(answer, updatedAt));
    }

    function nextPhase() external {
        phaseId++;
    }

    function latestRoundData() external view returns (uint80, int256, uint256, uint256, uint80) {
        return getRoundData(uint80(phaseId) << 64 | uint80(rounds[phaseId].length));
    }

    /// An unknown phase reverts, and a missing round gives zeros.
    function getRoundData(uint80 id) public view returns (uint80, int256, uint256, uint256, uint80) {
        (uint16 phase, uint64 n) = (uint16(id >> 64), uint64(id));
        require(phase >= 1 && phase <= phaseId);
        Round memory round;
        if (n >= 1 && n <= rounds[phase].length) round = rounds[phase][n - 1];
        return (id, round.answer, round.updatedAt, round.updatedAt, id);
    }
}

/// Its shares gain when USDG is minted to it. Like Morpho's VaultV2, it quotes a redemption
/// whether or not it has the cash, and its `max…` views give 0.
contract Vault is ERC4626 {
    uint256 private lent;

    error TransferReverted();

    constructor(IERC20 usdg) ERC20("Stand-in vault", "vUSDG") ERC4626(usdg) {}

    /// Lends out all its cash, or has it paid back.
    function setLentOut(bool on) external {
        Token usdg = Token(asset());
        if (on) {
            lent = totalAssets();
            usdg.transfer(address(0xb0440), usdg.balanceOf(address(this)));
        } else {
            usdg.mint(address(this), lent);
            lent = 0;
        }
    }

    function totalAssets() public view override returns (uint256) {
        return super.totalAssets() + lent;
    }

    function deposit(uint256 assets, address receiver) public override returns (uint256 shares) {
        _deposit(msg.sender, receiver, assets, shares = previewDeposit(assets));
    }

    function redeem(uint256 shares, address receiver, address owner) public override returns (uint256 assets) {
        assets = previewRedeem(shares);
        require(assets <= super.totalAssets(), TransferReverted());
        _withdraw(msg.sender, receiver, owner, assets, shares);
    }

    function maxDeposit(address) public pure override returns (uint256) {}
    function maxMint(address) public pure override returns (uint256) {}
    function maxWithdraw(address) public pure override returns (uint256) {}
    function maxRedeem(address) public pure override returns (uint256) {}

    function _decimalsOffset() internal pure override returns (uint8) {
        return 12;
    }
}

contract Multicall3 {
    struct Call3 {
        address target;
        bool allowFailure;
        bytes callData;
    }

    struct Result {
        bool success;
        bytes returnData;
    }

    function aggregate3(Call3[] calldata calls) external payable returns (Result[] memory results) {
        results = new Result[](calls.length);
        for (uint256 i; i < calls.length; i++) {
            (results[i].success, results[i].returnData) = calls[i].target.call(calls[i].callData);
            require(results[i].success || calls[i].allowFailure, "Multicall3: call failed");
        }
    }

    function getEthBalance(address account) external view returns (uint256) {
        return account.balance;
    }

    function getCurrentBlockTimestamp() external view returns (uint256) {
        return block.timestamp;
    }
}

interface IPool {
    function token0() external view returns (Token);
    function token1() external view returns (Token);
    function tickSpacing() external view returns (int24);
    function slot0() external view returns (uint160);
    function initialize(uint160 sqrtPriceX96) external;
    function mint(address to, int24 lower, int24 upper, uint128 amount, bytes calldata data) external;
    function swap(address to, bool zeroForOne, int256 amount, uint160 limit, bytes calldata data) external;
}

/// Everyone else in the market: it provides the liquidity and trades pools to a price, minting what it owes.
contract Market {
    function open(IPool pool, uint160 sqrtPriceX96, uint128 liquidity) external {
        pool.initialize(sqrtPriceX96);
        int24 edge = 887272 / pool.tickSpacing() * pool.tickSpacing();
        pool.mint(address(this), -edge, edge, liquidity, "");
    }

    function move(IPool pool, uint160 sqrtPriceX96) external {
        uint160 current = pool.slot0();
        if (current != sqrtPriceX96) pool.swap(address(this), sqrtPriceX96 < current, type(int128).max, sqrtPriceX96, "");
    }

    function uniswapV3MintCallback(uint256 owed0, uint256 owed1, bytes calldata) external {
        IPool(msg.sender).token0().mint(msg.sender, owed0);
        IPool(msg.sender).token1().mint(msg.sender, owed1);
    }

    function uniswapV3SwapCallback(int256 owed0, int256 owed1, bytes calldata) external {
        if (owed0 > 0) IPool(msg.sender).token0().mint(msg.sender, uint256(owed0));
        if (owed1 > 0) IPool(msg.sender).token1().mint(msg.sender, uint256(owed1));
    }
}
