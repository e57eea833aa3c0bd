// The side column: the blocks of blocks.py, updated in place so that a held slider stays in the hand.

import { element, icon, LabelledSlider } from "./dom.js";
import { FigureView } from "./figure.js";
import { Glider } from "./glide.js";

// Each kind of block has a `root`, and is told what to `show`. `live` is the LiveView.
class TextBlock {
  root = element("p");

  show({ text, kind, colour }) {
    Object.assign(this.root, { textContent: text, className: `gda-${kind}` });
    this.root.style.color = colour;
  }
}

class TableBlock {
  root = element("table", { className: "gda-scores" });

  show({ header, rows, colours }) {
    const row = (tag, cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
    this.root.replaceChildren(element("thead", {}, row("th", header)), element("tbody", {}, ...rows.map((cells) => row("td", cells))));
    colours.forEach((colour, at) => {
      if (colour) this.root.rows[at + 1].cells[0].prepend(element("i", { style: `background: ${colour}` }));
    });
  }
}

class InsetBlock {
  constructor(live) {
    [this.title, this.detail, this.holder] = [element("span"), element("b"), element("div")];
    this.root = element("div", { className: "gda-inset" }, this.title, this.detail, this.holder);
    this.view = live.adopt(new FigureView(this.holder, live.Plotly));
    this.view.keepsGrid = true;
    Object.assign(this, { live, glider: new Glider(this.view) });
  }

  show({ figure, title, detail, height }) {
    this.title.textContent = title;
    this.detail.textContent = detail;
    this.holder.style.height = `calc(${height} * var(--gda-unit, 1px))`;
    this.holder.classList.toggle("gda-stale", !figure);
    if (figure && figure !== this.glider.whole?.json) this.glider.show(figure);
  }

  close() {
    this.live.release(this.view);
  }
}

class SliderBlock extends LabelledSlider {
  constructor(live) {
    super();
    this.live = live;
    this.input.oninput = () => {
      this.set(Number(this.input.value));
      live.follow(this.block.name, this.block.values[this.input.value]);
    };
  }

  show(block) {
    if (this.live.connection.waitsFor(block.name) || this.input.matches(":active")) return;
    this.block = block;
    this.root.title = block.help;
    this.describe(block.label, block.texts);
    this.set(block.at);
  }
}

class ButtonsBlock {
  constructor(live) {
    this.label = element("b");
    this.root = element("div", { className: "gda-buttons" }, this.label);
    Object.assign(this, { live, buttons: new Map() });
  }

  show({ buttons, label, colour }) {
    Object.assign(this.label, { textContent: label, hidden: !label });
    this.label.style.color = colour;
    if (buttons.map(({ name }) => name).join() !== [...this.buttons.keys()].join()) {
      this.buttons = new Map(buttons.map(({ name }) => [name, element("button", { type: "button" })]));
      this.root.replaceChildren(this.label, ...this.buttons.values());
    }
    for (const button of buttons) this.showButton(this.buttons.get(button.name), button);
  }

  showButton(shown, button) {
    const { name, help, key, enabled, look, picks, repeats } = button;
    const running = this.live.repeating === name && repeats;
    const [label, picture] = running ? ["Pause", "pause"] : [button.label, button.icon];
    if (shown.ariaLabel !== label) shown.replaceChildren(picture && icon(picture), look === "icon" ? "" : label);
    const title = [help || (look === "icon" && label), key && `(${key.replace(/\b\w$/, (letter) => letter.toUpperCase())})`];
    Object.assign(shown, { name, repeats, ariaLabel: label, className: `gda-${look}`, title: title.filter(Boolean).join(" ") });
    // Unlike a disabled button, this one keeps the keyboard's focus.
    Object.assign(shown, { ariaDisabled: !enabled, ariaKeyShortcuts: key || null });
    shown.ariaPressed = picks ? this.live.picking === name : null;
    shown.onclick = () => enabled && this.live.press(button);
  }
}

export class Blocks {
  constructor(live, root = element("section", { className: "gda-card" })) {
    Object.assign(this, { live, root, shown: new Map() });
  }

  show({ blocks }) {
    const kinds = { Text: TextBlock, Table: TableBlock, Inset: InsetBlock, Slider: SliderBlock, Buttons: ButtonsBlock, Card: Blocks };
    const [before, counts] = [this.shown, {}];
    this.shown = new Map(blocks.map(({ type, name, title, buttons }) => {
      const own = `${type} ${name ?? title ?? buttons?.[0]?.name}`;
      const key = `${own} ${(counts[own] = (counts[own] ?? 0) + 1)}`;
      return [key, before.get(key) ?? new kinds[type](this.live)];
    }));
    for (const [key, block] of before) {
      if (this.shown.has(key)) continue;
      if (block.root.contains(document.activeElement)) this.live.view.root.focus({ preventScroll: true });
      block.close?.();
      block.root.remove();
    }
    [...this.shown.values()].forEach((block, at) => {
      if (this.root.children[at] !== block.root) this.root.insertBefore(block.root, this.root.children[at] ?? null);
      block.show(blocks[at]);
    });
  }

  close() {
    this.show({ blocks: [] });
  }
}
