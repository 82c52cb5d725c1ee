// The client of the Realtime transcription WebSocket.
import { getApiKey } from "api-key";
import { encodeBase64 } from "binary";

/**
 * Open a session. Its `result` resolves to the transcript, or to null if the connection is lost.
 */
export function openRealtimeSession(options, { onPartial, onFinal, onError }) {
  const url = new URL("v1/realtime", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url, ["realtime", `openai-insecure-api-key.${getApiKey()}`]);
  const { promise: result, resolve } = Promise.withResolvers();
  const pendingMessages = [];

  function sendEvent(event) {
    if (socket.readyState === WebSocket.CONNECTING) pendingMessages.push(JSON.stringify(event));
    else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(event));
  }

  socket.onopen = () => pendingMessages.forEach((message) => socket.send(message));
  socket.onclose = () => resolve(null);
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (event.type === "diglot.partial") onPartial(event.text);
    else if (event.type === "conversation.item.input_audio_transcription.completed")
      onFinal(event.transcript);
    else if (event.type === "session.closed") resolve(event.result);
    else if (event.type === "error") {
      onError(event.error.message);
      socket.close();
    }
  };
  sendEvent({
    type: "session.update",
    session: {
      type: "transcription",
      include: ["diglot.partial"],
      audio: { input: { transcription: options } },
    },
  });
  return {
    result,
    sendAudio: (buffer) =>
      sendEvent({ type: "input_audio_buffer.append", audio: encodeBase64(buffer) }),
    finish: () => sendEvent({ type: "session.close" }),
    cancel: () => socket.close(),
  };
}
