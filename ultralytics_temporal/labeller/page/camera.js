// Zoom and pan: where the frame's pixels lie on the canvas.

const MOST_ZOOM = 40;

export class Camera {
  scale = 1;
  x = 0;
  y = 0;
  fitted = true;

  constructor(canvas, editor) {
    Object.assign(this, { canvas, editor });
  }

  get #fittingScale() {
    const { width, height } = this.editor.clip;
    return Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  fit() {
    const { width, height } = this.editor.clip;
    this.scale = this.#fittingScale;
    this.x = (this.canvas.clientWidth - width * this.scale) / 2;
    this.y = (this.canvas.clientHeight - height * this.scale) / 2;
    this.fitted = true;
  }

  /** Zoom about a place on the canvas: by default the mouse, or else the middle. */
  zoom(factor, about = this.editor.pointer && this.toCanvas(this.editor.pointer)) {
    const { x, y } = about ?? { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 };
    const scale = Math.min(this.scale * factor, MOST_ZOOM);
    if (scale <= this.#fittingScale) return this.fit();
    this.pan((x - this.x) * (1 - scale / this.scale), (y - this.y) * (1 - scale / this.scale));
    this.scale = scale;
  }

  pan(dx, dy) {
    Object.assign(this, { x: this.x + dx, y: this.y + dy, fitted: false });
  }

  toCanvas({ x, y, w = 0, h = 0 }) {
    return { x: this.x + x * this.scale, y: this.y + y * this.scale, w: w * this.scale, h: h * this.scale };
  }

  toFrame({ x, y }) {
    return { x: (x - this.x) / this.scale, y: (y - this.y) / this.scale };
  }
}
