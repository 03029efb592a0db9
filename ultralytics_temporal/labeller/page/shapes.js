// A label is a box {class, x, y, w, h} with its top left corner in pixels, or a point {class, x, y}.

export const isPoint = (label) => label.w === undefined;

export const centre = ({ x, y, w = 0, h = 0 }) => ({ x: x + w / 2, y: y + h / 2 });

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** The box that is trained on. */
export function boxOf(label, pointSide) {
  return isPoint(label) ? { x: label.x - pointSide / 2, y: label.y - pointSide / 2, w: pointSide, h: pointSide } : label;
}

export function spanning(a, b) {
  return { x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), w: Math.abs(a.x - b.x), h: Math.abs(a.y - b.y) };
}

/** A label's place and size alone, each value through `change`, to a hundredth of a pixel. */
export function geometry(label, change = (value) => value) {
  const keys = isPoint(label) ? ["x", "y"] : ["x", "y", "w", "h"];
  return Object.fromEntries(keys.map((key) => [key, Math.round(100 * change(label[key], key)) / 100]));
}

/** The intersection of two boxes over their union. */
export function overlap(a, b) {
  const width = Math.max(Math.min(a.x + a.w, b.x + b.w) - Math.max(a.x, b.x), 0);
  const height = Math.max(Math.min(a.y + a.h, b.y + b.h) - Math.max(a.y, b.y), 0);
  return (width * height) / (a.w * a.h + b.w * b.h - width * height);
}

export function least(items, measure) {
  return items.reduce((best, item) => (best === undefined || measure(item) < measure(best) ? item : best), undefined);
}
