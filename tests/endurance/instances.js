// Watches the wasm instances that the package starts, to reach the core's hooks for tests.
// Import it before loading a model.
const instances = [];
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (module, imports) => {
  const instance = await instantiate(module, imports);
  instances.push({ exports: instance.exports, memory: imports.env.memory });
  return instance;
};

const sum = (measure) => instances.reduce((total, instance) => total + measure(instance), 0);

/** Bytes that the core has allocated and not freed. */
export const liveBytes = () => sum(({ exports }) => exports.km_live_bytes() >>> 0);

/** The size of all wasm memories, which also shows fragmentation. */
export const memoryBytes = () => sum(({ memory }) => memory.buffer.byteLength);

/** Makes each instance's `countdown`-th allocation from now fail; 0 for none. */
export function failAllocation(countdown) {
  for (const { exports } of instances) exports.km_fail_allocation(countdown);
}
