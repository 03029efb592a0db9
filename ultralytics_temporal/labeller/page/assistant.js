// The model's proposals and its training. Proposals are kept apart from the labels until they are accepted.

import { get, request, sleep } from "./api.js";
import { labelOf } from "./edits.js";
import { least } from "./shapes.js";

export const PROPOSAL_COLOUR = "#ffd83d";
const POLL_MS = { busy: 150, idle: 1500 };
const ALREADY_LABELLED = 0.2; // of overlap

export class Assistant {
  status = {};
  threshold = 0.25;
  revision = 0;
  #clips = new Map();
  #wake = () => {};

  constructor(editor) {
    this.editor = editor;
  }

  get busy() {
    return Boolean(this.status.training?.running || this.status.proposer?.running);
  }

  /** Of the present clip: each frame's proposals, how many frames have come, and which were visited as doubtful. */
  get #ofClip() {
    const key = this.editor.clip.id;
    if (!this.#clips.has(key)) this.#clips.set(key, { frames: new Map(), received: 0, visited: new Set() });
    return this.#clips.get(key);
  }

  /** The proposals of a frame that score enough and are not on an object that is labelled already. */
  at(frame) {
    const { clip } = this.editor;
    const isNew = ({ label }) => !labelOf(clip.labels(frame), label, clip.pointSide, ALREADY_LABELLED);
    return (this.#ofClip.frames.get(frame) ?? []).filter((each) => each.score >= this.threshold && isNew(each));
  }

  hasSeen(frame) {
    return this.#ofClip.frames.has(frame);
  }

  /** Whether a frame has proposals and no labels. */
  isWaiting = (frame) => !this.editor.clip.frames.has(frame) && this.hasSeen(frame) && this.at(frame).length > 0;

  dismiss(frame, proposal) {
    const { frames } = this.#ofClip;
    frames.set(frame, frames.get(frame).filter((each) => each !== proposal));
    this.revision++;
  }

  /** The unlabelled frame, of those not offered yet, whose best or closest call is nearest to the threshold. */
  leastSure() {
    const { frames, visited } = this.#ofClip;
    const doubt = (frame) => Math.min(...frames.get(frame).map(({ score }) => Math.abs(score - this.threshold)), 1);
    const open = [...frames.keys()].filter((frame) => !this.editor.clip.frames.has(frame));
    if (open.every((frame) => visited.has(frame))) visited.clear();
    const frame = least(open.filter((each) => !visited.has(each)), doubt);
    visited.add(frame);
    return frame;
  }

  propose = (first, last) => this.#ask("POST", `clips/${this.editor.clip.id}/proposals`, { first, last });

  train() {
    if (this.editor.saver.waiting.length) throw new Error("Wait until your edits are saved.");
    return this.#ask("POST", "training");
  }

  stop = () => this.#ask("DELETE", this.status.training?.running ? "training" : "proposing");

  /** Follow the server's work for as long as the page is open. */
  async watch() {
    for (;;) {
      const woken = new Promise((resolve) => (this.#wake = resolve));
      await this.#refresh().catch(() => {}); // the next edit or frame reports a server that is gone
      await Promise.race([woken, sleep(this.busy ? POLL_MS.busy : POLL_MS.idle)]);
    }
  }

  async #ask(...parts) {
    await request(...parts);
    this.#wake();
  }

  async #refresh() {
    const status = await get("status");
    const renewed = status.proposer?.id !== this.status.proposer?.id;
    if (renewed) this.#clips.clear(); // they were an older model's
    const [{ id }, held] = [this.editor.clip, this.#ofClip];
    const path = `clips/${id}/proposals?proposer=${status.proposer?.id}&start=${held.received}`;
    const arrived = status.proposer ? await get(path) : [];
    for (const [frame, proposals] of arrived) held.frames.set(frame, proposals);
    held.received += arrived.length;
    const changed = arrived.length || JSON.stringify(status) !== JSON.stringify(this.status);
    this.status = status;
    if (arrived.length || renewed) this.revision++;
    if (changed) this.editor.changed();
  }
}
