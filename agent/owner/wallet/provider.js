// What is asked of a browser's wallet, through EIP-6963 and EIP-1193.

/**
 * @typedef {{ request(call: { method: string, params?: unknown[] }): Promise<any> }} Provider
 * @typedef {{ info: { uuid: string, name: string }, provider: Provider }} Wallet
 * @typedef {{ id: number, name: string, rpc: string, explorer: string }} Chain
 */

/**
 * Calls `found` for each wallet, now and whenever one announces itself later.
 * @param {(wallet: Wallet) => void} found
 */
export function findWallets(found) {
  addEventListener("eip6963:announceProvider", (event) => found(/** @type {CustomEvent} */ (event).detail));
  dispatchEvent(new Event("eip6963:requestProvider"));
}

/** @param {any} error */
export const isRejection = (error) => error?.code === 4001;

/**
 * Wallets throw plain objects as well as errors.
 * @param {any} error
 */
export const reasonOf = (error) =>
  isRejection(error) ? "You declined in the wallet." : String(error?.message ?? error);

/**
 * @param {Provider} provider
 * @param {Chain} chain
 */
export async function useChain(provider, chain) {
  const chainId = `0x${chain.id.toString(16)}`;
  const current = async () => Number(await provider.request({ method: "eth_chainId" }));
  const change = { method: "wallet_switchEthereumChain", params: [{ chainId }] };
  const description = {
    chainId,
    chainName: chain.name,
    nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
    rpcUrls: [chain.rpc],
    ...(chain.explorer && { blockExplorerUrls: [chain.explorer] }),
  };
  const add = chain.rpc ? [{ method: "wallet_addEthereumChain", params: [description] }, change] : [];
  // An unknown chain gives 4902, -32603 or even success, and adding one need not switch to it. Only eth_chainId tells.
  for (const call of [change, ...add]) {
    if ((await current()) === chain.id) return;
    try {
      await provider.request(call);
    } catch (error) {
      if (isRejection(error)) throw error;
    }
  }
  const found = await current();
  if (found !== chain.id) {
    throw new Error(
      `The wallet is on chain ${found}. Add ${chain.name} to it, whose id is ${chain.id}, and switch to it.`,
    );
  }
}

/**
 * @param {Provider} provider
 * @param {string | undefined} wanted the only account that will do, in lower case
 * @returns {Promise<string>}
 */
export async function useAccount(provider, wanted) {
  /** @type {string[]} */
  const offered = await provider.request({ method: "eth_requestAccounts" });
  const accounts = offered.map((account) => account.toLowerCase());
  if (accounts.length === 0) throw new Error("The wallet offers no account. Unlock it, and try again.");
  if (wanted && !accounts.includes(wanted)) {
    throw new Error(`The wallet's account is ${offered[0]}, but only ${wanted} can sign this. Switch to that account.`);
  }
  return wanted ?? accounts[0];
}
