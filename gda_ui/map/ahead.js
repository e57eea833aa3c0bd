// Asks the server for the frames that it still lacks, one request at a time. See ahead.py.

const FAMILIES_KEPT = 4;

export default function ({ data, setTriggerValue }) {
  const frames = (window.gdaFrames ??= new Map());
  const own = frames.get(data.family) ?? new Map();
  frames.delete(data.family);
  frames.set(data.family, own);
  if (frames.size > FAMILIES_KEPT) frames.delete(frames.keys().next().value);
  for (const [value, frame] of Object.entries(data.frames)) own.set(Number(value), frame);

  const root = document.querySelector(`.gda-figure[data-key="${data.figure}"]`);
  if (root?.glider) root.glider.follow();
  const missing = data.wanted.filter((value) => !own.has(value));
  document.body.dataset.framesMissing = missing.length;
  clearTimeout(window.gdaFramesTimer);
  const ask = () => {
    // A tab in the background costs the server nothing, and a figure is painted first.
    const figure = document.querySelector(`.gda-figure[data-key="${data.figure}"]`);
    if (figure && !document.hidden && figure.glider?.painted) {
      setTriggerValue("asked", { family: data.family, values: missing });
      window.gdaFramesTimer = setTimeout(ask, 20_000); // In case the answer is lost.
    } else if (figure) {
      window.gdaFramesTimer = setTimeout(ask, 300);
    }
  };
  if (missing.length) window.gdaFramesTimer = setTimeout(ask, 1000 * data.pause);
}
