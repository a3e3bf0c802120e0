/** True in Node, and in Bun and Deno, which have its built-in modules. */
export const hasNodeModules = () =>
  Boolean(/** @type {any} */ (globalThis).process?.versions?.node);

/**
 * One of Node's built-in modules, by a route that bundlers for the browser leave alone.
 * @param {string} name Such as `'fs'`.
 * @returns {Promise<any>}
 */
export async function nodeModule(name) {
  const id = `node:${name}`;
  return (
    /** @type {any} */ (globalThis).process.getBuiltinModule?.(id) ??
    import(/* webpackIgnore: true */ /* @vite-ignore */ id)
  );
}
