// An AudioWorklet that posts mono input as blocks of 16-bit samples. Any message flushes it.
const BLOCK_SECONDS = 0.2;

class CaptureProcessor extends AudioWorkletProcessor {
  #block = new Int16Array(Math.round(sampleRate * BLOCK_SECONDS));
  #sampleCount = 0;

  constructor() {
    super();
    this.port.onmessage = () => {
      this.#postBlock();
      this.port.postMessage(null);
    };
  }

  #postBlock() {
    this.port.postMessage(this.#block.slice(0, this.#sampleCount).buffer);
    this.#sampleCount = 0;
  }

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#block[this.#sampleCount++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.#sampleCount === this.#block.length) this.#postBlock();
    }
    return true;
  }
}

registerProcessor("capture", CaptureProcessor);
