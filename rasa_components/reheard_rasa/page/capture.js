// An AudioWorklet processor that posts the microphone input as 16-bit PCM, in blocks of 40 ms.
registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Int16Array(Math.round(sampleRate * 0.04));
  writeIndex = 0;

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      this.block[this.writeIndex++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.writeIndex === this.block.length) {
        this.port.postMessage(this.block);
        this.writeIndex = 0;
      }
    }
    return true;
  }
});
