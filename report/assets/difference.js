// Adds, beside each pair of frames, a picture of where they differ. A click enlarges all three.

/** Channel differences up to this are JPEG noise. */
const NOISE = 40;

/**
 * @param {HTMLImageElement} image
 * @param {number} width
 * @param {number} height
 */
function draw(image, width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(image, 0, 0);
  return { canvas, context, pixels: context.getImageData(0, 0, width, height) };
}

/**
 * The actual frame, faded, with each pixel that differs from the recorded frame in colour.
 * @param {HTMLImageElement} recorded
 * @param {HTMLImageElement} actual
 */
function difference(recorded, actual) {
  const width = Math.max(recorded.naturalWidth, actual.naturalWidth);
  const height = Math.max(recorded.naturalHeight, actual.naturalHeight);
  const before = draw(recorded, width, height).pixels.data;
  const { canvas, context, pixels } = draw(actual, width, height);
  const now = pixels.data;
  let changed = 0;
  for (let at = 0; at < now.length; at += 4) {
    let distance = 0;
    for (let channel = at; channel < at + 4; channel++) distance = Math.max(distance, Math.abs(now[channel] - before[channel]));
    const grey = 200 + (now[at] + now[at + 1] + now[at + 2]) / 14;
    now.set(distance > NOISE ? [240, 20, 122, 255] : [grey, grey, grey, 255], at);
    if (distance > NOISE) changed++;
  }
  context.putImageData(pixels, 0, 0);
  const figure = document.createElement("figure");
  const share = changed ? `${Math.max(0.1, (100 * changed) / (width * height)).toFixed(1)}% of pixels` : "none";
  figure.appendChild(document.createElement("figcaption")).textContent = `Difference: ${share}`;
  figure.appendChild(Object.assign(document.createElement("div"), { className: "frame" })).append(canvas);
  return figure;
}

addEventListener("load", () => {
  for (const frames of document.querySelectorAll(".frames")) {
    const [recorded, actual] = frames.querySelectorAll("img");
    if (actual) frames.append(difference(recorded, actual));
    frames.addEventListener("click", ({ target }) => {
      frames.classList.toggle("enlarged");
      /** @type {Element} */ (target).closest("figure")?.scrollIntoView({ block: "center" });
    });
  }
});

export {};
