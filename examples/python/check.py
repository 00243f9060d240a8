"""Checks one record with no code of Sealbook's: python3 check.py SITE DESK SEQ RPC

It hashes the record, follows prevHash to the sealed one, and finds that fingerprint in the desk's
event. It does not compare the trade, run the rules or recognise the contract. It has its own
Keccak-256, because hashlib.sha3_256 pads differently.
"""

import hashlib, json, sys
from urllib.request import Request, urlopen

site, desk, seq, rpc = sys.argv[1], sys.argv[2].lower(), int(sys.argv[3]), sys.argv[4]

def keccak(data):
    turn = lambda v, n: (v << n % 64 | v >> 64 - n % 64) & 2**64 - 1
    data = bytearray(data + b"\x01" + bytes(-(len(data) + 1) % 136))
    data[-1] |= 0x80
    a = [0] * 25
    for at in range(0, len(data), 136):
        for i in range(17):
            a[i] ^= int.from_bytes(data[at + 8 * i : at + 8 * i + 8], "little")
        r = 1
        for _ in range(24):
            c = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
            a = [a[i] ^ c[(i - 1) % 5] ^ turn(c[(i + 1) % 5], 1) for i in range(25)]
            x, y, lane = 1, 0, a[1]
            for t in range(24):
                x, y = y, (2 * x + 3 * y) % 5
                lane, a[x + 5 * y] = a[x + 5 * y], turn(lane, (t + 1) * (t + 2) // 2)
            a = [a[i] ^ ~a[i - i % 5 + (i + 1) % 5] & a[i - i % 5 + (i + 2) % 5] for i in range(25)]
            for j in range(7):
                r = (r << 1 ^ (r >> 7) * 0x71) % 256
                a[0] ^= (r >> 1 & 1) << (1 << j) - 1
    return "0x" + b"".join(v.to_bytes(8, "little") for v in a[:4]).hex()

def fetch(url, body=None):
    return urlopen(Request(url, body, {"Content-Type": "application/json", "User-Agent": "check.py"})).read()

def ask(method, *params):
    return json.loads(fetch(rpc, json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()))["result"]

def lines(kind, first):
    for k in range((first - 1) // 256, (head[kind] + 255) // 256):
        for n, line in enumerate(fetch(f"{folder}/{kind}/{k}.jsonl").splitlines(), 256 * k + 1):
            if first <= n <= head[kind]:
                yield json.loads(line)

def need(holds, problem):
    holds or sys.exit(problem)

folder = f"{site}data/{desk}"
head = json.loads(fetch(f"{folder}/head.json"))
seal = next((s for s in lines("seals", 1) if (s["recordSeq"] or 0) >= seq), None)
need(seal, "not sealed yet")

chain_id, fingerprint = int(ask("eth_chainId"), 16), None
for n, record in zip(range(seq, seal["recordSeq"] + 1), lines("records", seq)):
    need((record["chainId"], record["desk"].lower(), record["seq"]) == (chain_id, desk, n), f"record {n} is another's")
    need(n == seq or record["prevHash"].lower() == fingerprint, f"record {n} does not follow")
    fingerprint = keccak(json.dumps(record, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode())
    if n == seq:
        print("fingerprint", fingerprint)
        if record.get("snapshot"):
            name = record["snapshot"]["sha256"]
            need(hashlib.sha256(fetch(f"{folder}/snapshots/{name}.json")).hexdigest() == name, "another snapshot")

events = [keccak(e.encode()) for e in (
    "Bought(uint64,address,uint256,uint256,int256,bytes32)", "Sold(uint64,address,uint256,uint256,int256,uint256,bytes32)",
    "Swept(uint64,uint256,uint256,bytes32)", "Redeemed(uint64,uint256,uint256,bytes32)", "Checkpoint(uint64,bytes32)")]
receipt = ask("eth_getTransactionReceipt", seal["txHash"])
need(receipt, "the RPC has no such receipt")
need(receipt["status"] == "0x1" and any(
    log["address"].lower() == desk and log["topics"][:1] and log["topics"][0] in events and log["topics"][-1] == fingerprint
    for log in receipt["logs"]), "the transaction does not seal this record")
print("sealed in block", int(receipt["blockNumber"], 16))
