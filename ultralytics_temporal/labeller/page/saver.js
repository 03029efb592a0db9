// Sends edits to the server one at a time, in order. An edit counts as saved once the server has it on disk.

import { request, sleep } from "./api.js";

const RETRY_MS = 500;
const PATIENCE_MS = 2000;

export class Saver {
  waiting = [];
  problem = "";
  refused = false; // the labels here no longer match those on disk, so no further edit is safe

  constructor(onChange) {
    this.onChange = onChange;
    addEventListener("beforeunload", (event) => this.waiting.length && !this.refused && event.preventDefault());
  }

  save(clipId, edit) {
    if (this.waiting.push({ clipId, edit }) === 1) this.#drain();
    this.onChange();
  }

  async #drain() {
    while (this.waiting.length && !this.refused) {
      const { clipId, edit } = this.waiting[0];
      const slow = setTimeout(() => this.#report("Not saved yet: the labeller is slow to answer."), PATIENCE_MS);
      try {
        await request("POST", `clips/${clipId}/edits`, edit).finally(() => clearTimeout(slow));
        this.waiting.shift();
        this.#report("");
      } catch (error) {
        this.refused = error.status === 409;
        const advice = this.refused ? "Reload to see that change." : "Keep this page open: it tries again.";
        this.#report(`Not saved. ${error.message} ${advice}`);
        await sleep(RETRY_MS);
      }
    }
  }

  #report(problem) {
    this.problem = problem;
    this.onChange();
  }
}
