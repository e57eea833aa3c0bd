// Small helpers for building elements.

const FILLED_ICONS = {
  back: "M5 4h3v16H5zM20 4v16L9 12z",
  play: "M7 3v18l15-9z",
  pause: "M5 4h5v16H5zM14 4h5v16h-5z",
  step: "M16 4h3v16h-3zM4 4v16l11-8z",
};
const STROKED_ICONS = {
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 0 1 0 10h-4",
  reset: "M4 4v6h6M4.5 10A8 8 0 1 1 5 16",
  add: "M12 4v16M4 12h16",
  split: "M12 21v-8L5 5M12 13l7-8M4 10V4h6M20 10V4h-6",
  merge: "M5 21l7-8V3M19 21l-7-8M7 8l5-5 5 5",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  close: "M5 5l14 14M19 5L5 19",
};

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name) {
  const holder = document.createElement("template");
  const [kind, path] = name in FILLED_ICONS ? ["filled", FILLED_ICONS[name]] : ["stroked", STROKED_ICONS[name]];
  holder.innerHTML = `<svg class="gda-${kind}" viewBox="0 0 24 24" aria-hidden="true"><path d="${path}"/></svg>`;
  return holder.content.firstChild;
}

export function prefersStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

// Follows one press of a pointer to its end. Plotly covers the page during a gesture of its own,
// so only the window hears of it. `end` is told whether the pointer travelled or was cancelled.
export function followPointer(start, { move = () => {}, end }) {
  const listening = new AbortController();
  const slack = start.pointerType === "touch" ? 8 : 3;
  let dragged = false;
  const listen = (type, handle) => {
    addEventListener(type, (event) => event.pointerId === start.pointerId && handle(event), { signal: listening.signal });
  };
  listen("pointermove", (event) => {
    dragged ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > slack;
    if (dragged) move(event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    listen(type, (event) => {
      listening.abort();
      end(event, { dragged, cancelled: type === "pointercancel" });
    });
  }
}

// A slider with its label and its value on the line above.
export class LabelledSlider {
  constructor() {
    this.label = element("span");
    this.output = element("b");
    this.input = element("input", { type: "range", min: 0 });
    this.root = element("div", { className: "gda-slider" }, this.label, this.output, this.input);
  }

  describe(label, texts) {
    this.texts = texts;
    this.label.textContent = this.input.ariaLabel = label;
    this.input.max = texts.length - 1;
  }

  set(at) {
    this.input.value = at;
    this.output.textContent = this.input.ariaValueText = this.texts[at];
    this.input.style.setProperty("--gda-share", at / (this.texts.length - 1 || 1));
  }
}
