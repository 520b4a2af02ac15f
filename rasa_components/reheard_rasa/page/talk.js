// A client of the voice channel. The token is in the URL fragment, which a browser never sends to a server.
const ECHO_TAIL_MS = 400;  // how long the bot's speech may reverberate after playback ends
const MAX_SAMPLE_RATE = 48000;  // the highest rate that the server accepts
const [conversationLog, talkButton, statusLabel, messageInput] =
  ["log", "talk", "status", "message"].map(id => document.getElementById(id));

let socketPromise = null;  // resolves to the socket once it is authenticated
let microphone = null;  // {stream, context, socket, isMuted} while capturing
let isStartingCapture = false;
let interimElement = null;  // displays the partial hypothesis of the current turn
let mutedUntil = 0;
let hasShownMissingVoiceNote = false;

// Strings in `children` become text nodes, so user and bot text is never parsed as HTML.
function createElement(tag, children, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function appendLogEntry(className, ...children) {
  const entry = createElement("div", children, {className});
  document.getElementById("welcome")?.remove();
  conversationLog.append(entry);
  conversationLog.scrollTop = conversationLog.scrollHeight;
  return entry;
}

function showInterim(text) {
  interimElement?.remove();
  interimElement = text ? appendLogEntry("user interim", createElement("p", [text])) : null;
}

function showRepair({heard, edits, doubts, intent, entities, environment}) {
  showInterim("");
  const codePoints = [...heard];  // offsets count code points, not UTF-16 units
  const nodes = [];
  let offset = 0;
  for (const span of [...edits, ...doubts].sort((a, b) => a.start - b.start || a.end - b.end)) {
    nodes.push(codePoints.slice(offset, span.start).join(""));
    if (span.candidates) nodes.push(createElement("mark", [span.heard], {title: `${span.candidates.join(" or ")}?`}));
    else if (span.heard) nodes.push(createElement("del", [span.heard]));
    if (span.text) {
      nodes.push(createElement("ins", [span.text], {title: `${span.step}, ${span.confidence.toFixed(2)}`}));
    }
    offset = span.end;
  }
  nodes.push(codePoints.slice(offset).join(""));
  const labels = [["intent", intent], ...entities.map(({entity, value}) => [entity, value])]
    .filter(([, value]) => value != null)
    .map(([name, value]) => createElement("span", [`${name} `, createElement("b", [String(value)])]));
  if (environment?.snr_db != null) {
    labels.push(createElement("span", [`${environment.scene ?? ""} ${Math.round(environment.snr_db)} dB`]));
  }
  appendLogEntry("user", createElement("p", nodes), createElement("small", labels));
}

function showResponse({text = "", buttons = []}) {
  const buttonElements = buttons.map(
    ({title, payload}) => createElement("button", [title], {onclick: () => sendText(payload)}));
  if (text || buttonElements.length) appendLogEntry("bot", text, ...buttonElements);
  if (text) speakText(text);
}

function speakText(text) {
  // A remote voice would send the bot's text to the browser vendor.
  const voices = speechSynthesis.getVoices().filter(voice => voice.localService && voice.lang.startsWith("en"));
  if (!voices.length) {
    if (!hasShownMissingVoiceNote) {
      appendLogEntry("note", "This browser has no local English voice, so responses are shown but not spoken.");
    }
    hasShownMissingVoiceNote = true;
    return;
  }
  const utterance = new SpeechSynthesisUtterance(text);
  utterance.voice = voices.find(voice => voice.default) ?? voices[0];
  mutedUntil = performance.now() + ECHO_TAIL_MS;
  speechSynthesis.speak(utterance);
}

const messageHandlers = {
  interim: ({text}) => showInterim(text),
  repair: showRepair,
  bot: showResponse,
  error: ({message}) => { showInterim(""); stopCapture(new Error(message)); },
};

function connectSocket() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) throw new Error("This page needs a token: open it as …/talk#token=TOKEN");
  return socketPromise ??= new Promise((resolve, reject) => {
    const socket = new WebSocket(new URL("socket", location).href.replace(/^http/, "ws"));
    let handleDisconnect = reject;
    socket.onopen = () => socket.send(JSON.stringify({type: "start", token}));
    socket.onmessage = ({data}) => {
      const message = JSON.parse(data);
      if (message.type === "ready") {
        handleDisconnect = error => microphone && stopCapture(error);  // an idle page reconnects on its next use
        resolve(socket);
      }
      messageHandlers[message.type]?.(message);
    };
    socket.onclose = ({reason}) => {
      socketPromise = null;
      showInterim("");
      handleDisconnect(new Error(`Not connected: ${reason || "the server cannot be reached"}.`));
    };
  });
}

async function sendText(text) {
  try {
    (await connectSocket()).send(JSON.stringify({type: "message", text, asr: false}));
    if (messageInput.value === text) messageInput.value = "";
  } catch (error) {
    appendLogEntry("error", error.message);
  }
}

async function startCapture() {
  if (!navigator.mediaDevices) throw new Error("Microphone access requires HTTPS or localhost.");
  speechSynthesis.cancel();
  const socket = await connectSocket();
  // Noise suppression is disabled, because the repair uses the measured SNR and scene.
  const stream = await navigator.mediaDevices.getUserMedia({audio: {noiseSuppression: false, echoCancellation: true}});
  let context = new AudioContext();
  if (context.sampleRate > MAX_SAMPLE_RATE) {
    context.close();
    context = new AudioContext({sampleRate: MAX_SAMPLE_RATE});
  }
  microphone = {stream, context, socket, isMuted: false};
  await context.audioWorklet.addModule("capture.js");
  const monoOptions = {numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit"};
  const captureNode = new AudioWorkletNode(context, "capture", monoOptions);
  socket.send(JSON.stringify({type: "listen", encoding: "pcm16", rate: context.sampleRate}));
  captureNode.port.onmessage = ({data}) => microphone?.context === context && sendAudio(socket, data);
  context.createMediaStreamSource(stream).connect(captureNode);
  stream.getAudioTracks()[0].onended = () => stopCapture(new Error("The microphone was disconnected."));
  talkButton.ariaPressed = "true";
}

function sendAudio(socket, block) {
  if (speechSynthesis.speaking || speechSynthesis.pending) mutedUntil = performance.now() + ECHO_TAIL_MS;
  const isMuted = performance.now() < mutedUntil;
  // No audio is sent during playback, so the bot's speech is never transcribed. Muting ends the current turn.
  if (isMuted && !microphone.isMuted) socket.send(JSON.stringify({type: "flush"}));
  if (!isMuted) socket.send(block);
  microphone.isMuted = isMuted;
  const peak = block.reduce((maximum, sample) => Math.max(maximum, sample), 0) / 32767;
  talkButton.style.setProperty("--input-level", isMuted ? 0 : Math.sqrt(peak));
  setStatus(isMuted ? "The bot is speaking" : "Listening…");
}

function stopCapture(error) {
  if (microphone) {
    const {stream, context, socket} = microphone;
    stream.getTracks().forEach(track => track.stop());
    context.close();
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({type: "flush"}));
  }
  microphone = null;
  talkButton.ariaPressed = "false";
  setStatus("Press to talk");
  if (error && conversationLog.lastChild.textContent !== error.message) appendLogEntry("error", error.message);
}

function setStatus(text) {
  if (statusLabel.textContent !== text) statusLabel.textContent = text;  // a screen reader announces every write
}

talkButton.onclick = async () => {
  if (isStartingCapture) return;
  if (microphone) return stopCapture();
  isStartingCapture = true;
  await startCapture().catch(stopCapture);
  isStartingCapture = false;
};
messageInput.form.onsubmit = event => {
  event.preventDefault();
  if (messageInput.value.trim()) sendText(messageInput.value);
};
onhashchange = () => location.reload();  // a new token may be for another conversation
speechSynthesis.getVoices();  // the first call starts loading the voices
