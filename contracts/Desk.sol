// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC4626} from "@openzeppelin/contracts/interfaces/IERC4626.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {IERC20Metadata} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Metadata.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";

/// The part of Uniswap's SwapRouter02 that a Desk uses.
interface IRouter {
    struct Swap {
        address tokenIn;
        address tokenOut;
        uint24 fee;
        address recipient;
        uint256 amountIn;
        uint256 amountOutMinimum;
        uint160 sqrtPriceLimitX96;
    }

    function exactInputSingle(Swap calldata swap) external payable returns (uint256);
    function factory() external view returns (IFactory);
}

interface IFactory {
    function getPool(address a, address b, uint24 fee) external view returns (address);
}

/// A Chainlink price feed.
interface IFeed {
    function latestRoundData() external view returns (uint80, int256 answer, uint256, uint256 updatedAt, uint80);
}

/// A Desk holds one owner's money, lets one operator trade it within limits, and chains the
/// fingerprint of the decision behind every action into `head`.
///
/// Nothing here is `immutable`: every Desk has the same runtime code, so a checker knows it by its hash.
contract Desk is ReentrancyGuardTransient {
    using SafeERC20 for IERC20;

    struct Asset {
        address token;
        address feed;
        uint24 fee;
    }

    struct Listing {
        address pool;
        address feed;
        uint24 fee;
        bool allowed;
    }

    /// All that operators have ever traded, as of one trade.
    struct Tally {
        uint40 time;
        uint216 total;
    }

    uint256 private constant BPS = 10_000;
    uint256 private constant BAND_FLOOR_BPS = 9_200;
    uint256 private constant FEED_LIFE = 6 days;
    /// A token's 18 decimals and a feed's 8, less USDG's 6.
    uint256 private constant PRICE_SCALE = 1e20;

    address public owner;
    address public operator;
    uint64 public seq;
    bool public paused;
    bytes32 public head;

    address public usdg;
    address public router;
    address public vault;
    uint256 public perActionCap;
    uint256 public dailyCap;

    mapping(bytes32 decisionHash => bool) public spent;
    mapping(address token => Listing) public listing;
    address[] private listed;
    Tally[] private tallies;

    // Each of these five raises `seq` and moves `head`.
    event Bought(
        uint64 indexed seq, address indexed token, uint256 usdgIn, uint256 tokenOut, int256 feedPrice, bytes32 indexed decisionHash
    );
    event Sold(
        uint64 indexed seq,
        address indexed token,
        uint256 amountIn,
        uint256 usdgOut,
        int256 feedPrice,
        uint256 countedUsdg,
        bytes32 indexed decisionHash
    );
    event Swept(uint64 indexed seq, uint256 usdgIn, uint256 shares, bytes32 indexed decisionHash);
    event Redeemed(uint64 indexed seq, uint256 shares, uint256 usdgOut, bytes32 indexed decisionHash);
    event Checkpoint(uint64 indexed seq, bytes32 indexed decisionHash);

    event Paused(address indexed by);
    event Resumed();
    event LimitsSet(uint256 perActionCap, uint256 dailyCap);
    event OperatorSet(address indexed operator);
    event Listed(address indexed token, address pool, address feed, uint24 fee);
    event Unlisted(address indexed token);
    event Withdrawn(address indexed token, uint256 amount);

    error NotOwner();
    error NotOwnerOrOperator();
    error BadRoles();
    error BadWiring();
    error WrongDecimals();
    error NoPool();
    error FeedIsFixed();
    error DeskPaused();
    error ZeroHash();
    error HashSpent();
    error Expired();
    error ZeroAmount();
    error NotListed();
    error NoVault();
    error FeedDead();
    error OutsideBand();
    error OverActionCap();
    error OverDailyCap();
    error BelowMinOut();
    error PartlyFilled();

    modifier onlyOwner() {
        require(msg.sender == owner, NotOwner());
        _;
    }

    /// For sealing only, `usdg_`, `router_` and `vault_` are zero and `assets` is empty.
    constructor(
        address owner_,
        address operator_,
        address usdg_,
        address router_,
        address vault_,
        uint256 perActionCap_,
        uint256 dailyCap_,
        Asset[] memory assets
    ) {
        require(owner_ != address(0), BadRoles());
        require((usdg_ == address(0)) == (router_ == address(0)), BadWiring());
        if (usdg_ != address(0)) _requireDecimals(usdg_, 6);
        if (vault_ != address(0)) {
            require(usdg_ != address(0) && IERC4626(vault_).asset() == usdg_, BadWiring());
            _requireDecimals(vault_, 18);
        }
        (owner, usdg, router, vault) = (owner_, usdg_, router_, vault_);
        _setOperator(operator_);
        _setLimits(perActionCap_, dailyCap_);
        for (uint256 i; i < assets.length; i++) {
            _list(assets[i].token, assets[i].feed, assets[i].fee);
        }
    }

    // Actions, open to the operator and the owner. The limits bind only the operator. The owner's
    // trades do not even read the feed, so that nothing can keep the owner from selling.

    function buy(address token, uint256 usdgIn, uint256 minOut, uint256 deadline, bytes32 decisionHash)
        external
        nonReentrant
        returns (uint256 tokenOut)
    {
        bool limited = _spend(decisionHash, deadline);
        uint256 price = _admit(token, limited);
        if (limited) _count(usdgIn);
        tokenOut = _swap(usdg, token, listing[token].fee, usdgIn, minOut);
        if (limited) require(tokenOut >= usdgIn * PRICE_SCALE * BAND_FLOOR_BPS / (price * BPS), OutsideBand());
        emit Bought(_chain(decisionHash), token, usdgIn, tokenOut, int256(price), decisionHash);
    }

    function sell(address token, uint256 amountIn, uint256 minOut, uint256 deadline, bytes32 decisionHash)
        external
        nonReentrant
        returns (uint256 usdgOut)
    {
        bool limited = _spend(decisionHash, deadline);
        uint256 price = _admit(token, limited);
        usdgOut = _swap(token, usdg, listing[token].fee, amountIn, minOut);
        uint256 counted;
        if (limited) {
            uint256 value = amountIn * price / PRICE_SCALE;
            require(usdgOut >= value * BAND_FLOOR_BPS / BPS, OutsideBand());
            // The larger of the two, or a sale at a bad price would use up less of the caps.
            counted = usdgOut > value ? usdgOut : value;
            _count(counted);
        }
        emit Sold(_chain(decisionHash), token, amountIn, usdgOut, int256(price), counted, decisionHash);
    }

    function sweep(uint256 usdgIn, uint256 minOut, uint256 deadline, bytes32 decisionHash)
        external
        nonReentrant
        returns (uint256 shares)
    {
        _spend(decisionHash, deadline);
        require(vault != address(0), NoVault());
        IERC20(usdg).forceApprove(vault, usdgIn);
        shares = _exchange(usdg, vault, usdgIn, minOut, vault, abi.encodeCall(IERC4626.deposit, (usdgIn, address(this))));
        emit Swept(_chain(decisionHash), usdgIn, shares, decisionHash);
    }

    function redeem(uint256 shares, uint256 minOut, uint256 deadline, bytes32 decisionHash)
        external
        nonReentrant
        returns (uint256 usdgOut)
    {
        _spend(decisionHash, deadline);
        require(vault != address(0), NoVault());
        usdgOut = _exchange(
            vault, usdg, shares, minOut, vault, abi.encodeCall(IERC4626.redeem, (shares, address(this), address(this)))
        );
        emit Redeemed(_chain(decisionHash), shares, usdgOut, decisionHash);
    }

    /// Seals a hash without spending it, paused or not.
    function checkpoint(bytes32 decisionHash, uint256 deadline) external nonReentrant {
        _authorise(decisionHash, deadline);
        emit Checkpoint(_chain(decisionHash), decisionHash);
    }

    function pause() external {
        require(msg.sender == owner || msg.sender == operator, NotOwnerOrOperator());
        paused = true;
        emit Paused(msg.sender);
    }

    // The owner's controls.

    function resume() external onlyOwner {
        paused = false;
        emit Resumed();
    }

    function setLimits(uint256 perAction, uint256 daily) external onlyOwner {
        _setLimits(perAction, daily);
    }

    /// The zero address dismisses the operator.
    function setOperator(address operator_) external onlyOwner {
        _setOperator(operator_);
    }

    /// Lists a token, allows it again, or pins another of its pools. Its feed is for good.
    function list(address token, address feed, uint24 fee) external onlyOwner {
        _list(token, feed, fee);
    }

    function unlist(address token) external onlyOwner {
        require(listing[token].pool != address(0), NotListed());
        listing[token].allowed = false;
        emit Unlisted(token);
    }

    /// Sends any token to the owner. The largest uint256 means all of it.
    function withdraw(address token, uint256 amount) external onlyOwner nonReentrant {
        if (amount == type(uint256).max) amount = _held(token);
        IERC20(token).safeTransfer(owner, amount);
        emit Withdrawn(token, amount);
    }

    // Views.

    /// Every token ever listed, in order.
    function tokens() external view returns (address[] memory) {
        return listed;
    }

    /// The USDG that operators' trades have counted in the last 24 hours.
    function spentToday() public view returns (uint256) {
        // Find how many trades are a day old or more.
        (uint256 low, uint256 high) = (0, tallies.length);
        while (low < high) {
            uint256 middle = (low + high) / 2;
            if (uint256(tallies[middle].time) + 1 days > block.timestamp) high = middle;
            else low = middle + 1;
        }
        return _totalOf(tallies.length) - _totalOf(low);
    }

    function _totalOf(uint256 trades) private view returns (uint256) {
        return trades == 0 ? 0 : tallies[trades - 1].total;
    }

    function _authorise(bytes32 decisionHash, uint256 deadline) private view {
        require(msg.sender == owner || msg.sender == operator, NotOwnerOrOperator());
        require(decisionHash != 0, ZeroHash());
        require(block.timestamp <= deadline, Expired());
    }

    /// Lets a hash pay for one move, and says whether the limits bind its sender.
    function _spend(bytes32 decisionHash, uint256 deadline) private returns (bool limited) {
        _authorise(decisionHash, deadline);
        limited = msg.sender != owner;
        require(!(limited && paused), DeskPaused());
        require(!spent[decisionHash], HashSpent());
        spent[decisionHash] = true;
    }

    /// Checks that a token may be traded, and gives the feed's price where the limits bind.
    function _admit(address token, bool limited) private view returns (uint256) {
        Listing storage entry = listing[token];
        require(entry.pool != address(0) && (entry.allowed || !limited), NotListed());
        if (!limited) return 0;
        (, int256 answer,, uint256 updatedAt,) = IFeed(entry.feed).latestRoundData();
        require(answer > 0 && block.timestamp <= updatedAt + FEED_LIFE, FeedDead());
        return uint256(answer);
    }

    function _count(uint256 counted) private {
        require(counted <= perActionCap, OverActionCap());
        require(spentToday() + counted <= dailyCap, OverDailyCap());
        tallies.push(Tally(uint40(block.timestamp), SafeCast.toUint216(_totalOf(tallies.length) + counted)));
    }

    function _swap(address from, address to, uint24 fee, uint256 amountIn, uint256 minOut) private returns (uint256) {
        IERC20(from).forceApprove(router, amountIn);
        IRouter.Swap memory swap = IRouter.Swap(from, to, fee, address(this), amountIn, 0, 0);
        return _exchange(from, to, amountIn, minOut, router, abi.encodeCall(IRouter.exactInputSingle, (swap)));
    }

    /// Makes a call that turns one token into another. What the callee says that it did is
    /// ignored: only the Desk's own balances count, so an event's amounts are what really moved.
    function _exchange(address from, address to, uint256 amountIn, uint256 minOut, address callee, bytes memory data)
        private
        returns (uint256 out)
    {
        require(amountIn > 0, ZeroAmount());
        (uint256 hadFrom, uint256 hadTo) = (_held(from), _held(to));
        (bool ok, bytes memory reason) = callee.call(data);
        if (!ok) {
            assembly ("memory-safe") {
                revert(add(reason, 32), mload(reason))
            }
        }
        require(_held(from) + amountIn == hadFrom, PartlyFilled());
        uint256 has = _held(to);
        require(has > hadTo && has - hadTo >= minOut, BelowMinOut());
        return has - hadTo;
    }

    function _chain(bytes32 decisionHash) private returns (uint64 next) {
        seq = next = seq + 1;
        head = keccak256(abi.encode(head, next, decisionHash));
    }

    function _list(address token, address feed, uint24 fee) private {
        require(router != address(0) && token != usdg && token != vault, BadWiring());
        address pool = IRouter(router).factory().getPool(usdg, token, fee);
        require(pool != address(0), NoPool());
        if (listing[token].pool == address(0)) {
            _requireDecimals(token, 18);
            _requireDecimals(feed, 8);
            listed.push(token);
        } else {
            // So that today's wiring vouches for every past trade.
            require(listing[token].feed == feed, FeedIsFixed());
        }
        listing[token] = Listing(pool, feed, fee, true);
        emit Listed(token, pool, feed, fee);
    }

    function _setOperator(address operator_) private {
        require(operator_ != owner, BadRoles());
        operator = operator_;
        emit OperatorSet(operator_);
    }

    function _setLimits(uint256 perAction, uint256 daily) private {
        (perActionCap, dailyCap) = (perAction, daily);
        emit LimitsSet(perAction, daily);
    }

    function _requireDecimals(address target, uint8 decimals) private view {
        require(IERC20Metadata(target).decimals() == decimals, WrongDecimals());
    }

    function _held(address token) private view returns (uint256) {
        return IERC20(token).balanceOf(address(this));
    }
}
