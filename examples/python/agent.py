"""An agent that keeps its decisions in Sealbook's ledger. It needs Python 3.9 and `sealbook` on the PATH.

Each run reads one price, decides whether it would buy, and prints the record's seq and fingerprint.
"""

import argparse
import json
import os
import subprocess
import urllib.request
from datetime import datetime, timezone
from decimal import Decimal

MANDATE = {"name": "Buy the dip", "version": 1, "buyBelowUsdg": "600"}


def rpc(method, *params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    request = urllib.request.Request(os.environ["SEALBOOK_RPC_URL"], body.encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=30) as response:
        answer = json.load(response)
    if "error" in answer:
        raise SystemExit(f"{method}: {answer['error']}")
    return answer["result"]


def sealbook(*arguments, value):
    """Hands a command one JSON value, and gives what it prints."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    done = subprocess.run(["sealbook", *arguments], input=text, encoding="utf-8", stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(done.returncode)  # it has said why
    return done.stdout.strip()


def decide(snapshot):
    """Your model goes here. It should be shown the snapshot and nothing else."""
    cheap = Decimal(snapshot["priceUsdg"]) < Decimal(snapshot["buyBelowUsdg"])
    why = f"The price is {snapshot['priceUsdg']} USDG, and the mandate buys below {snapshot['buyBelowUsdg']}."
    return {
        "option": "ACT_NOW" if cheap else "DECLINE",
        "partPercent": None,
        "headline": "Buy now" if cheap else "Too dear to buy",
        "confidencePercent": 100,
        "reasons": [{"text": why, "evidenceIds": []}],
        "rejected": [],
        "warnings": [],
    }


def look(desk, feed):
    now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    chain_id = int(rpc("eth_chainId"), 16)
    latest_round = rpc("eth_call", {"to": feed, "data": "0xfeaf968c"}, "latest")  # latestRoundData()
    if len(latest_round) < 130:
        raise SystemExit(f"{feed} is not a price feed on chain {chain_id}")
    price = Decimal(int(latest_round[66:130], 16)) / 10**8

    # The facts are stored before the decision is made, and the decision before anything is done about it.
    snapshot = {"at": now, "feed": feed, "priceUsdg": f"{price:f}", "buyBelowUsdg": MANDATE["buyBelowUsdg"]}
    mandate_hash = sealbook("mandate", "put", "-", "--desk", desk, value=MANDATE)
    snapshot_hash = sealbook("snapshot", "put", "-", "--desk", desk, value=snapshot)
    answer = decide(snapshot)

    # Every key is required, and null where it does not apply. The ledger fills in seq, prevHash and chain.
    unused = "block valuation need candidate deferral gate override ask preview approvalOf target performance rules"
    record = dict.fromkeys(unused.split()) | {
        "schemaVersion": 3,
        "kind": "decision",
        "chainId": chain_id,
        "desk": desk,
        "decidedAt": now,
        "wake": {"scheduledFor": now, "trigger": "manual", "pausedSince": None},
        "mode": "shadow",
        "mandate": {"version": MANDATE["version"], "fingerprint": mandate_hash},
        "snapshot": {"sha256": snapshot_hash},
        "blockers": [],
        "evidence": [],
        "serv": dict.fromkeys("promptHash totalTokens finishReason refusal error".split()) | {
            "promptVersion": "dip-1",
            "model": "a price threshold",
            "mode": "builtin",  # "raw" or "serv" for an AI
            "latencyMs": 0,
            "rejectedByOurChecks": [],
            "raw": json.dumps(answer),
            "decision": answer,
        },
        "outcome": "WOULD_HAVE_ACTED" if answer["option"] == "ACT_NOW" else "DECLINED",
    }
    # With a key, sending the same line again after a crash cannot make a second record.
    return sealbook("append", "-", "--desk", desk, "--chain-id", str(chain_id), value={"record": record, "key": now})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("desk", help="the Desk's address")
    parser.add_argument("--feed", default="0x319724394D3A0e3669269846abE664Cd621f9f6A", help="a Chainlink feed (default SPY's on Robinhood Chain)")
    args = parser.parse_args()
    if "SEALBOOK_RPC_URL" not in os.environ:
        parser.error("set SEALBOOK_RPC_URL to the chain's RPC")
    print(look(args.desk, args.feed))
