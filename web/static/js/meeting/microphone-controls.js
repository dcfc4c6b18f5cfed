// The join, mute and leave buttons, and the join dialog.

import { session } from "../api.js";
import { h, loadPreference, savePreference, setChildren } from "../dom.js";
import { guardNavigation } from "../navigation.js";
import { createButton, createCheckbox, createField, openDialog, showToast } from "../widgets.js";
import { Microphone } from "./microphone.js";

const LEAVE_PROMPT = {
  title: "Leave this meeting?",
  text: "Going to another page turns your microphone off.",
  submitLabel: "Leave meeting",
};

export function createMicrophoneControls(model, signal) {
  const element = h(".microphone-controls");
  const confirmUnload = (event) => event.preventDefault();
  const microphone = new Microphone(model.id, {
    onChange() {
      // This outlives the page, because the last audio is still delivered after navigation.
      if (microphone.state === "off") removeEventListener("beforeunload", confirmUnload);
      else addEventListener("beforeunload", confirmUnload);
      if (signal.aborted) return;
      render();
      model.markChanged("presence");
    },
    onLevel: (level) => element.style.setProperty("--level", level.toFixed(2)),
    onError: (message) => showToast(message, { isError: true }),
  });
  const toggleMute = () => microphone.toggleMute();

  function openJoinDialog() {
    const content = [
      createField("Your name", "speaker", {
        value: loadPreference("name") ?? "",
        autocomplete: "name",
      }),
      createCheckbox("Several people share this microphone", { name: "diarize" }),
      session.keep_audio
        ? h("p.hint", "This server records the audio of every meeting.")
        : createCheckbox("Keep a recording of my audio", { name: "record" }),
    ];
    openDialog("Join with your microphone", content, {
      submitLabel: "Join",
      async onSubmit({ speaker, diarize, record }, dialogSignal) {
        const name = speaker.trim();
        savePreference("name", name);
        const params = { speaker: name, diarize: diarize && 1, record: record && 1 };
        await microphone.start(params, AbortSignal.any([signal, dialogSignal]));
      },
    });
  }

  function createButtons() {
    if (microphone.state === "finishing")
      return h("button.button", { type: "button", "aria-disabled": "true" }, "Sending…");
    if (microphone.state !== "on") return createButton("Join", "mic", openJoinDialog, ".primary");
    return [
      microphone.isMuted
        ? createButton("Unmute", "muted", toggleMute, ".danger")
        : createButton("Mute", "mic", toggleMute, ".level-meter"),
      createButton("Leave", null, () => microphone.stop()),
    ];
  }

  function render() {
    const hadFocus = element.contains(document.activeElement);
    setChildren(element, createButtons());
    if (hadFocus) element.firstChild.focus();
  }

  render();
  guardNavigation(() => microphone.state === "on" && LEAVE_PROMPT, signal);
  signal.addEventListener("abort", () => microphone.stop());
  const joinOrToggleMute = () => (microphone.state === "off" ? openJoinDialog() : toggleMute());
  return { element, microphone, openJoinDialog, joinOrToggleMute };
}
