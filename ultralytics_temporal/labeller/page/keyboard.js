// Keys as the table of commands spells them.

const NAMES = { ArrowRight: "→", ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };

export function spell(event) {
  const key = NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  if (/^[^\w←-↓]$/.test(key) && !event.metaKey && event.ctrlKey === event.altKey) return key; // may take Shift or AltGr
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
}

/** Which class a number key stands for, by its place on the keyboard: 1 is the first and 0 the tenth. */
export function classIndex(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  return digit && !event.ctrlKey && !event.metaKey && !event.altKey ? (Number(digit[1]) + 9) % 10 : undefined;
}
