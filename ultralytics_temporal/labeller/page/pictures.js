// Frames as bitmaps. The one that is likely to be wanted next is fetched while the user looks at this one.

import { request } from "./api.js";

const KEPT = 4;

export class Pictures {
  #recent = new Map();

  load(clip, frame, view, step) {
    const path = `clips/${clip.id}/frames/${frame}?view=${view}&step=${step}`;
    const picture = this.#recent.get(path) ?? this.#fetch(path);
    this.#recent.delete(path);
    this.#recent.set(path, picture);
    if (this.#recent.size > KEPT) {
      const [oldest, dropped] = this.#recent.entries().next().value;
      this.#recent.delete(oldest);
      dropped.then((bitmap) => bitmap !== this.shown && bitmap.close()).catch(() => {});
    }
    return picture;
  }

  async #fetch(path) {
    try {
      return await createImageBitmap(await (await request("GET", path)).blob());
    } catch (error) {
      this.#recent.delete(path);
      throw error;
    }
  }
}
