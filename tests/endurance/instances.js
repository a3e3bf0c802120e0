// The core's hooks for tests, over all instances. Import it before loading a model.
import { instances, sumOverInstances } from '../../bench/wasm-memory.js';

export { liveBytes } from '../../bench/wasm-memory.js';

/** How many blocks have been allocated so far, whether or not they were freed. */
export const allocationCount = () =>
  sumOverInstances(({ exports }) => exports.km_allocation_count());

/** The size of all wasm memories, which also shows fragmentation. */
export const memoryBytes = () => sumOverInstances(({ memory }) => memory.buffer.byteLength);

/** Makes each instance's `countdown`-th allocation from now fail; 0 for none. */
export function failAllocation(countdown) {
  for (const { exports } of instances) exports.km_fail_allocation(countdown);
}
