// The one device that all models share, with its pipelines.
import kernels from 'wgsl:kernels';
import { KerasmError } from '../engine/errors.js';

/** @typedef {import('./plan.js').Dispatch} Dispatch */
/** @typedef {{layout: GPUBindGroupLayout, pipeline: Promise<GPUComputePipeline>}} Shader */

const MOST_SHADERS = 1024;
/** Where frame.wgsl has its texture. */
export const FRAME_BINDING = 9;

/** The device could not do its part. The CPU still could. */
export class DeviceFailure extends KerasmError {}

export class Gpu {
  isLost = false;
  /** @type {Map<string, Shader>} By source, the least recently used first. */
  #shaders = new Map();

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    const { maxStorageBufferBindingSize, maxBufferSize } = device.limits;
    /** The most that one binding holds. A buffer may hold twice this. */
    this.pageBytes = Math.min(maxStorageBufferBindingSize, maxBufferSize / 2);
    device.lost.then(() => {
      this.isLost = true;
    });
  }

  /**
   * Runs `work`, and fails if the device found fault with any call that it made before it first
   * waited. Such calls never throw, and would leave old numbers where results should be.
   * @template T
   * @param {() => Promise<T>} work
   */
  async checked(work) {
    const { device } = this;
    /** @type {GPUErrorFilter[]} Scopes pop in reverse, so `errors[0]` is for the last. */
    const filters = ['validation', 'internal', 'out-of-memory'];
    for (const filter of filters) device.pushErrorScope(filter);
    const working = work();
    const [outcome, ...errors] = await Promise.all([
      Promise.allSettled([working]).then(([settled]) => settled),
      ...filters.map(() => device.popErrorScope().catch((error) => error)),
    ]);
    const cause = errors.find(Boolean) ?? (outcome.status === 'rejected' && outcome.reason);
    if (!cause) return working;
    if (cause instanceof KerasmError) throw cause;
    if (errors[0] instanceof GPUOutOfMemoryError || cause instanceof RangeError) {
      throw new DeviceFailure('out-of-memory', 'The GPU has no memory for this model.', { cause });
    }
    const reason = this.isLost ? 'it was lost' : cause.message;
    throw new DeviceFailure('gpu', `The GPU failed: ${reason}`, { cause });
  }

  /** Starts compiling it, unless that has been done. @param {Dispatch} dispatch */
  shader(dispatch) {
    const key = `${dispatch.files}\n${dispatch.header}`;
    const shader = this.#shaders.get(key) ?? this.#compile(dispatch);
    if (!this.#shaders.delete(key)) shader.pipeline.catch(() => this.#shaders.delete(key));
    this.#shaders.set(key, shader);
    const [oldest] = this.#shaders.keys();
    if (this.#shaders.size > MOST_SHADERS) this.#shaders.delete(oldest);
    return shader;
  }

  /** @param {Dispatch} dispatch */
  #compile({ files, header, bindings }) {
    const { device } = this;
    const names = ['common', ...files.split(' ')];
    const code = header + names.map((name) => kernels[name]).join('');
    // An automatic layout would lack the bindings that a specialised kernel leaves unread.
    /** @type {Omit<GPUBindGroupLayoutEntry, 'visibility'>[]} */
    const entries = bindings.map(({ key }, at) => ({
      binding: at + 1,
      buffer: { type: key ? 'read-only-storage' : 'storage' },
    }));
    entries.push({ binding: 0, buffer: {} });
    if (names.includes('frame')) entries.push({ binding: FRAME_BINDING, texture: {} });
    const layout = device.createBindGroupLayout({
      entries: entries.map((entry) => ({ ...entry, visibility: GPUShaderStage.COMPUTE })),
    });
    const pipeline = device.createComputePipelineAsync({
      label: files,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code }), entryPoint: 'main' },
    });
    return { layout, pipeline };
  }
}

/** @returns {Promise<GPUAdapter | null | undefined>} */
export const findAdapter = async () =>
  globalThis.navigator?.gpu
    ?.requestAdapter({ powerPreference: 'high-performance' })
    .catch(() => null);

/** Not every browser flags those that its system supplies. @param {any} adapter */
export const isSoftware = ({ info, isFallbackAdapter }) =>
  Boolean(info?.isFallbackAdapter ?? isFallbackAdapter) ||
  /swiftshader|llvmpipe|software|\bwarp\b/i.test(`${info?.architecture} ${info?.description}`);

async function openGpu() {
  const adapter = await findAdapter();
  if (!adapter) {
    const reason = globalThis.navigator?.gpu
      ? 'This browser offers no WebGPU adapter'
      : 'This host has no WebGPU, which a page has only over HTTPS or from localhost';
    throw new DeviceFailure('gpu', `${reason}. Use the backend 'auto' or 'wasm'.`);
  }
  const device = await adapter.requestDevice().catch((cause) => {
    throw new DeviceFailure('gpu', `Cannot open the GPU: ${cause.message}`, { cause });
  });
  return new Gpu(device);
}

/** @type {Promise<Gpu> | undefined} */
let current;

/** The device, or a new one if it was lost. */
export function acquireGpu() {
  current = current?.then((gpu) => (gpu.isLost ? openGpu() : gpu), openGpu) ?? openGpu();
  return current;
}
