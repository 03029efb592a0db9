// Puts the page together.

import { get } from "./api.js";
import { Assistant } from "./assistant.js";
import { commandsFor } from "./commands.js";
import { Editor } from "./editor.js";
import { classIndex, spell } from "./keyboard.js";
import { attachMouse } from "./mouse.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const REMEMBER_MS = 200; // browsers limit how often the address may change

export const editor = new Editor(await get("project"));
const assistant = new Assistant(editor);
export const stage = new Stage(document.querySelector("#stage canvas"), editor, assistant);
const commands = commandsFor(editor, assistant, stage);

function perform(command, argument) {
  const wasPlaying = editor.playing;
  if (command.group !== "View") editor.playing = false;
  editor.say("");
  editor.run(() => command.run(wasPlaying, argument));
}

function onKey(event) {
  if (event.target.matches("input:not([type=checkbox], [type=range]), select")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  if (event.target.matches("button") && (event.key === "Enter" || event.key === " ")) return;
  const className = editor.project.names[classIndex(event)];
  const command = commands.find(({ name, keys }) =>
    className === undefined ? keys.includes(spell(event)) : name === (event.shiftKey ? "setClass" : "pickClass"),
  );
  if (!command || (document.getElementById("help").open && command.name !== "help")) return;
  event.preventDefault();
  // A held key must not run on after it is let go, and the frame must not change under a drag.
  if (!(event.repeat && editor.pending) && !stage.dragged) perform(command, className);
}

/** The address holds the place, so that a reload returns to it. */
function remember() {
  const { clip, frame, view, step } = editor;
  history.replaceState(null, "", `#${new URLSearchParams({ clip: clip.id, frame, view, step })}`);
}

async function openRemembered() {
  const { clips, views, maxStep } = editor.project;
  const { clip, frame, view, step } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (views.includes(view)) editor.view = view;
  if (step >= 1 && step <= maxStep) editor.step = Math.round(step);
  const known = clips.some(({ id }) => id === clip);
  await editor.open(known ? clip : clips[0].id, (known && Number(frame)) || 0);
}

await openRemembered().catch((error) => {
  Object.assign(document.getElementById("problem"), { textContent: error.message, hidden: false });
  throw error;
});
const timeline = new Timeline(document.querySelector("footer canvas"), editor, assistant);
const panel = new Panel(editor, assistant, commands, perform);
let rememberTimer;
let drawing = false;

function draw() {
  drawing = false;
  stage.draw();
  timeline.draw();
}

editor.addEventListener("change", () => {
  panel.draw(); // at once, so that "Saved" is never shown over an edit that is not
  drawing ||= requestAnimationFrame(draw);
  clearTimeout(rememberTimer);
  rememberTimer = setTimeout(remember, REMEMBER_MS);
});
new ResizeObserver(() => editor.changed()).observe(stage.canvas);
addEventListener("keydown", onKey);
addEventListener("pagehide", remember);
attachMouse(stage);
editor.changed();
assistant.watch();
