// Draws the frame with its labels and proposals.

import { PROPOSAL_COLOUR } from "./assistant.js";
import { Camera } from "./camera.js";
import { cleared } from "./canvas.js";
import { origin } from "./edits.js";
import { boxOf, centre, isPoint } from "./shapes.js";

const SHARP_FROM = 3; // times the frame's size

export class Stage {
  dragged = null; // {old, shape} while a label is drawn, moved or resized

  constructor(canvas, editor, assistant) {
    Object.assign(this, { canvas, editor, assistant, camera: new Camera(canvas, editor) });
  }

  draw() {
    const { clip, frame, picture, selected } = this.editor;
    const context = cleared(this.canvas);
    if (this.camera.fitted || this.drawnClip !== clip) this.camera.fit();
    this.drawnClip = clip;
    const { x, y, w, h } = this.camera.toCanvas({ x: 0, y: 0, w: clip.width, h: clip.height });
    context.imageSmoothingEnabled = this.camera.scale < SHARP_FROM;
    context.drawImage(picture, x, y, w, h);

    if (clip.labels(frame).includes(selected)) this.#drawOrigin(context, selected);
    for (const proposal of this.assistant.at(frame)) {
      if (proposal === this.dragged?.old) continue;
      const caption = `${proposal.label.class}? ${proposal.score.toFixed(2)}`;
      this.#drawLabel(context, proposal.label, PROPOSAL_COLOUR, caption, [5, 4], proposal === selected);
    }
    for (const label of clip.labels(frame)) {
      if (label === this.dragged?.old) continue;
      const caption = `${label.action ? "◆ " : label.interpolated ? "~ " : ""}${label.class}`;
      this.#drawLabel(context, label, this.editor.colourOf(label.class), caption, [], label === selected);
    }
    if (this.dragged) this.#drawLabel(context, this.dragged.shape, "white", "", [], true);
  }

  /** A faint line to the label that interpolating would start from. */
  #drawOrigin(context, label) {
    const from = origin(this.editor.clip, this.editor.frame, label);
    if (!from.label || this.editor.clip.after(from.frame) === this.editor.frame) return;
    const ends = [from.label, label].map((each) => this.camera.toCanvas(centre(each)));
    context.globalAlpha = 0.5;
    this.#drawLabel(context, from.label, "white", `frame ${from.frame}`, [2, 3], false);
    context.beginPath();
    for (const { x, y } of ends) context.lineTo(x, y);
    context.stroke();
    context.globalAlpha = 1;
  }

  #drawLabel(context, label, colour, caption, dashes, selected) {
    const { x, y, w, h } = this.camera.toCanvas(boxOf(label, this.editor.clip.pointSide));
    const outline = new Path2D();
    if (isPoint(label)) {
      // A ring with ticks that stop short of the centre, which may be all there is of the object.
      const radius = Math.max(w / 2, 8);
      outline.arc(x + w / 2, y + h / 2, radius, 0, 2 * Math.PI);
      for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
        outline.moveTo(x + w / 2 + dx * radius, y + h / 2 + dy * radius);
        outline.lineTo(x + w / 2 + dx * radius * 0.55, y + h / 2 + dy * radius * 0.55);
      }
    } else {
      outline.rect(x, y, w, h);
      if (selected) for (const cx of [x, x + w]) for (const cy of [y, y + h]) outline.rect(cx - 2, cy - 2, 4, 4);
    }
    context.setLineDash([]);
    Object.assign(context, { strokeStyle: "#000a", fillStyle: colour, lineWidth: selected ? 4.5 : 3.5 });
    context.stroke(outline);
    context.strokeText(caption, x, y - 6);
    context.fillText(caption, x, y - 6);
    context.setLineDash(dashes);
    Object.assign(context, { strokeStyle: colour, lineWidth: selected ? 2.5 : 1.5 });
    context.stroke(outline);
  }
}
