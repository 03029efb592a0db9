// The mouse on the stage: drawing, selecting, moving, resizing, zooming and panning.

import { onWheelZoom, placeOf } from "./canvas.js";
import { reshape } from "./edits.js";
import { boxOf, distance, geometry, isPoint, least, spanning } from "./shapes.js";

const REACH = 6; // screen pixels from an edge that still take hold of it
const CLICK = 3; // screen pixels that a click may travel
const CURSORS = { n: "ns", s: "ns", e: "ew", w: "ew", nw: "nwse", se: "nwse", ne: "nesw", sw: "nesw" };

export function attachMouse(stage) {
  const { canvas, camera, editor, assistant } = stage;
  let drag = null;

  const clamp = (value, most) => Math.min(Math.max(value, 0), most);
  const within = ({ x, y }) => ({ x: clamp(x, editor.clip.width), y: clamp(y, editor.clip.height) });

  /** The smallest label or proposal at a place on the canvas, and the edges of it that are held, such as "nw". */
  function hit(place) {
    const labels = editor.clip.labels(editor.frame).map((label) => ({ item: label, label }));
    const proposals = assistant.at(editor.frame).map((item) => ({ item, label: item.label }));
    const hits = [...labels, ...proposals].flatMap(({ item, label }) => {
      const { x, y, w, h } = camera.toCanvas(boxOf(label, editor.clip.pointSide));
      const [left, top] = [place.x - x, place.y - y];
      if (Math.min(left, top, w - left, h - top) < -REACH) return [];
      const edge = (offset, side, names) => {
        const inward = Math.min(REACH, side / 4); // a small box keeps a middle to be moved by
        return offset < inward ? names[0] : side - offset < inward ? names[1] : "";
      };
      return { item, label, area: w * h, edges: isPoint(label) ? "" : edge(top, h, "ns") + edge(left, w, "we") };
    });
    return least(hits, ({ area }) => area);
  }

  function draggedShape(place) {
    const [from, to] = [drag.start, camera.toFrame(place)];
    if (!drag.held) return spanning(within(from), within(to));
    const { label, edges } = drag.held;
    const { x, y, w = 0, h = 0 } = label;
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    if (!edges) return { ...label, x: clamp(x + dx, editor.clip.width - w), y: clamp(y + dy, editor.clip.height - h) };
    const moved = (edge, by) => (edges.includes(edge) ? by : 0);
    const corner = within({ x: x + moved("w", dx), y: y + moved("n", dy) });
    return spanning(corner, within({ x: x + w + moved("e", dx), y: y + h + moved("s", dy) }));
  }

  function press(event) {
    editor.playing = false;
    canvas.setPointerCapture(event.pointerId);
    const place = placeOf(event, canvas);
    const held = event.button === 0 && !event.shiftKey ? hit(place) : undefined; // Shift draws within another label
    const pans = event.button !== 0 || (!held && editor.tool === "point");
    drag = { place, last: place, start: camera.toFrame(place), held, pans, left: event.button === 0 };
    Object.assign(drag, { clip: editor.clip, frame: editor.frame });
    drag.deselects = Boolean(editor.selected);
    if (drag.left) editor.selected = held?.item;
    editor.changed();
  }

  function travel(event) {
    const place = placeOf(event, canvas);
    const pointer = camera.toFrame(place);
    editor.pointer = distance(pointer, within(pointer)) ? null : pointer;
    if (!drag) {
      const held = event.shiftKey ? undefined : hit(place);
      canvas.style.cursor = !held ? "crosshair" : held.edges ? `${CURSORS[held.edges]}-resize` : "move";
      return;
    }
    drag.moved ||= distance(place, drag.place) > CLICK;
    if (!drag.moved) return;
    if (drag.pans) camera.pan(place.x - drag.last.x, place.y - drag.last.y);
    else stage.dragged = { old: drag.held?.item, shape: draggedShape(place) };
    drag.last = place;
    editor.changed();
  }

  /** The edit goes to the frame that was on the screen when the button went down. */
  function release() {
    if (!drag) return;
    const { clip, frame, held, start, moved, left, deselects } = drag;
    const clicked = left && !moved && !held && !distance(start, within(start));
    if (clicked && editor.tool === "box" && !deselects) editor.say("Drag to draw a box, or press B to place points.");
    const shape = clicked && editor.tool === "point" ? start : stage.dragged?.shape;
    const name = held?.label.class ?? editor.className;
    cancel();
    if (!shape || Math.min(shape.w, shape.h) < 1) return;
    editor.run(async () => {
      const isLabel = clip.labels(frame).includes(held?.item);
      const label = clip.edit(frame, (draft) =>
        isLabel ? reshape(draft, frame, held.item, shape) : draft.swap(frame, null, { class: name, ...geometry(shape) }),
      );
      if (clip !== editor.clip || frame !== editor.frame) return;
      if (held && !isLabel) assistant.dismiss(frame, held.item); // to correct a proposal is to accept it
      editor.selected = label;
      if (editor.advance && !held) await editor.move(1);
    });
  }

  function cancel() {
    drag = stage.dragged = null;
    editor.changed();
  }

  canvas.addEventListener("pointerdown", press);
  canvas.addEventListener("pointermove", travel);
  canvas.addEventListener("pointerup", release);
  canvas.addEventListener("pointercancel", cancel);
  canvas.addEventListener("pointerleave", () => (editor.pointer = null));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  onWheelZoom(canvas, (factor, place) => (camera.zoom(factor, place), editor.changed()));
}
