// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// A token that misbehaves whenever it moves to or from one Desk.
contract Hostile is ERC20("Hostile", "EVIL") {
    enum Trick {
        None,
        Skim, // delivers half
        Vanish, // reports success and delivers nothing
        Overcharge, // takes more from the sender than was asked
        Refuse, // reverts
        CallBack // calls the Desk in mid-transfer
    }

    Trick private trick;
    address private desk;
    bytes private data;
    /// How many of its calls in mid-transfer the Desk has accepted.
    uint256 public accepted;

    function arm(Trick trick_, address desk_, bytes calldata data_) external {
        (trick, desk, data) = (trick_, desk_, data_);
    }

    function mint(address to, uint256 amount) external {
        super._update(address(0), to, amount);
    }

    /// Lets the token be a Desk's operator.
    function relay(address to, bytes calldata data_) external {
        (bool ok,) = to.call(data_);
        require(ok, "relay refused");
    }

    function _update(address from, address to, uint256 amount) internal override {
        Trick now_ = from == desk || to == desk ? trick : Trick.None;
        require(now_ != Trick.Refuse, "blocked");
        if (now_ == Trick.Vanish) return;
        super._update(from, to, amount);
        if (now_ == Trick.Skim) super._update(to, address(0), amount / 2);
        if (now_ == Trick.Overcharge) super._update(from, address(0), balanceOf(from) / 2);
        if (now_ == Trick.CallBack) {
            (bool ok,) = desk.call(data);
            if (ok) accepted++;
        }
    }
}
