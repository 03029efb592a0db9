// The controls around the stage. Names are only ever set as text.

const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

export class Panel {
  #choices = [];

  constructor(editor, assistant, commands, perform) {
    Object.assign(this, { editor, assistant });
    const { clips, views, names, maxStep } = editor.project;
    const on = (id, type, task) =>
      byId(id).addEventListener(type, ({ target }) => {
        const { value, checked } = target;
        editor.playing = false;
        editor.run(() => task(value, checked));
        if (type !== "input") target.blur(); // or the next hotkey would go to the control
      });

    byId("clip").append(...clips.map(({ id }) => new Option("", id)));
    byId("step").max = maxStep;
    on("clip", "change", (id) => editor.open(id));
    on("step", "change", (value) => editor.show({ step: Math.min(Math.max(Math.round(value), 1), maxStep) }));
    on("frame", "change", (value) => value && editor.goTo(Number(value)));
    on("advance", "change", (_, checked) => (editor.advance = checked));
    on("threshold", "input", (value) => (assistant.threshold = Number(value)));
    on("train", "click", () => (assistant.busy ? assistant.stop() : assistant.train()));

    this.#choice("views", views, "view", (view) => editor.show({ view }));
    this.#choice("tools", ["box", "point"], "tool");
    this.#choice("classes", names, "className").forEach((button, index) => {
      button.style.borderLeftColor = editor.colourOf(names[index]);
      if (index < 10) button.append(element("kbd", `${(index + 1) % 10}`));
    });
    for (const button of document.querySelectorAll("[data-command]")) {
      const command = commands.find(({ name }) => name === button.dataset.command);
      button.title = command.text;
      if (button.closest("aside")) button.append(element("kbd", command.keys[0].replace("Shift+", "⇧")));
      button.addEventListener("click", () => perform(command));
    }
    addEventListener("click", ({ target }) => target.closest("button, [type=range]")?.blur());
    this.#fillHelp(commands);
  }

  draw() {
    const { editor } = this;
    const { clip, frame, saver } = editor;
    editor.project.clips.forEach((each, index) => {
      setText(byId("clip").options[index], `${each.name} (${editor.labelledCount(each)} labelled)`);
    });
    for (const [id, value] of Object.entries({ clip: clip.id, step: editor.step, frame })) {
      if (byId(id) !== document.activeElement) byId(id).value = value;
    }
    for (const { button, key, value } of this.#choices) button.ariaPressed = editor[key] === value;
    setText(byId("play"), editor.playing ? "Pause" : "Play");
    setText(byId("place"), `of ${clip.numbers[0]} to ${clip.numbers.at(-1)}`);
    setText(byId("range"), [editor.range.first, editor.range.last].join(" to ").replace(/^ to $/, ""));
    setText(byId("state"), this.#frameState());
    setText(byId("saved"), saver.problem ? "Not saved" : saver.waiting.length ? "Saving…" : "Saved");
    byId("saved").classList.toggle("unsaved", saver.waiting.length > 0);
    for (const [id, text] of Object.entries({ problem: saver.problem, message: editor.message, legend: this.#legend() })) {
      setText(byId(id), text);
      byId(id).hidden = !text;
    }
    this.#drawModel();
  }

  #frameState() {
    const { clip, frame } = this.editor;
    const count = clip.frames.get(frame)?.length;
    const labelled = count === undefined ? "not labelled" : count ? `${count} label${count > 1 ? "s" : ""}` : "empty";
    const proposed = this.assistant.hasSeen(frame) && !count ? `, ${this.assistant.at(frame).length} proposed` : "";
    return `Frame ${frame}: ${labelled}${proposed}`;
  }

  /** A fast object shows several times in these views, and only one of its marks belongs to this frame. */
  #legend() {
    const { view, step } = this.editor;
    if (view === "superframe") return `Red −${step}, green this frame, blue +${step}. Label the green mark, or for a dark object the magenta.`;
    return view === "difference" ? `This frame minus frame −${step}. Label the white mark, or for a dark object the black.` : "";
  }

  #drawModel() {
    const { status, busy, threshold } = this.assistant;
    const { training, proposer } = status;
    let [text, progress] = [proposer ? `${proposer.model} proposes.` : "None yet. Label some frames, then train.", 0];
    if (training?.running) [text, progress] = [trainingText(training.progress), training.progress];
    else if (proposer?.running) [text, progress] = [`Proposing: ${proposer.done} of ${proposer.total}`, proposer.done / proposer.total];
    else if (training?.error || proposer?.error) text = proposer?.error ?? training.error;
    else if (typeof training?.score === "number") text = `Trained: mAP50 ${training.score.toFixed(2)} on held-out labels. ${text}`;
    setText(byId("model"), text);
    Object.assign(byId("progress"), { hidden: !busy, value: progress });
    setText(byId("train"), busy ? "Stop" : "Train");
    setText(byId("threshold-shown"), threshold.toFixed(2));
  }

  /** A row of buttons that set one field of the editor. */
  #choice(id, values, key, choose = (value) => (this.editor[key] = value)) {
    return values.map((value) => {
      const button = byId(id).appendChild(element("button", value));
      button.addEventListener("click", () => this.editor.run(() => choose(value)));
      this.#choices.push({ button, key, value });
      return button;
    });
  }

  #fillHelp(commands) {
    for (const [group, members] of Map.groupBy(commands, (command) => command.group)) {
      const rows = members.map(({ keys, text }) => element("div", element("kbd", keys.slice(0, 2).join(" or ")), text));
      byId("help").append(element("section", element("h2", group), ...rows));
    }
    byId("help").addEventListener("click", () => byId("help").close());
  }
}

function trainingText(progress) {
  if (!progress) return "Training: preparing the frames";
  return progress < 1 ? `Training: ${Math.floor(100 * progress)}%. You can go on labelling.` : "Training: scoring the model";
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
