// Captures the microphone as blocks of mono 16-bit samples.
export const SAMPLE_RATE = 24_000;

const ERROR_MESSAGES = {
  NotAllowedError:
    "Microphone access was denied. Allow it in the browser's site settings, then retry.",
  NotFoundError: "No microphone was found. Connect one, then retry.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};

/**
 * Call `onBlock(buffer)` for each block, and `onEnded()` if the device is lost. Resolves to a stop
 * function.
 */
export async function openMicrophone(onBlock, onEnded) {
  if (!isSecureContext)
    throw new Error("Browsers allow recording only on localhost or over HTTPS.");
  const context = new AudioContext({ sampleRate: SAMPLE_RATE });
  let stream;

  function releaseDevice() {
    for (const track of stream?.getTracks() ?? []) track.stop();
    context.close();
  }

  try {
    await context.audioWorklet.addModule(import.meta.resolve("capture-worklet"));
    const node = new AudioWorkletNode(context, "capture", {
      channelCount: 1,
      channelCountMode: "explicit",
      numberOfOutputs: 0,
    });
    const { promise: flushed, resolve } = Promise.withResolvers();
    node.port.onmessage = ({ data }) => (data ? onBlock(data) : resolve());
    // The device opens last, so that its first samples are captured.
    // Echo cancellation would remove the remote side of a call from the loudspeakers.
    stream = await navigator.mediaDevices.getUserMedia({
      audio: { echoCancellation: false, noiseSuppression: false },
    });
    context.createMediaStreamSource(stream).connect(node);
    context.resume(); // it may have started suspended
    stream.getAudioTracks()[0].onended = onEnded;
    return async () => {
      node.port.postMessage("flush");
      await flushed;
      node.port.close();
      releaseDevice();
    };
  } catch (error) {
    releaseDevice();
    throw new Error(
      ERROR_MESSAGES[error.name] ?? `The microphone could not be opened: ${error.message}`,
    );
  }
}
