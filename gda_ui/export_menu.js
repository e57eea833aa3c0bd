// Saves a file that the server has made, once, and tells the server that it may forget it.

const saved = (window.gdaSavedFiles ??= new Set());

export default function ({ data: { token, name, type, content }, setTriggerValue }) {
  if (saved.has(token)) return;
  saved.add(token);
  const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  setTriggerValue("saved", true);
}
