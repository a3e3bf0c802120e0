// A plan's buffers and bind groups. Once they are made, running it makes none.
import { FRAME_BINDING } from './device.js';
import { bytesOf, store, upload } from './pages.js';
import { Weights } from './weights.js';

/** @typedef {import('./pages.js').Page} Page */

/**
 * What src/api/gpu.c writes. src/gpu/gpu.h says what each part means.
 * @typedef {{files: string, header: string, groups: number, sizes: number[], bindings: Page[]}} Dispatch
 * @typedef {{id: number, dispatches: Dispatch[], uploads: Page[], downloads: Page[]}} Segment
 * @typedef {{bytes: number, faults: Page[], segments: Segment[]}} Description
 */

/** @typedef {{pipeline: GPUComputePipeline, bindings: GPUBindGroup, groups: number}} Launch */
/** @typedef {{buffer: GPUBuffer, parts: {page: Page, at: number}[]}} Readback */

/**
 * What fills an input on the device, in place of its upload.
 * @typedef {{launch: Launch, offset: number}} Filling
 */

/** `KM_GPU_ALIGNMENT` and `KM_GPU_GRID`. */
const ALIGNMENT = 256;
const GRID = 32768;

/** Buffers that are freed together. */
export class Holdings {
  /** @type {(GPUBuffer | GPUTexture)[]} */
  resources = [];

  /**
   * @param {GPUDevice} device
   * @param {import('../engine/engine.js').Engine} engine
   */
  constructor(device, engine) {
    this.device = device;
    this.weights = new Weights(device, engine);
  }

  /**
   * @param {number} size
   * @param {number} usage
   */
  buffer(size, usage) {
    const buffer = this.device.createBuffer({ size, usage: usage | GPUBufferUsage.COPY_DST });
    this.resources.push(buffer);
    return buffer;
  }

  release() {
    for (const resource of this.resources.splice(0)) resource.destroy();
    this.weights.release();
  }
}

export class DevicePlan {
  #gpu;
  #engine;
  #description;
  #holdings;
  /** @type {GPUBuffer[]} */
  #blocks = [];
  /** @type {Map<number, Segment & {launches: Launch[], readbacks: Readback[]}>} */
  #segments = new Map();
  /** @type {import('./frames.js').FrameReader | undefined} Of the last frame. */
  reader;

  /**
   * @param {import('./device.js').Gpu} gpu
   * @param {import('../engine/engine.js').Engine} engine
   * @param {Description} description
   */
  constructor(gpu, engine, description) {
    this.#gpu = gpu;
    this.#engine = engine;
    this.#description = description;
    this.#holdings = new Holdings(gpu.device, engine);
    this.bytes = description.bytes;
  }

  /** Uploads the weights, and compiles all pipelines side by side. @param {number} run */
  prepare(run) {
    const { segments, faults } = this.#description;
    return this.#gpu.checked(async () => {
      this.#allocate(segments.flatMap(({ dispatches }) => dispatches));
      const pending = segments.map(async (segment) => {
        const readbacks = this.#readbacks([...faults, ...segment.downloads]);
        const launches = await this.launches(segment.dispatches, this.#holdings, run);
        this.#segments.set(segment.id, { ...segment, launches, readbacks });
      });
      await Promise.all(pending);
    });
  }

  /**
   * The plan's memory may be more than one buffer holds. Block i has the pages that start between
   * i and i + 1 pages' worth of bytes, and so needs room for two at most.
   * @param {Dispatch[]} dispatches
   */
  #allocate(dispatches) {
    const { pageBytes } = this.#gpu;
    /** @type {number[]} */
    const sizes = [];
    for (const page of dispatches.flatMap(({ bindings }) => bindings)) {
      const block = Math.floor(page.offset / pageBytes);
      if (!page.key)
        sizes[block] = Math.max(sizes[block] ?? 0, (page.offset % pageBytes) + bytesOf(page));
    }
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC;
    this.#blocks = sizes.map((size) => this.#holdings.buffer(size, usage));
  }

  /** @param {Page} page */
  #place(page) {
    const { pageBytes } = this.#gpu;
    const buffer = this.#blocks[Math.floor(page.offset / pageBytes)];
    return { buffer, offset: page.offset % pageBytes, size: bytesOf(page) };
  }

  /**
   * One buffer, unless the pages are too much for one.
   * @param {Page[]} pages
   * @returns {Readback[]}
   */
  #readbacks(pages) {
    /** @type {{size: number, parts: Readback['parts']}[]} */
    const loads = [];
    for (const page of pages) {
      let load = loads.at(-1);
      if (!load || load.size + 4 * page.count > 2 * this.#gpu.pageBytes) {
        load = { size: 0, parts: [] };
        loads.push(load);
      }
      load.parts.push({ page, at: load.size });
      load.size += 4 * page.count;
    }
    const { MAP_READ } = GPUBufferUsage;
    return loads.map(({ size, parts }) => ({
      buffer: this.#holdings.buffer(size, MAP_READ),
      parts,
    }));
  }

  /**
   * Call it within `checked`. It has read all that it needs of wasm memory before it first waits.
   * @param {Dispatch[]} dispatches
   * @param {Holdings} holdings
   * @param {number} run
   * @param {GPUTextureView} [texture]
   * @returns {Promise<Launch[]>}
   */
  async launches(dispatches, holdings, run, texture) {
    const gpu = this.#gpu;
    const sizes = new Int32Array((dispatches.length * ALIGNMENT) / 4);
    const uniforms = holdings.buffer(sizes.byteLength, GPUBufferUsage.UNIFORM);
    const launches = dispatches.map((dispatch, at) => {
      sizes.set(dispatch.sizes, (at * ALIGNMENT) / 4);
      /** @type {GPUBindGroupEntry[]} */
      const entries = [
        { buffer: uniforms, offset: at * ALIGNMENT, size: ALIGNMENT },
        ...dispatch.bindings.map((page) =>
          page.key ? { buffer: holdings.weights.buffer(page, run) } : this.#place(page),
        ),
      ].map((resource, binding) => ({ binding, resource }));
      if (texture) entries.push({ binding: FRAME_BINDING, resource: texture });
      const { layout, pipeline } = gpu.shader(dispatch);
      const bindings = gpu.device.createBindGroup({ layout, entries });
      return { pipeline, bindings, groups: dispatch.groups };
    });
    gpu.device.queue.writeBuffer(uniforms, 0, sizes);
    return Promise.all(
      launches.map(async (launch) => ({ ...launch, pipeline: await launch.pipeline })),
    );
  }

  /**
   * Runs one segment, in one submission. Its results reach wasm memory only if all went well.
   * @param {number} id
   * @param {Filling} [filling]
   * @returns {Promise<boolean>} False if a kernel met an index or a divisor that is an error.
   */
  async run(id, filling) {
    const { uploads, launches, readbacks } = /** @type {any} */ (this.#segments.get(id));
    const { device } = this.#gpu;
    const [fault] = this.#description.faults;
    try {
      await this.#gpu.checked(async () => {
        for (const page of uploads) {
          if (page.offset !== filling?.offset)
            upload(device.queue, this.#place(page), this.#engine, page);
        }
        this.#submit(filling ? [filling.launch, ...launches] : launches, readbacks);
        await Promise.all(
          readbacks.map((/** @type {Readback} */ { buffer }) => buffer.mapAsync(GPUMapMode.READ)),
        );
      });
      for (const { buffer, parts } of readbacks) {
        const bytes = buffer.getMappedRange();
        for (const { page, at } of parts) {
          const words = new Int32Array(bytes, at, page.count);
          if (page !== fault) store(words, this.#engine, page);
          else if (words[0]) return false;
        }
      }
      return true;
    } finally {
      for (const { buffer } of readbacks) buffer.unmap();
    }
  }

  /**
   * @param {Launch[]} launches
   * @param {Readback[]} readbacks
   */
  #submit(launches, readbacks) {
    const { device } = this.#gpu;
    const encoder = device.createCommandEncoder();
    for (const fault of this.#description.faults) {
      const { buffer, offset, size } = this.#place(fault);
      encoder.clearBuffer(buffer, offset, size);
    }
    const pass = encoder.beginComputePass();
    for (const { pipeline, bindings, groups } of launches) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      pass.dispatchWorkgroups(Math.min(groups, GRID), Math.ceil(groups / GRID));
    }
    pass.end();
    for (const { buffer, parts } of readbacks) {
      for (const { page, at } of parts) {
        const source = this.#place(page);
        encoder.copyBufferToBuffer(source.buffer, source.offset, buffer, at, 4 * page.count);
      }
    }
    device.queue.submit([encoder.finish()]);
  }

  release() {
    this.#holdings.release();
    this.reader?.release();
  }
}
