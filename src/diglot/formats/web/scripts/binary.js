// Conversions between base64, bytes and audio Blobs.
export function decodeMp3(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Blob([bytes], { type: "audio/mpeg" });
}

/** Encode a short ArrayBuffer. */
export const encodeBase64 = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));

/** Return a WAV file of `blocks`, which are ArrayBuffers of mono 16-bit samples. */
export function encodeWav(blocks, sampleRate) {
  const samples = new Blob(blocks);
  const parts = [
    "RIFF",
    Uint32Array.of(36 + samples.size),
    "WAVEfmt ",
    Uint32Array.of(16), // size of the format chunk
    Uint16Array.of(1, 1), // PCM, one channel
    Uint32Array.of(sampleRate, 2 * sampleRate), // samples and bytes per second
    Uint16Array.of(2, 16), // bytes and bits per sample
    "data",
    Uint32Array.of(samples.size),
    samples,
  ];
  return new Blob(parts, { type: "audio/wav" });
}
