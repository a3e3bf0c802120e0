// Runs on the audio thread, and hands the microphone's samples to the page.
const { AudioWorkletProcessor, registerProcessor } = /** @type {any} */ (globalThis);

class Tap extends AudioWorkletProcessor {
  /** @param {Float32Array[][]} inputs */
  process([[samples]]) {
    if (samples) this.port.postMessage(samples);
    return true;
  }
}

registerProcessor('tap', Tap);
