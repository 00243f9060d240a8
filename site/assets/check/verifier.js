// The way to the verifier. Its scripts are fetched apart from the page's own, which they must not delay.

const loader = () => import("../../verifier/sealbook.js");

/** @param {import("../../verifier/sealbook.js").LoadOptions} [options] */
export const verifier = async (options) => (await loader()).load(options);

/**
 * Has the verifier fetched and started while the reader reads, and on a decision's page the files
 * that lead to its seal. If that fails, the first check says why.
 */
export const preloadVerifier = () =>
  loader().then(
    ({ preload }) => preload(new URLSearchParams(location.search).has("seq") ? location.href : undefined),
    () => {},
  );
