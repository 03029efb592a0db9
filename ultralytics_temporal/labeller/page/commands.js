// Every command, with its keys. The keyboard, the buttons and the help overlay all read this table.

import * as edits from "./edits.js";
import { geometry } from "./shapes.js";

const JUMP = 10;

export function commandsFor(editor, assistant, stage) {
  const { project } = editor;
  const byId = (id) => document.getElementById(id);
  const labels = () => editor.clip.labels(editor.frame);
  const cycled = (items, item, count = 1) => items.at((items.indexOf(item) + count) % items.length);

  /** The selected label, or the frame's only one of the present class. */
  function chosen() {
    if (labels().includes(editor.selected)) return editor.selected;
    const candidates = labels().length > 1 ? labels().filter((each) => each.class === editor.className) : labels();
    return candidates.length === 1 ? candidates[0] : undefined;
  }

  function onChosen(edit, ...rest) {
    const label = chosen() ?? fail(labels().length ? "Click the label first." : "Draw a label on this frame first.");
    editor.selected = editor.edit((draft) => edit(draft, editor.frame, label, ...rest));
  }

  const span = () => editor.span ?? fail("Mark a range first, with [ and ].");

  function nearest(isWanted, direction, what) {
    const { numbers } = editor.clip;
    const here = editor.clip.position(editor.frame);
    const frame = direction > 0 ? numbers.slice(here + 1).find(isWanted) : numbers.slice(0, here).findLast(isWanted);
    return editor.goTo(frame ?? fail(`No ${what} ${direction > 0 ? "after" : "before"} this one.`));
  }

  function openClip(count) {
    return editor.open(cycled(project.clips.map(({ id }) => id), editor.clip.id, count));
  }

  function remove() {
    if (!assistant.at(editor.frame).includes(editor.selected)) {
      if (editor.clip.frames.get(editor.frame)?.length !== 0) return onChosen(edits.remove);
      return editor.edit((draft) => draft.frames.set(editor.frame, null));
    }
    assistant.dismiss(editor.frame, editor.selected);
    editor.selected = null;
  }

  async function copy() {
    const next = editor.clip.after(editor.frame) ?? fail("This is the last frame.");
    const copied = labels().includes(editor.selected) ? [editor.selected] : labels();
    if (!copied.length) fail("There is no label here to copy.");
    await editor.goTo(next);
    const copies = editor.edit((draft) => copied.map((label) => edits.copyTo(draft, next, label)));
    editor.selected = copies.length === 1 ? copies[0] : null;
  }

  function action() {
    const drawn = chosen()?.class === editor.className && chosen();
    const point = editor.tool === "point" && editor.pointer && { class: editor.className, ...geometry(editor.pointer) };
    const label = drawn || point || fail(`Draw the ${editor.className} on its key frame first.`);
    editor.selected = editor.edit((draft) => edits.markAction(draft, editor.frame, label));
  }

  function emptyRange() {
    const frames = editor.clip.between(...span()).filter((frame) => !editor.clip.frames.has(frame));
    editor.edit((draft) => frames.forEach((frame) => edits.markEmpty(draft, frame)));
    editor.say(`Marked ${frames.length} unlabelled frames as empty.`);
  }

  function addSegment() {
    const [first, last] = span();
    const segments = [...editor.clip.segments, { name: byId("segment-name").value, first, last }];
    editor.edit((draft) => (draft.segments = segments.sort((a, b) => a.first - b.first)));
    editor.range = {};
  }

  const segmentHere = () =>
    editor.clip.segments.findLast(({ first, last }) => first <= editor.frame && editor.frame <= last) ??
    fail("This frame is in no segment.");

  function removeSegment() {
    const segment = segmentHere();
    editor.edit((draft) => (draft.segments = editor.clip.segments.filter((each) => each !== segment)));
  }

  function acceptOn(frames) {
    if (!frames.length) fail("There is no proposal here to accept.");
    editor.edit((draft) => {
      for (const frame of frames) for (const { label } of assistant.at(frame)) draft.swap(frame, null, label);
    });
    editor.selected = null;
  }

  async function accept() {
    acceptOn(assistant.at(editor.frame).length ? [editor.frame] : []);
    if (editor.advance) await editor.move(1);
  }

  function acceptRange() {
    const frames = editor.clip.between(...span()).filter(assistant.isWaiting);
    acceptOn(frames);
    editor.say(`Accepted the proposals on ${frames.length} frames.`);
  }

  async function revert(which) {
    editor.selected = null;
    await editor.goTo(editor.clip[which]() ?? fail(`Nothing to ${which}.`));
  }

  const setStep = (count) => editor.show({ step: Math.min(Math.max(editor.step + count, 1), project.maxStep) });
  const isLabelled = (frame) => editor.clip.frames.has(frame);
  const wholeClip = () => [editor.clip.numbers[0], editor.clip.numbers.at(-1)];
  const unsure = () => assistant.leastSure() ?? fail("Ask for proposals on unlabelled frames first, with Shift+P.");

  // name: [keys, what it does, how]. One with no function is handled elsewhere, and is here for the help.
  const groups = {
    Move: {
      next: [["→", "D"], "Next frame", () => editor.move(1)],
      previous: [["←", "A"], "Previous frame", () => editor.move(-1)],
      jumpOn: [["Shift+→", "Shift+D"], `${JUMP} frames on`, () => editor.move(JUMP)],
      jumpBack: [["Shift+←", "Shift+A"], `${JUMP} frames back`, () => editor.move(-JUMP)],
      nextLabelled: [["↓"], "Next labelled frame", () => nearest(isLabelled, 1, "labelled frame")],
      previousLabelled: [["↑"], "Previous labelled frame", () => nearest(isLabelled, -1, "labelled frame")],
      first: [["Home"], "First frame", () => editor.move(-Infinity)],
      last: [["End"], "Last frame", () => editor.move(Infinity)],
      goTo: [["G"], "Go to a frame number", () => (byId("frame").focus(), byId("frame").select())],
      play: [["Space"], "Play or pause", (wasPlaying) => void (wasPlaying || editor.play())],
      nextClip: [["N"], "Next clip", () => openClip(1)],
      previousClip: [["Shift+N"], "Previous clip", () => openClip(-1)],
    },
    View: {
      view: [["V"], "Colour, superframe or difference", () => editor.show({ view: cycled(project.views, editor.view) })],
      longerStep: [["."], "Longer step", () => setStep(1)],
      shorterStep: [[","], "Shorter step", () => setStep(-1)],
      zoomIn: [["+", "=", "Wheel"], "Zoom in; the wheel zooms the timeline too", () => stage.camera.zoom(1.5)],
      zoomOut: [["-"], "Zoom out", () => stage.camera.zoom(1 / 1.5)],
      pan: [["Right drag"], "Pan"],
      fit: [["F"], "Fit the frame", () => stage.camera.fit()],
      help: [["?"], "This help", () => (byId("help").open ? byId("help").close() : byId("help").showModal())],
    },
    Range: {
      rangeStart: [["["], "Start the range here", () => (editor.range.first = editor.frame)],
      rangeEnd: [["]"], "End the range here", () => (editor.range.last = editor.frame)],
      segment: [["S"], "Save the range as a segment", addSegment],
      segmentRange: [["R"], "Make this segment the range", () => (editor.range = { ...segmentHere() })],
      removeSegment: [["Shift+S"], "Delete this segment", removeSegment],
      emptyRange: [["Shift+E"], "Mark the range's unlabelled frames as empty", emptyRange],
      clear: [["Escape"], "Drop the selection and the range", () => Object.assign(editor, { selected: null, range: {} })],
    },
    Label: {
      draw: [["Drag, click"], "Draw a box or place a point; move or resize one"],
      drawWithin: [["Shift+drag, click"], "Draw within another label"],
      tool: [["B"], "Boxes or points", () => (editor.tool = cycled(["box", "point"], editor.tool))],
      pickClass: [["1 … 9, 0"], "The class of new labels", (_, name) => (editor.className = name)],
      setClass: [["Shift+1 … 0"], "Change the label's class", (_, name) => onChosen(edits.setClass, name)],
      copy: [["C"], "Copy to the next frame", copy],
      interpolate: [["I"], "Interpolate from the object's last label to this one", () => onChosen(edits.interpolate)],
      leave: [["O"], "The object is gone from here to its next key frame", () => onChosen(edits.leave)],
      action: [["K"], "Key frame of an action: label either side too", action],
      empty: [["E"], "This frame has nothing in it", () => editor.edit((draft) => edits.markEmpty(draft, editor.frame))],
      remove: [["X", "Delete", "Backspace"], "Delete the label, proposal or empty mark", remove],
      undo: [["Ctrl+Z"], "Undo", () => revert("undo")],
      redo: [["Ctrl+Y", "Ctrl+Shift+Z"], "Redo", () => revert("redo")],
    },
    Model: {
      propose: [["P"], "Propose labels for this frame", () => assistant.propose(editor.frame, editor.frame)],
      proposeRange: [["Shift+P"], "… for the range, or else the clip", () => assistant.propose(...(editor.span ?? wholeClip()))],
      accept: [["Enter"], "Accept this frame's proposals", accept],
      acceptRange: [["Shift+Enter"], "… those on the range's unlabelled frames", acceptRange],
      nextProposal: [["Shift+↓"], "Next frame with proposals", () => nearest(assistant.isWaiting, 1, "proposal")],
      leastSure: [["U"], "The frame where the model is least sure", () => editor.goTo(unsure())],
    },
  };
  return Object.entries(groups).flatMap(([group, commands]) =>
    Object.entries(commands).map(([name, [keys, text, run]]) => ({ group, name, keys, text, run })),
  );
}

function fail(message) {
  throw new Error(message);
}
