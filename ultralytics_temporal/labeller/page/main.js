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

/** A reload returns to the place of its own tab, and a new tab to that of the last one. */
function remember() {
  const { clip, frame, view, step } = editor;
  sessionStorage.place = localStorage.place = JSON.stringify({ clip: clip.id, frame, view, step });
}

async function openRemembered() {
  const { clips } = editor.project;
  const { clip, frame, ...look } = JSON.parse(sessionStorage.place ?? localStorage.place ?? "{}");
  if (!clips.some(({ id }) => id === clip)) return editor.open(clips[0].id);
  await Object.assign(editor, look).open(clip, frame);
}

await openRemembered().catch((error) => {
  Object.assign(document.getElementById("problem"), { textContent: error.message, hidden: false });
  throw error;
});
const timeline = new Timeline(document.querySelector("footer canvas"), editor, assistant);
const panel = new Panel(editor, assistant, commands, perform);
let drawing = false;

function draw() {
  drawing = false;
  stage.draw();
  timeline.draw();
  remember();
}

editor.addEventListener("change", () => {
  panel.draw(); // at once, so that "Saved" is never shown over an edit that is not
  drawing ||= requestAnimationFrame(draw);
});
new ResizeObserver(() => editor.changed()).observe(stage.canvas);
addEventListener("keydown", onKey);
attachMouse(stage);
editor.changed();
assistant.watch();
