// What the user is looking at. `clip`, `frame` and `picture` change together, so no label is ever drawn, or made, on
// the picture of another frame.

import { get, sleep } from "./api.js";
import { Clip } from "./clip.js";
import { Pictures } from "./pictures.js";
import { Saver } from "./saver.js";
import { isPoint } from "./shapes.js";

const MESSAGE_MS = 4000;
const DEFAULT_FPS = 30;

export class Editor extends EventTarget {
  clip = null;
  frame = 0;
  picture = null;
  step = 1;
  tool = "box";
  advance = false; // whether drawing a label goes on to the next frame
  selected = null; // a label of this frame, or a proposal
  pointer = null; // where the mouse is on the frame
  range = {};
  playing = false;
  message = "";
  saver = new Saver(() => this.changed());
  pending = 0;
  #clips = new Map();
  #pictures = new Pictures();
  #queue = Promise.resolve();
  #messageTimer;

  constructor(project) {
    super();
    this.project = project;
    this.view = project.views[0];
    this.className = project.names[0];
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  say(message) {
    this.message = message;
    clearTimeout(this.#messageTimer);
    if (message) this.#messageTimer = setTimeout(() => this.say(""), MESSAGE_MS);
    this.changed();
  }

  /** Do `task` after those before it, so that a key pressed while a frame loads acts on that frame. */
  run(task) {
    this.pending++;
    this.#queue = this.#queue
      .then(task)
      .catch((error) => {
        this.playing = false;
        this.say(error.message);
      })
      .finally(() => {
        this.pending--;
        this.changed();
      });
    return this.#queue;
  }

  edit(change) {
    return this.clip.edit(this.frame, change);
  }

  /** The labels of each clip stay here once loaded, with their undo and any edit that is still on its way. */
  async open(id, frame = 0) {
    if (!this.#clips.has(id)) this.#clips.set(id, new Clip(id, await get(`clips/${id}`), this.saver));
    const clip = this.#clips.get(id);
    await this.show({ clip, frame: clip.numbers[clip.position(frame)] });
    this.range = {};
    const example = [...clip.frames.values()].flat().find((label) => label.class === this.className);
    if (example) this.tool = isPoint(example) ? "point" : "box";
  }

  labelledCount({ id, labelled }) {
    return this.#clips.get(id)?.frames.size ?? labelled;
  }

  async show({ clip = this.clip, frame = this.frame, view = this.view, step = this.step }) {
    const picture = await this.#pictures.load(clip, frame, view, step);
    const moved = clip === this.clip ? clip.position(frame) - clip.position(this.frame) : Infinity;
    if (moved) this.selected = null;
    Object.assign(this, { clip, frame, view, step, picture });
    this.#pictures.shown = picture;
    const next = clip.after(frame, moved === -1 ? -1 : 1);
    if (next !== undefined) this.#pictures.load(clip, next, view, step).catch(() => {});
  }

  goTo(frame) {
    return this.show({ frame: this.clip.numbers[this.clip.position(frame)] });
  }

  move(count) {
    return this.goTo(this.clip.after(this.frame, count) ?? Math.sign(count) * Infinity);
  }

  /** Play every frame, at the clip's rate or as fast as they come. */
  async play() {
    const playing = (this.playing = Symbol());
    while (this.playing === playing && this.clip.after(this.frame) !== undefined) {
      const seconds = (this.clip.after(this.frame) - this.frame) / (this.clip.fps ?? DEFAULT_FPS);
      await Promise.all([sleep(1000 * seconds), this.run(() => this.playing === playing && this.move(1))]);
    }
    if (this.playing === playing) this.playing = false;
    this.changed();
  }

  /** The range's ends, once both are set. */
  get span() {
    const { first, last } = this.range;
    return first === undefined || last === undefined ? null : [Math.min(first, last), Math.max(first, last)];
  }

  colourOf(name) {
    return `oklch(78% 0.18 ${(200 + 137.5 * this.project.names.indexOf(name)) % 360})`;
  }
}
