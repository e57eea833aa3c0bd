// Tells the server of gestures, and asks it for frames. gda_ui/live/exchange.py is the other end.
//
// A message repeats every gesture that has not been answered, so none is lost when Streamlit
// merges two messages into one run.

const SETTLE_MS = 350; // After the last gesture, the rest of the page catches up.
const LOST_MS = 20_000;

export class Connection {
  // `host` has `send(message)`. `live` is the LiveView.
  constructor(host, live) {
    Object.assign(this, { host, live, client: Math.random().toString(36).slice(2), serial: 0, answered: 0, outbox: [] });
  }

  waitsFor(name) {
    return this.outbox.some(({ gesture }) => gesture[0] === name);
  }

  // Whether a frame from the server would undo on screen what the viewer has just done.
  get behind() {
    return this.outbox.some(({ continuous }) => !continuous);
  }

  // Of a `continuous` gesture only the latest value counts, and one is under way at a time.
  report(gesture, { continuous = false, rerun = false } = {}) {
    const last = this.outbox.at(-1);
    if (last?.serial > this.serial && last.gesture[0] === gesture[0]) this.outbox.pop();
    this.outbox.push({ serial: this.serial + 1, gesture, continuous });
    this.unsettled = true;
    if (!continuous || this.answered === this.serial) this.send({ rerun });
  }

  send({ rerun = false, wanted = [] } = {}) {
    const gestures = this.outbox.map(({ serial, gesture }) => [serial, ...gesture]);
    if (rerun) this.unsettled = false;
    this.host.send({ client: this.client, serial: ++this.serial, gestures, rerun, wanted, version: this.live.served?.version ?? null });
    this.later(LOST_MS, () => this.send({ rerun }));
  }

  // Takes note of the server's answer. It may ask for a `pause`, in seconds, before a request.
  hear({ client, serial, pause, unsettled }) {
    this.unsettled ||= unsettled;
    if (client === this.client) this.answered = serial;
    this.outbox = this.outbox.filter((one) => one.serial > this.answered);
    if (this.answered < this.serial) return;
    if (this.outbox.length) this.send();
    else this.later(this.unsettled ? SETTLE_MS : 1000 * pause, () => this.idle());
  }

  idle() {
    const { busy, missing, hasFragment } = this.live;
    const rerun = this.unsettled && hasFragment;
    if (!rerun && !missing.length) return;
    // A tab in the background costs the server nothing.
    if (busy || (!rerun && document.hidden)) this.later(SETTLE_MS, () => this.idle());
    else this.send(rerun ? { rerun } : { wanted: missing });
  }

  later(milliseconds, action) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.live.root.isConnected && action(), milliseconds);
  }
}
