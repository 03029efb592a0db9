// The clip from left to right: its labels, proposals, events and segments. A click or a drag goes to a frame.

import { PROPOSAL_COLOUR } from "./assistant.js";
import { cleared, onWheelZoom, placeOf } from "./canvas.js";

const ROWS = ["Labels", "Proposals", "Events", "Segments"];
const [LEFT, RIGHT, TOP, ROW] = [76, 12, 6, 20];
const FEWEST_SHOWN = 20;

export class Timeline {
  #start = 0; // the position of the first frame shown
  #zoom = 1;
  #known = {};

  constructor(canvas, editor, assistant) {
    Object.assign(this, { canvas, editor, assistant });
    let latest;
    const seek = (event) => {
      const frame = (latest = editor.clip.numbers[this.#positionAt(placeOf(event, canvas).x)]);
      editor.playing = false;
      editor.run(() => frame === latest && editor.goTo(frame)); // a drag asks for more frames than can be shown
    };
    canvas.addEventListener("pointerdown", (event) => (canvas.setPointerCapture(event.pointerId), seek(event)));
    canvas.addEventListener("pointermove", (event) => event.buttons && seek(event));
    onWheelZoom(canvas, (factor) => {
      const [here, before] = [editor.clip.position(editor.frame), this.#shown];
      this.#zoom = Math.max(Math.min(this.#zoom * factor ** 2, editor.clip.numbers.length / FEWEST_SHOWN), 1);
      this.#start = here - ((here - this.#start) * this.#shown) / before;
      editor.changed();
    });
  }

  get #shown() {
    return this.editor.clip.numbers.length / this.#zoom;
  }

  get #frameWidth() {
    return (this.canvas.clientWidth - LEFT - RIGHT) / this.#shown;
  }

  #positionAt(x) {
    const position = Math.floor(this.#start + (x - LEFT) / this.#frameWidth);
    return Math.min(Math.max(position, 0), this.editor.clip.numbers.length - 1);
  }

  draw() {
    const { clip, frame, range } = this.editor;
    const context = cleared(this.canvas);
    this.#follow(clip.position(frame));
    const [frameWidth, width] = [this.#frameWidth, this.canvas.clientWidth - LEFT - RIGHT];
    const xOf = (number) => LEFT + (clip.position(number) - this.#start) * frameWidth;
    const bar = (row, colour, first, last = first, rows = 1) => {
      context.fillStyle = colour;
      context.fillRect(xOf(first), TOP + row * ROW + 1, Math.max(xOf(last) + frameWidth - xOf(first), 2), rows * ROW - 2);
    };

    ROWS.forEach((name, row) => {
      context.fillStyle = "#9aa3b2";
      context.fillText(name, 10, TOP + row * ROW + 14);
      context.fillStyle = "#13151a";
      context.fillRect(LEFT, TOP + row * ROW + 1, width, ROW - 2);
    });
    context.rect(LEFT, 0, width, this.canvas.clientHeight);
    context.clip();
    for (const mark of this.#marks()) bar(...mark);
    for (const { name, first, last } of clip.segments) {
      bar(3, "#2f6fdb", first, last);
      context.fillStyle = "white";
      const room = xOf(last) + frameWidth - xOf(first) - 8;
      if (context.measureText(name).width < room) context.fillText(name, xOf(first) + 4, TOP + 3 * ROW + 14);
    }
    const ends = this.editor.span ?? [range.first ?? range.last ?? frame, frame].sort((a, b) => a - b);
    bar(0, "#fff3", ...ends, ROWS.length);
    context.fillStyle = "white";
    context.fillRect(xOf(frame) + frameWidth / 2 - 1, 0, 2, this.canvas.clientHeight);
  }

  /** The row, colour and frame of each mark: one a pixel at most, and found anew only when they may have changed. */
  #marks() {
    const { editor, assistant } = this;
    const { clip } = editor;
    const [start, frameWidth] = [this.#start, this.#frameWidth];
    const state = [clip.id, clip.revision, assistant.revision, assistant.threshold, start, frameWidth].join();
    if (state === this.#known.state) return this.#known.marks;
    const shown = clip.numbers.slice(Math.floor(start), Math.ceil(start + this.#shown));
    const actionAt = (frame) => clip.labels(frame).find((label) => label.action);
    const rows = [
      [(frame) => clip.frames.has(frame), (frame) => this.#colourOf(clip.labels(frame))],
      [(frame) => assistant.isWaiting(frame), () => PROPOSAL_COLOUR],
      [actionAt, (frame) => editor.colourOf(actionAt(frame).class)],
    ];
    const marks = [];
    const perPixel = Math.ceil(1 / frameWidth);
    for (let first = 0; first < shown.length; first += perPixel) {
      const column = shown.slice(first, first + perPixel);
      rows.forEach(([isMarked, colourOf], row) => {
        const frame = column.find(isMarked);
        if (frame !== undefined) marks.push([row, colourOf(frame), frame]);
      });
    }
    this.#known = { state, marks };
    return marks;
  }

  /** Grey for an empty frame, and darker for one that is only interpolated. */
  #colourOf(labels) {
    if (!labels.length) return "#69707d";
    const colour = this.editor.colourOf(labels.at(-1).class);
    return labels.every((label) => label.interpolated) ? `color-mix(in srgb, ${colour} 50%, black)` : colour;
  }

  #follow(position) {
    if (position < this.#start || position + 1 > this.#start + this.#shown) this.#start = position - this.#shown / 2;
    this.#start = Math.min(Math.max(this.#start, 0), this.editor.clip.numbers.length - this.#shown);
  }
}
