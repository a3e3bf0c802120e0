// Counts a page's calls to WebGPU, whichever engine makes them.

/**
 * @param {{prototype: any}} type
 * @param {string} method
 * @param {(self: any, result: any, args: unknown[]) => void} after
 */
export function watch({ prototype }, method, after) {
  const original = prototype[method];
  prototype[method] = function (/** @type {unknown[]} */ ...args) {
    const result = original.apply(this, args);
    after(this, result, args);
    return result;
  };
}

export function watchGpu() {
  const counts = { dispatches: 0, submissions: 0, readBacks: 0, newBuffers: 0 };
  /** @type {Set<GPUBuffer>} */
  const buffers = new Set();
  watch(GPUComputePassEncoder, 'dispatchWorkgroups', () => counts.dispatches++);
  watch(GPUQueue, 'submit', () => counts.submissions++);
  watch(GPUBuffer, 'mapAsync', () => counts.readBacks++);
  watch(GPUBuffer, 'destroy', (buffer) => buffers.delete(buffer));
  watch(GPUDevice, 'createBuffer', (_, buffer) => {
    counts.newBuffers++;
    buffers.add(buffer);
  });
  return {
    reset: () =>
      Object.assign(counts, { dispatches: 0, submissions: 0, readBacks: 0, newBuffers: 0 }),
    /** `bytes` are those of the buffers that have not been destroyed. */
    read: () => ({ ...counts, bytes: [...buffers].reduce((sum, { size }) => sum + size, 0) }),
  };
}
