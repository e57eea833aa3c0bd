// The control that moves through the frames: a player, a diagram of steps, or a labelled slider.

import { element, icon, LabelledSlider } from "./dom.js";

const DWELL_MS = 350;

function words({ title, detail }) {
  return [element("b", {}, title), " ", element("small", {}, detail)];
}

export class Player {
  // `onMove` is given each new position. `onRest` follows when it stays.
  constructor(control, onMove, onRest) {
    Object.assign(this, { control, onMove, onRest, at: 0, playing: false, moving: false });
    const { count, slider, ticks, plays, steps } = control;
    const button = (name, onclick) => element("button", { type: "button", className: `gda-round gda-${name}`, onclick });
    this.buttons = {
      back: button("back", () => this.jump(this.at - 1)),
      play: button("play", () => (this.playing ? this.pause() : this.play())),
      step: button("step", () => this.jump(this.at + 1)),
    };
    this.slider = new LabelledSlider();
    this.slider.describe(slider || "Frame", slider ? ticks : Array.from({ length: count }, (_, at) => `${at + 1}`));
    const { input } = this.slider;
    input.oninput = () => this.jump(Number(input.value), true);
    input.onchange = () => this.dwell();
    this.status = element("output");
    this.boxes = steps.map((step, at) => element("button", { type: "button", onclick: () => this.jump(at) }, ...words(step)));
    const rest = steps.length ? [element("div", { className: "gda-steps" }, ...this.boxes)] : [input, this.status];
    const parts = slider ? [plays ? this.buttons.play : "", this.slider.root] : [...Object.values(this.buttons), ...rest];
    this.root = element("div", { className: slider ? "gda-dial" : "gda-player" }, ...parts);
  }

  get last() {
    return this.control.count - 1;
  }

  play() {
    this.playing = true;
    this.go(this.at === this.last ? 0 : this.at + 1);
  }

  pause() {
    this.playing = false;
    this.set(this.at);
    this.dwell();
  }

  // A slider that is `held` rests when it is let go.
  jump(to, held = false) {
    this.playing = false;
    this.go(to);
    if (!held) this.dwell();
  }

  go(to) {
    clearTimeout(this.timer);
    this.moving = true;
    this.set(Math.max(0, Math.min(to, this.last)));
    this.onMove(this.at);
  }

  // A message to the server holds up the browser too, so it waits for the end of the glide.
  dwell() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.rest(), DWELL_MS);
  }

  rest() {
    if (!this.moving || this.playing) return;
    this.moving = false;
    this.onRest(this.at);
  }

  // Called once the frame at the present position is on screen.
  shows(frame) {
    this.status.replaceChildren(...words(frame));
    if (!this.playing) return;
    clearTimeout(this.timer);
    if (this.at === this.last) return this.pause();
    this.timer = setTimeout(() => this.root.isConnected && this.go(this.at + 1), 1000 * frame.seconds);
  }

  set(at) {
    this.at = at;
    const { back, play, step } = this.buttons;
    const looks = [
      [back, "back", "Step back"],
      [play, ...(this.playing ? ["pause", "Pause"] : ["play", "Play"])],
      [step, "step", "Step"],
    ];
    for (const [button, name, title] of looks.filter(([button, , title]) => button.title !== title)) {
      button.replaceChildren(icon(name));
      button.title = button.ariaLabel = title;
    }
    back.disabled = at === 0;
    step.disabled = at === this.last;
    this.slider.set(at);
    this.boxes.forEach((box, own) => (box.ariaCurrent = own === at ? "step" : null));
  }
}
