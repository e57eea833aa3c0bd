// Plays the frames of an animation in a FigureView, gliding from each one to the next.

const ICONS = {
  back: "M5 4h3v16H5zM20 4v16L9 12z",
  play: "M7 3v18l15-9z",
  pause: "M5 4h5v16H5zM14 4h5v16h-5z",
  step: "M16 4h3v16h-3zM4 4v16l11-8z",
};
const SETTLE_MS = 350; // The server hears of a frame only once the viewer rests on it.

// Moves the numbers of `to` back towards those of `from`, wherever two traces correspond.
function blend(from, to, share) {
  const between = (a, b) => (Number.isFinite(a) ? a + (b - a) * share : b);
  const mix = (start, end, name) => {
    const [a, b] = [start?.[name], end?.[name]];
    if (typeof a === "number" && typeof b === "number") end[name] = between(a, b);
    else if (ArrayBuffer.isView(a) && ArrayBuffer.isView(b) && a.length === b.length) {
      b.forEach((value, at) => (b[at] = between(a[at], value)));
    }
  };
  if (from.traces.length !== to.traces.length) return;
  to.traces.forEach((end, at) => {
    const start = from.traces[at];
    if (`${start.customdata}` !== `${end.customdata}`) return; // These are other points.
    for (const name of ["x", "y", "opacity"]) mix(start, end, name);
    for (const name of ["size", "opacity"]) mix(start.marker, end.marker, name);
    if (start.z?.length === end.z?.length) end.z?.forEach((_, row) => mix(start.z, end.z, row));
  });
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Player {
  constructor(view) {
    Object.assign(this, { view, frames: [], at: 0, playing: false, glide: null, onRest() {} });
    const control = (name, onclick) => element("button", { className: `gda-${name}`, onclick });
    this.buttons = {
      back: control("back", () => this.jump(this.at - 1)),
      play: control("play", () => (this.playing ? this.pause() : this.play())),
      step: control("step", () => this.jump(this.at + 1)),
    };
    this.slider = element("input", { type: "range", min: 0, ariaLabel: "Frame" });
    this.slider.oninput = () => this.jump(Number(this.slider.value), false);
    this.bar = element("div", { className: "gda-player" });
    view.root.prepend(this.bar);
  }

  get last() {
    return this.frames.length - 1;
  }

  // Without `start`, the viewer stays where they were: at the same frame, or at the end.
  load({ frames, diagram, glides }, start) {
    const stay = this.at === this.last ? Infinity : this.at;
    Object.assign(this, { frames, diagram, glides });
    this.steps = element("div", { className: "gda-steps" });
    this.status = element("output");
    if (diagram) {
      const box = (frame, at) => element("button", { onclick: () => this.jump(at) }, ...words(frame));
      this.steps.append(...frames.map(box));
    }
    this.slider.max = this.last;
    const rest = diagram ? [this.steps] : [this.slider, this.status];
    if (this.bar.children.length) [...this.bar.children].slice(3).forEach((old) => old.remove());
    else this.bar.append(...Object.values(this.buttons));
    this.bar.append(...rest);
    this.playing = false;
    this.go(start ?? stay, false);
  }

  play() {
    this.playing = true;
    if (this.at === this.last) this.go(0, false);
    else this.go(this.at + 1, true);
  }

  pause() {
    this.playing = false;
    this.schedule();
  }

  jump(to, gliding = true) {
    this.playing = false;
    this.go(to, gliding && Math.abs(to - this.at) === 1);
  }

  go(to, gliding) {
    const from = this.frames[this.at];
    this.at = Math.max(0, Math.min(to, this.last));
    if (this.at === this.last) this.playing = false;
    const frame = this.frames[this.at];
    const still = !this.glides || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const length = 1000 * Math.min(frame.seconds, 1.1);
    this.glide = gliding && !still ? { from: from.json, since: performance.now(), length } : null;
    this.view.show(frame.json);
    this.schedule();
  }

  schedule() {
    clearTimeout(this.timer);
    const next = () => this.view.root.isConnected && this.go(this.at + 1, true);
    const wait = this.playing ? 1000 * this.frames[this.at].seconds : SETTLE_MS;
    this.timer = setTimeout(this.playing ? next : () => this.onRest(this.at), wait);
    this.label();
  }

  // Called by the view before each paint.
  adjust(spec) {
    if (!this.glide) return;
    const { from, since, length } = this.glide;
    const share = (performance.now() - since) / length;
    if (share >= 1) return void (this.glide = null);
    const eased = length > 500 ? share * share * (3 - 2 * share) : share;
    blend(parse(from, this.view.theme), spec, eased);
    requestAnimationFrame(() => this.view.redraw());
  }

  label() {
    const { back, play, step } = this.buttons;
    const looks = [
      [back, "back", "Step back"],
      [play, ...(this.playing ? ["pause", "Pause"] : ["play", "Play"])],
      [step, "step", "Step"],
    ];
    for (const [button, icon, name] of looks.filter(([button, , name]) => button.title !== name)) {
      button.innerHTML = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[icon]}"/></svg>`;
      button.title = button.ariaLabel = name;
    }
    back.disabled = this.at === 0;
    step.disabled = this.at === this.last;
    this.slider.value = this.at;
    this.status.replaceChildren(...words(this.frames[this.at]));
    [...this.steps.children].forEach((box, at) => (box.ariaCurrent = at === this.at ? "step" : null));
    Object.assign(this.view.root.dataset, { frame: this.at, frames: this.frames.length });
  }
}

function words({ title, detail }) {
  return [element("b", {}, title), " ", element("small", {}, detail)];
}
