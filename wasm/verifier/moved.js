// The dev servers of Vite 6 and 7 copy a package's scripts to a folder of their own, and leave its other files behind.

const [, viteRoot] = /^(https?:.*?\/)(?:node_modules|@fs)\/.*\/deps\/[^/]*$/.exec(import.meta.url) ?? [];

/** @returns {Promise<URL | null>} a file in the package's own folder, if this script has been moved out of it */
export async function movedFrom() {
  if (!viteRoot) return null;
  // Only the server knows where the package is installed.
  const question = `${new URL(viteRoot).pathname}@id/sealbook/package.json?url`;
  const answer = await import(/* webpackIgnore: true */ /* @vite-ignore */ question);
  return new URL(answer.default, viteRoot);
}
