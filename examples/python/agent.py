"""An agent that records itself through `sealbook gateway`. It needs only Python 3.9.

Each run asks a model whether a price will rise, seals that as a forecast, and prints the address of its page:

    sealbook gateway --upstream https://api.openai.com/v1 --bodies answers -- python3 agent.py gpt-5-mini
"""

import argparse
import json
import os
import re
import sys
import urllib.error
import urllib.request
from datetime import datetime, timedelta, timezone


class Refused(SystemExit):
    """A server's answer of "no", which ends the program unless it is caught."""


def post(url, value, key=None):
    """Gives the answer's JSON and its headers."""
    # Many servers refuse Python's own User-Agent.
    headers = {"Content-Type": "application/json", "User-Agent": "sealbook-example/2"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(url, json.dumps(value).encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response), response.headers
    except urllib.error.HTTPError as error:
        raise Refused(f"HTTP {error.code}: {error.read(500).decode(errors='replace')!r}")
    except urllib.error.URLError as error:
        raise SystemExit(f"{request.host}: {error.reason}")


def read_price(rpc, feed):
    latest_round_data = {"to": feed, "data": "0xfeaf968c"}
    answer, _ = post(rpc, {"jsonrpc": "2.0", "id": 1, "method": "eth_call", "params": [latest_round_data, "latest"]})
    result = answer.get("result") or ""
    if len(result) < 130:
        raise SystemExit(f"{feed} gave no price: {answer.get('error', 'it is not a feed on this chain')}")
    return int(result[66:130], 16) / 10**8


def forecast(gateway, base_url, key, model, asset, price):
    # This is an ordinary call to a model. Only its base URL is the gateway's.
    subject = f"a price that is {price:.2f} dollars now" if price else f"the price of {asset}"
    question = f"How likely is it that {subject} is higher in 23 hours? End with a probability, such as 0.55."
    messages = [{"role": "user", "content": question}]
    answer, headers = post(f"{base_url}/chat/completions", {"model": model, "messages": messages}, key)
    said = answer["choices"][0]["message"]["content"] or ""

    now = datetime.now(timezone.utc)
    # With a key, sending the same thing again cannot make a second record.
    common = {"follows": headers["Sealbook-Call"], "key": now.isoformat()}
    # It ends before the same hour tomorrow, since a forecast is refused while the last one runs.
    until = (now + timedelta(hours=23)).isoformat()
    try:
        probabilities = re.findall(r"(?<![\d.])0\.\d+", said)
        if not probabilities:
            raise Refused("the model gave no probability")
        place, _ = post(f"{gateway}/forecasts", {"asset": asset, "up": float(probabilities[-1]), "until": until, **common}, key)
    except Refused as reason:  # such as on a testnet, which has no price feeds
        print(f"This will not be scored: {reason}", file=sys.stderr)
        place, _ = post(f"{gateway}/entries", {"title": "An opinion, which is not scored", "data": {"said": said}, **common}, key)
    return place["url"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model's name at your provider")
    parser.add_argument("--asset", default="ETH", help="the symbol of what to forecast (default ETH)")
    parser.add_argument("--feed", help="a Chainlink feed to forecast instead, whose price is read through SEALBOOK_RPC_URL")
    args = parser.parse_args()
    base_url = os.environ.get("OPENAI_BASE_URL", "").rstrip("/")
    if not base_url:
        parser.error("run it after `sealbook gateway … --`, or set OPENAI_BASE_URL to the gateway's URL and /v1")
    if args.feed and not os.environ.get("SEALBOOK_RPC_URL"):
        parser.error("set SEALBOOK_RPC_URL to the RPC of the feed's chain")
    gateway = os.environ.get("SEALBOOK_URL") or base_url.removesuffix("/v1")
    price = args.feed and read_price(os.environ["SEALBOOK_RPC_URL"], args.feed)
    print(forecast(gateway, base_url, os.environ.get("OPENAI_API_KEY"), args.model, args.feed or args.asset, price))
