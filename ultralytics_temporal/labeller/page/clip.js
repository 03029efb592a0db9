// One clip and its labels, with undo. Labels are never changed in place, so an edit can keep what it replaced.

export class Clip {
  revision = 0;
  #done = [];
  #undone = [];

  constructor(id, { numbers, width, height, fps, pointSide, frames, segments }, saver) {
    Object.assign(this, { id, numbers, width, height, fps, pointSide, segments, saver });
    this.frames = new Map(Object.entries(frames).map(([frame, labels]) => [Number(frame), labels]));
  }

  /** The place in the clip of a frame number, or of the next one that it has. Images may be numbered with gaps. */
  position(frame) {
    let [low, high] = [0, this.numbers.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.numbers[middle] < frame) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The frame `count` places on from `frame`; undefined past either end. */
  after(frame, count = 1) {
    return this.numbers[this.position(frame) + count];
  }

  between(first, last) {
    return this.numbers.slice(this.position(first), this.position(last) + 1);
  }

  labels(frame) {
    return this.frames.get(frame) ?? [];
  }

  /** Run `change` on a draft, and save what it did as one step of undo, which returns to `frame`. */
  edit(frame, change) {
    const draft = new Draft(this);
    const result = change(draft);
    if (draft.frames.size || draft.segments) {
      const after = { frames: Object.fromEntries(draft.frames), segments: draft.segments };
      this.#done.push({ frame, part: this.#apply(after) });
      this.#undone = [];
    }
    return result;
  }

  undo = () => this.#revert(this.#done, this.#undone);

  redo = () => this.#revert(this.#undone, this.#done);

  #revert(from, to) {
    const step = from.at(-1);
    if (!step) return undefined;
    to.push({ frame: step.frame, part: this.#apply(step.part) });
    return from.pop().frame;
  }

  /** Put `after` in place, and return what it replaced. The server saves it only over those same labels. */
  #apply(after) {
    if (this.saver.refused) throw new Error("Reload the page before you go on.");
    const before = { frames: {}, segments: after.segments && this.segments };
    for (const [key, labels] of Object.entries(after.frames)) {
      before.frames[key] = this.frames.get(Number(key)) ?? null;
      if (labels) this.frames.set(Number(key), labels);
      else this.frames.delete(Number(key));
    }
    this.segments = after.segments ?? this.segments;
    this.revision++;
    this.saver.save(this.id, { before, after });
    return before;
  }
}

/** A clip's labels with changes laid over them. A frame that is null is unlabelled, and one that is [] is empty. */
class Draft {
  frames = new Map();
  segments = null;

  constructor(clip) {
    this.clip = clip;
  }

  labels(frame) {
    return this.frames.has(frame) ? (this.frames.get(frame) ?? []) : this.clip.labels(frame);
  }

  /** Put `label` in the place of `old`. Either may be missing. A frame that loses its last label is unlabelled. */
  swap(frame, old, label) {
    const labels = this.labels(frame);
    const swapped = (old ? labels.map((each) => (each === old ? label : each)) : [...labels, label]).filter(Boolean);
    this.frames.set(frame, swapped.length ? swapped : null);
    return label;
  }
}
