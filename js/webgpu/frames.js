// From a camera's frame to a model's input, without leaving the device.
import { checkedOptions, colourMap } from '../helpers/image.js';
import { INTERPOLATIONS } from '../helpers/interpolations.js';
import { framedSize } from '../helpers/pixels.js';
import { Holdings } from './plan.js';

/** A frame, and what is to be made of it. */
export class Frame {
  /**
   * @param {ImageBitmap | VideoFrame} source
   * @param {import('../helpers/image.js').ImageOptions} options
   */
  constructor(source, options) {
    this.source = source;
    /** @type {[number, number]} */
    this.size =
      'displayWidth' in source
        ? [source.displayWidth, source.displayHeight]
        : [source.width, source.height];
    const settings = checkedOptions(options);
    const whole = { width: this.size[0], height: this.size[1] };
    const { width = whole.width, height = whole.height, channels, fit } = settings;
    const isFirst = settings.dataFormat === 'channels_first';
    this.shape = isFirst ? [1, channels, height, width] : [1, height, width, channels];
    const framed = fit === 'stretch' ? this.size : framedSize(whole, width, height, fit);
    /** A `km_gpu_frame`. */
    this.request = Int32Array.of(
      ...this.size,
      ...framed,
      INTERPOLATIONS.indexOf(settings.interpolation),
      Number(Boolean(settings.antialias)),
      Number(isFirst),
      ...new Int32Array(colourMap(settings.mode, channels).buffer),
    );
  }

  /**
   * Copies it to the device. Gives nothing if it is too large, or the browser will not copy it.
   * @param {import('./device.js').Gpu} gpu
   * @param {import('./plan.js').DevicePlan} plan
   * @param {import('../engine/engine.js').Engine} engine
   * @param {number} run
   * @returns {Promise<import('./plan.js').Filling | undefined>}
   */
  async fill(gpu, plan, engine, run) {
    const { device } = gpu;
    if (this.size.some((side) => !side || side > device.limits.maxTextureDimension2D)) return;
    const key = this.request.join();
    if (plan.reader?.key !== key) {
      plan.reader?.release();
      plan.reader = new FrameReader(device, engine);
      await this.#prepare(gpu, plan, plan.reader, engine, run);
      plan.reader.key = key;
    }
    const { filling, texture } = /** @type {any} */ (plan.reader);
    return gpu.checked(async () => {
      try {
        device.queue.copyExternalImageToTexture({ source: this.source }, { texture }, this.size);
        return filling;
      } catch {
        return undefined;
      }
    });
  }

  /**
   * @param {import('./device.js').Gpu} gpu
   * @param {import('./plan.js').DevicePlan} plan
   * @param {FrameReader} reader
   * @param {import('../engine/engine.js').Engine} engine
   * @param {number} run
   */
  #prepare(gpu, plan, reader, engine, run) {
    return gpu.checked(async () => {
      const reply = engine.withCopy(this.request, (copy) =>
        engine.call('km_gpu_describe_frame', run, copy),
      );
      /** @type {import('./plan.js').Dispatch} */
      const dispatch = JSON.parse(engine.takeText(reply));
      const { TEXTURE_BINDING, COPY_DST, RENDER_ATTACHMENT } = GPUTextureUsage;
      const usage = TEXTURE_BINDING | COPY_DST | RENDER_ATTACHMENT;
      reader.texture = gpu.device.createTexture({ size: this.size, format: 'rgba8unorm', usage });
      reader.resources.push(reader.texture);
      const [launch] = await plan.launches([dispatch], reader, run, reader.texture.createView());
      const [input] = dispatch.bindings.filter(({ key }) => !key);
      reader.filling = { launch, offset: input.offset };
    });
  }
}

/** What a plan keeps for the next frame like the last. */
export class FrameReader extends Holdings {
  key = '';
  /** @type {GPUTexture | undefined} */
  texture;
  /** @type {import('./plan.js').Filling | undefined} */
  filling;
}
