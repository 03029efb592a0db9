// What each edit does to a draft of the labels.
//
// Labels of one object share a `track`. Those that are `interpolated` always lie in an unbroken run between two key
// frames, and follow when either key moves. Every one is stored, so that what is seen is what is trained on.

import { boxOf, centre, distance, geometry, isPoint, least, overlap } from "./shapes.js";

const LONGEST_RUN = 300; // frames between two keys
const SAME_OBJECT = 0.5; // of overlap

const asKey = ({ interpolated, ...label }) => label;
const plain = (label) => ({ class: label.class, ...geometry(label) });
const onTrack = (labels, frame, track) => track && labels.labels(frame).find((label) => label.track === track);

/** Move or resize a label, which makes it a key. */
export function reshape(draft, frame, old, shape) {
  const runs = [-1, 1].map((direction) => runFrom(draft, frame, old.track, direction));
  const label = draft.swap(frame, old, { ...asKey(old), ...geometry(shape) });
  for (const { frames, key } of runs) if (frames.length && key !== undefined) fill(draft, frame, key, label.track);
  return label;
}

/** Delete a label. Without a key, the frames that hung on it follow the keys that remain, or go too. */
export function remove(draft, frame, label) {
  if (label.interpolated) return cut(draft, frame, label);
  const [before, after] = [-1, 1].map((direction) => runFrom(draft, frame, label.track, direction));
  for (const each of [frame, ...before.frames, ...after.frames]) {
    draft.swap(each, each === frame ? label : onTrack(draft, each, label.track), null);
  }
  const bridged = [before, after].every(({ frames, key }) => frames.length && key !== undefined);
  if (bridged) fill(draft, before.key, after.key, label.track);
}

/** The object is gone from this frame until its next key. */
export function leave(draft, frame, label) {
  for (const each of runFrom(draft, frame, label.track, 1).frames) {
    draft.swap(each, onTrack(draft, each, label.track), null);
  }
  cut(draft, frame, label);
  draft.frames.set(frame, draft.labels(frame));
}

export function markEmpty(draft, frame) {
  for (const label of draft.labels(frame)) cut(draft, frame, label);
  draft.frames.set(frame, []);
}

/** Change the class of a label, and of the rest of its track. */
export function setClass(draft, frame, label, name) {
  for (const direction of [-1, 1]) {
    let each = frame;
    while (onTrack(draft, (each = draft.clip.after(each, direction)), label.track)) {
      const other = onTrack(draft, each, label.track);
      draft.swap(each, other, { ...other, class: name });
    }
  }
  return draft.swap(frame, label, { ...label, class: name });
}

/** Put a copy of `label` on `frame`, unless the object is labelled there already. Returns the one that is there. */
export function copyTo(draft, frame, label) {
  const there = onTrack(draft, frame, label.track) || labelOf(draft.labels(frame), label, draft.clip.pointSide);
  return there || draft.swap(frame, null, plain(label));
}

/** Mark the key frame of an action, and label the frames on either side. */
export function markAction(draft, frame, label) {
  for (const each of [-1, 1].map((count) => draft.clip.after(frame, count))) {
    if (each !== undefined) copyTo(draft, each, label);
  }
  return draft.swap(frame, draft.labels(frame).includes(label) ? label : null, { ...asKey(label), action: true });
}

/** The one among `labels` that is on the same object as `label`, if any. */
export function labelOf(labels, label, pointSide, needed = SAME_OBJECT) {
  const box = boxOf(label, pointSide);
  return labels.find((each) => each.class === label.class && overlap(boxOf(each, pointSide), box) >= needed);
}

/** The key that `label` would be interpolated from: the last one of its kind whose track ends there. */
export function origin(clip, frame, label) {
  let later = frame;
  for (let count = 0; count < LONGEST_RUN; count++) {
    const earlier = clip.after(later, -1);
    if (earlier === undefined || onTrack(clip, earlier, label.track)) return {};
    if (clip.frames.get(earlier)?.length === 0) return { leftAt: earlier };
    const ends = clip.labels(earlier).filter((each) => {
      const goesOn = onTrack(clip, later, each.track) || onTrack(clip, frame, each.track);
      return each.class === label.class && isPoint(each) === isPoint(label) && !goesOn;
    });
    if (ends.length) return { frame: earlier, label: least(ends, (each) => distance(centre(each), centre(label))) };
    later = earlier;
  }
  return {};
}

/** Join `label` to the track of its origin, and label the frames between. */
export function interpolate(draft, frame, label) {
  const from = origin(draft.clip, frame, label);
  if (from.leftAt !== undefined) throw new Error(`Frame ${from.leftAt} is empty, so the object had left. Nothing was filled in.`);
  if (!from.label) throw new Error(`Interpolating needs an earlier ${label.class} to join, within ${LONGEST_RUN} frames.`);
  const track = from.label.track ?? newTrack(draft.clip);
  draft.swap(from.frame, from.label, { ...from.label, track });
  let each = frame;
  while (onTrack(draft, (each = draft.clip.after(each)), label.track)) {
    const next = onTrack(draft, each, label.track);
    draft.swap(each, next, { ...next, track });
  }
  const joined = draft.swap(frame, label, { ...label, track });
  fill(draft, from.frame, frame, track);
  return joined;
}

/** The interpolated frames of a track next to `frame`, and the key that ends them. */
function runFrom(draft, frame, track, direction) {
  const frames = [];
  for (let each = draft.clip.after(frame, direction); ; each = draft.clip.after(each, direction)) {
    const label = onTrack(draft, each, track);
    if (!label?.interpolated) return { frames, key: label ? each : undefined };
    frames.push(each);
  }
}

function fill(draft, one, other, track) {
  const [first, last] = [Math.min(one, other), Math.max(one, other)];
  const [from, to] = [first, last].map((frame) => onTrack(draft, frame, track));
  for (const frame of draft.clip.between(first, last).slice(1, -1)) {
    const share = (frame - first) / (last - first);
    const shape = geometry(from, (value, key) => value + share * (to[key] - value));
    draft.swap(frame, onTrack(draft, frame, track), { class: from.class, ...shape, track, interpolated: true });
  }
}

/** Take out one label and leave the rest of its track where it is, with keys at the new ends. */
function cut(draft, frame, label) {
  for (const each of [-1, 1].map((count) => draft.clip.after(frame, count))) {
    const neighbour = onTrack(draft, each, label.track);
    if (neighbour?.interpolated) draft.swap(each, neighbour, asKey(neighbour));
  }
  draft.swap(frame, label, null);
}

function newTrack(clip) {
  let highest = 0;
  for (const labels of clip.frames.values()) for (const { track = 0 } of labels) highest = Math.max(highest, track);
  return highest + 1;
}
