// Watches the wasm instances that the package starts, to reach the core's counters.
// Import it before any model loads.

/** @type {{exports: any, memory: WebAssembly.Memory}[]} */
export const instances = [];

const { instantiate } = WebAssembly;
/** @type {any} */ (WebAssembly).instantiate = async (
  /** @type {WebAssembly.Module} */ module,
  /** @type {any} */ imports,
) => {
  const instance = await instantiate(module, imports);
  instances.push({ exports: instance.exports, memory: imports.env.memory });
  return instance;
};

/** @param {(instance: (typeof instances)[number]) => number} measure */
export const sumOverInstances = (measure) =>
  instances.reduce((total, instance) => total + measure(instance), 0);

/** Bytes that the core has allocated and not freed. */
export const liveBytes = () => sumOverInstances(({ exports }) => exports.km_live_bytes() >>> 0);
