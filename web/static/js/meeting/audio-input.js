// Opens the microphone as a source of 16-bit frames.

/**
 * Resolves to `{track, node, sampleRate, close}`; the node's port posts the frames. Until then,
 * aborting `signal` releases the microphone.
 */
export async function openAudioInput(signal) {
  if (!navigator.mediaDevices)
    throw new Error("Browsers allow the microphone only on HTTPS or on localhost.");
  const audio = {
    channelCount: 1,
    echoCancellation: true,
    noiseSuppression: true,
    autoGainControl: true,
  };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    const isDenied = error.name === "NotAllowedError";
    throw new Error(
      isDenied
        ? "The browser was not allowed to use the microphone."
        : "No microphone could be opened.",
    );
  });
  const [track] = stream.getAudioTracks();
  let context, source, node;
  function close() {
    track.stop();
    if (node) node.port.onmessage = null;
    if (context && context.state !== "closed") context.close();
  }
  signal.addEventListener("abort", close);
  try {
    signal.throwIfAborted();
    context = new AudioContext({ sampleRate: 16000 });
    try {
      source = context.createMediaStreamSource(stream);
    } catch {
      // Firefox does not resample microphone input, so the server does it.
      context.close();
      context = new AudioContext();
      source = context.createMediaStreamSource(stream);
    }
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
    node = new AudioWorkletNode(context, "capture", {
      channelCount: 1,
      channelCountMode: "explicit",
      numberOfOutputs: 0,
    });
    source.connect(node);
  } catch (error) {
    close();
    throw error;
  } finally {
    signal.removeEventListener("abort", close);
  }
  return { track, node, sampleRate: context.sampleRate, close };
}
