// The way to the verifier. A page that seldom needs it, as the home page, does not fetch its scripts.

const loader = () => import("../../verifier/sealbook.js");

/** @param {import("../../verifier/sealbook.js").LoadOptions} [options] */
export const verifier = async (options) => (await loader()).load(options);

/**
 * Has a record's check made ready while the reader reads. If that fails, the check itself says why.
 * @param {URL} page the record's
 * @param {URL[]} files that the check will read
 */
export const prepareCheck = (page, files) =>
  loader().then(
    ({ preload }) => preload(page, files),
    () => {},
  );
