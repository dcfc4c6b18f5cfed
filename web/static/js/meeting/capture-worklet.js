// An audio worklet that posts the microphone input as 100 ms frames of 16-bit samples.

class CaptureProcessor extends AudioWorkletProcessor {
  frame = new Int16Array(Math.round(sampleRate / 10));
  sampleCount = 0;

  process([channels]) {
    for (const sample of channels[0] ?? []) {
      this.frame[this.sampleCount++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.sampleCount === this.frame.length) {
        this.port.postMessage({ samples: this.frame, capturedAt: Date.now() });
        this.sampleCount = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", CaptureProcessor);
