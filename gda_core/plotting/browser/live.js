// The live view: a figure, the control that moves through its frames, and a side column.
//
// Python computes the frames (live_view.py). In the app, a host carries gestures to the server and
// frames back. In an exported file there is no host, and all of the frames are embedded.

import { Blocks } from "./blocks.js";
import { Connection } from "./connection.js";
import { element, followPointer } from "./dom.js";
import { FigureView } from "./figure.js";
import { GLIDE_MS, Glider } from "./glide.js";
import { Outlines } from "./outlines.js";
import { Player } from "./player.js";

const FAMILIES_KEPT = 6;
const REPEAT_MS = 450;
const families = new Map(); // Frames by position, kept while the viewer moves between pages.

function framesOf(family) {
  const frames = families.get(family) ?? new Map();
  families.delete(family);
  families.set(family, frames);
  if (families.size > FAMILIES_KEPT) families.delete(families.keys().next().value);
  return frames;
}

export class LiveView {
  // `host` has `send(message)`, and `magnification()` for larger marks.
  constructor(root, Plotly, host = null) {
    Object.assign(this, { root, Plotly, host, theme: "light", views: new Set(), at: 0, frames: new Map() });
    this.connection = new Connection(host, this);
    this.view = this.adopt(new FigureView(element("div", { tabIndex: -1, role: "figure" }), Plotly));
    this.glider = new Glider(this.view, (traces) => this.outlines.draw(traces));
    this.outlines = new Outlines(this.view, this.glider, (...gesture) => this.report(...gesture), () => this.display());
    this.blocks = new Blocks(this, element("div", { className: "gda-blocks" }));
    this.side = element("aside", { className: "gda-side" }, this.blocks.root);
    this.notice = element("p", { className: "gda-notice", role: "status" });
    this.view.canvas.append(this.notice);
    root.classList.add("gda-live");
    root.replaceChildren(this.view.root, this.side);
    root.addEventListener("keydown", (event) => this.shortcut(event));
    root.addEventListener("pointerdown", (event) => this.pointerDown(event), { capture: true });
  }

  adopt(view) {
    this.views.add(view);
    return Object.assign(view, { theme: this.theme, magnification: () => this.host?.magnification() ?? 1 });
  }

  release(view) {
    this.views.delete(view);
    view.close();
  }

  close() {
    for (const view of this.views) view.close();
  }

  setTheme(theme) {
    this.theme = this.root.dataset.theme = theme;
    for (const view of this.views) {
      view.theme = theme;
      view.redraw();
    }
    for (const [role, colour] of Object.entries(this.themes?.[theme] ?? {})) this.root.style.setProperty(`--gda-${role}`, colour);
    if (this.shown) this.glider.show(this.shown.figure, { partial: this.shown.partial, length: 0 });
  }

  // Takes what live_view.py wrote. With `jump`, the marks have other coordinates and do not glide.
  update(data, jump = false) {
    const { control, family, frames, ahead = [], frame, version, at, answer, options = {} } = data;
    if (!this.themes) {
      this.themes = data.themes;
      this.setTheme(this.theme);
    }
    Object.assign(this, { ahead, options, hasFragment: Boolean(options.fragment) });
    this.outlines.editable = this.view.crowded = Boolean(options.editable);
    this.view.selectable = Boolean(options.selectable);
    this.view.clickable = Boolean(options.selectable || options.clicking);
    this.frames = control ? framesOf(family) : new Map();
    for (const [position, one] of Object.entries(frames)) this.frames.set(Number(position), one);
    if (frame) this.served = { frame, at, version };
    if (answer) this.connection.hear(answer);
    // After a lost message, only a run of the whole page brings the frame again.
    if (!this.served || (this.served.frame.partial && !this.glider.whole)) return this.connection.send({ rerun: true });
    if (frame) this.notice.textContent = data.notice ?? "";
    this.setControl(control);
    if (jump || !(this.player?.moving || this.connection.waitsFor("slide"))) this.at = this.served.at;
    this.player?.set(this.at);
    this.root.dataset.missing = this.missing.length;
    if (jump || !this.connection.behind) this.display(jump ? 0 : GLIDE_MS);
    if (this.repeating) this.repeat();
  }

  // Shows an animation that holds all of its frames, and any cards for its points.
  embed(data) {
    this.cards = data.cards;
    this.view.onPick = () => this.showSide();
    this.update({ ...data, frame: data.frames[data.at], family: Symbol(), options: { selectable: Boolean(data.cards) } }, true);
  }

  setControl(control) {
    if (JSON.stringify(control) === JSON.stringify(this.player?.control ?? null)) return;
    this.player?.root.remove();
    this.player = control && new Player(control, (at) => this.move(at), (at) => this.rest(at));
    if (control) (control.slider ? this.side : this.view.root).prepend(this.player.root);
  }

  // The positions whose frames the server would make ahead, the nearest first.
  get missing() {
    const lacking = this.ahead.filter((at) => !this.frames.has(at));
    return lacking.sort((a, b) => Math.abs(a - this.at) - Math.abs(b - this.at));
  }

  // Whether the server must be left free for the viewer's next gesture.
  get busy() {
    return Boolean(this.pressed || this.outlines.edit || this.repeating || !this.glider.painted);
  }

  get wanted() {
    return this.at === this.served.at ? this.served.frame : this.frames.get(this.at);
  }

  move(at) {
    const isNext = Math.abs(at - this.at) === 1;
    this.at = at;
    this.stop();
    if (!this.wanted) return this.connection.report(["slide", at], { continuous: true });
    const { slider, glides } = this.player.control;
    const paced = 1000 * Math.min(this.wanted.seconds, 1.1);
    if (slider) this.display(this.player.playing ? paced : GLIDE_MS);
    else this.display(glides && isNext ? paced : 0, true);
  }

  rest(at) {
    if (this.host && (at !== this.served.at || this.connection.waitsFor("slide"))) {
      this.connection.report(["slide", at], { continuous: true, rerun: !this.player.control.slider });
    }
  }

  // Shows the frame at the present position or, until that arrives, the server's latest.
  display(length = GLIDE_MS, everything = false) {
    if (this.outlines.edit || !this.served) return;
    const frame = this.wanted ?? this.served.frame;
    const isHeld = this.glider.goal && !this.glider.goal.json;
    if (isHeld && this.connection.behind) return;
    if (frame === this.shown && !isHeld) return;
    if (frame.figure !== this.shown?.figure || isHeld) this.glider.show(frame.figure, { partial: frame.partial, length, everything });
    this.shown = frame;
    if (!this.connection.waitsFor("select")) this.outlines.selected = frame.selected;
    this.glider.refresh();
    this.showSide();
    if (frame === this.wanted) this.player?.shows(frame);
    const { dataset } = this.view.root;
    dataset.shown = Number(dataset.shown ?? 0) + 1;
    if (this.player && frame === this.wanted) Object.assign(dataset, { frame: this.at, frames: this.player.control.count });
  }

  showSide() {
    const { clicked } = this.view.picked;
    const card = this.cards?.[`${this.at} ${clicked}`] ?? this.cards?.[clicked];
    const blocks = card ? [card, ...this.shown.side] : this.shown.side;
    this.blocks.show({ blocks });
    this.side.hidden = !blocks.length && !this.player?.control.slider;
  }

  report(...gesture) {
    this.player?.rest();
    this.stop();
    this.connection.report(gesture, { rerun: gesture[0] === "click" });
  }

  // Reports a slider of the side column, as it moves.
  follow(name, value) {
    this.stop();
    this.connection.report([name, value], { continuous: true });
  }

  press({ name, picks, help }) {
    const wasOn = this.repeating === name || this.picking === name;
    this.stop();
    if (wasOn) return;
    if (picks) {
      this.picking = name;
      this.notice.textContent = help;
      this.outlines.pick(picks, (...values) => this.report(name, ...values));
      this.showSide();
    } else {
      this.report(name);
      this.repeating = name; // Until the answer shows whether the button repeats.
    }
  }

  get buttons() {
    return [...this.side.querySelectorAll("button")];
  }

  // Sends the pressed button's next gesture. It ends when there is none, or the button has gone.
  repeat() {
    if (this.connection.behind) return;
    const gesture = this.buttons.find(({ name }) => name === this.repeating)?.repeats;
    clearTimeout(this.timer);
    if (gesture) this.timer = setTimeout(() => this.root.isConnected && this.connection.report([gesture]), REPEAT_MS);
    else this.repeating = null;
  }

  // Ends the repeating or the picking of a button.
  stop() {
    if (!this.repeating && !this.picking) return;
    clearTimeout(this.timer);
    this.repeating = this.picking = null;
    this.notice.textContent = "";
    this.outlines.pick();
    this.showSide();
  }

  shortcut(event) {
    const key = event.key === "Backspace" ? "Delete" : event.key;
    if (key === "Escape" && this.picking) return this.stop();
    const keys = `${event.ctrlKey || event.metaKey ? "Control+" : ""}${key}`;
    const button = this.buttons.find((one) => one.ariaKeyShortcuts === keys);
    if (!button || event.altKey) return;
    event.preventDefault();
    button.click();
  }

  // With the option `placing`, a click anywhere in the first panel is reported.
  pointerDown(start) {
    const { x, y, within } = this.view.place(start);
    const places = this.options?.placing && within && !start.button;
    this.pressed = true;
    followPointer(start, {
      end: (_, { dragged, cancelled }) => {
        this.pressed = false;
        if (places && !dragged && !cancelled) this.report("place", x, y);
      },
    });
  }
}
