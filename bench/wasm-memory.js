/** Call it before any model loads. Its result gives the bytes that the core has allocated. */
export function watchMemory() {
  /** @type {any[]} */
  const cores = [];
  const { instantiate } = WebAssembly;
  /** @type {any} */ (WebAssembly).instantiate = async (
    /** @type {[WebAssembly.Module]} */ ...args
  ) => {
    const instance = await instantiate(...args);
    cores.push(instance.exports);
    return instance;
  };
  return () => cores.reduce((sum, core) => sum + (core.km_live_bytes() >>> 0), 0);
}
