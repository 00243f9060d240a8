// A stand-in for a browser's wallet. It announces itself by EIP-6963, and has the test do its sending.
// `wallet` is its state, which a test sets before or after it is announced.
window.wallet = {
  accounts: [],
  chainId: "0x1",
  known: ["0x1"],
  unknownChain: 4902, // or -32603, or null for a switch that seems to work
  addSwitches: true,
  adds: true,
  declines: 0,
  calls: [],
  ...window.habits,
};

{
  const methods = {
    eth_requestAccounts: () => wallet.accounts,
    eth_chainId: () => wallet.chainId,
    wallet_switchEthereumChain({ chainId }) {
      if (wallet.known.includes(chainId)) wallet.chainId = chainId;
      else if (wallet.unknownChain !== null) throw { code: wallet.unknownChain, message: "Unrecognized chain ID." };
      return null;
    },
    wallet_addEthereumChain({ chainId, chainName, nativeCurrency, rpcUrls }) {
      if (!chainName || nativeCurrency.decimals !== 18 || !rpcUrls[0]) throw { code: -32602, message: "Invalid chain." };
      if (wallet.adds) wallet.known.push(chainId);
      if (wallet.adds && wallet.addSwitches) wallet.chainId = chainId;
      return null;
    },
    async eth_sendTransaction(tx) {
      if ("to" in tx && !/^0x[0-9a-f]{40}$/i.test(tx.to)) throw { code: -32602, message: "Invalid to." };
      if (tx.chainId !== wallet.chainId) throw { code: -32602, message: "Another chain." };
      if (wallet.declines-- > 0) throw { code: 4001, message: "User rejected the request." };
      // The page's policy lets nothing out, so the test collects this.
      return new Promise((resolve, reject) => {
        wallet.pending = { tx, resolve, reject };
      });
    },
  };
  const provider = {
    async request({ method, params = [] }) {
      wallet.calls.push(method);
      return methods[method](params[0]);
    },
  };
  const detail = { info: { uuid: "1", name: "Stand-in <b>", rdns: "com.example" }, provider };
  const announce = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
  addEventListener("eip6963:requestProvider", announce);
  announce();
}
