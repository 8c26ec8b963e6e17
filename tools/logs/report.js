// Draws the charts that charts.py describes, and lets the reader pick out one joint in them.

const HEIGHT = 200, LEFT = 52, RIGHT = 14, TOP = 10, BOTTOM = 42; // the plot's height and its margins, in pixels
const darkMode = matchMedia("screen and (prefers-color-scheme: dark)");
const paint = (colour) => getComputedStyle(document.body).getPropertyValue(colour) || colour;
const jointButtons = document.querySelectorAll("[data-joint]");
let picked = Number(document.querySelector("[data-picked]")?.dataset.picked) || null;

/** uPlot's own lines cannot turn back, as a path does, and they clip a peak that is beside a gap. */
function paths(plot, index) {
  const [stroke, [xs, ys]] = [new Path2D(), plot.data[index]];
  ys.forEach((y, at) => {
    const pen = ys[at - 1] === null ? "moveTo" : "lineTo";
    if (y !== null) stroke[pen](plot.valToPos(xs[at], "x", true), plot.valToPos(y, "y", true));
  });
  return { stroke };
}

/** The picked joint is drawn boldly over the others, which fade and leave the legend. */
function withPick(curve) {
  const plain = { ...curve, width: 1.3, onTop: !curve.joint };
  if (!picked || !curve.joint) return plain;
  if (curve.joint !== picked) return { ...plain, colour: "--faded", class: "faded" };
  return { ...plain, label: `joint ${picked}`, colour: "--picked", width: 2.2, onTop: true };
}

function draw(box) {
  const { x_name, middles, spans, to_scale, curves: all } = JSON.parse(box.dataset.chart);
  const curves = all.map(withPick).sort((first, second) => first.onTop - second.onTop);
  const sizes = [box.clientWidth - LEFT - RIGHT, HEIGHT];
  const perPixel = Math.max(spans[0] / sizes[0], spans[1] / sizes[1]);
  const range = (at) => [-0.5, 0.5].map((side) => middles[at] + side * (to_scale ? perPixel * sizes[at] : spans[at]));
  const values = (_, ticks) => ticks.map((tick) => String(+tick.toPrecision(10)));
  const axis = { stroke: paint("--quiet"), grid: { stroke: paint("--rule"), width: 1 }, ticks: { show: false }, values };
  const line = { paths, facets: [{ scale: "x" }, { scale: "y" }], cap: "round" };
  const series = curves.map(({ label, colour, dash, width, class: name }) => (
    { ...line, label, width, class: name, stroke: paint(colour), dash: dash.map((length) => length * devicePixelRatio) }
  ));
  const options = {
    mode: 2, // each curve has its own x
    width: box.clientWidth,
    height: TOP + HEIGHT + BOTTOM,
    padding: [TOP, RIGHT, 0, 0],
    cursor: { show: false },
    legend: { live: false, markers: { dash: (_, index) => (curves[index - 1].dash.length ? "dashed" : "solid") } },
    scales: { x: { time: false, range: range(0) }, y: { range: range(1) } },
    axes: [
      { ...axis, size: BOTTOM / 2, space: 60, label: x_name, labelSize: BOTTOM / 2, labelFont: "12px system-ui" },
      { ...axis, size: LEFT },
    ],
    series: [{}, ...series],
  };
  box.plot?.destroy();
  box.plot = new uPlot(options, [null, ...curves.map(({ x, y }) => [x, y])], box);
}

const boxes = document.querySelectorAll("[data-chart]");

function drawAll() {
  for (const button of jointButtons) button.ariaPressed = Number(button.dataset.joint) === picked;
  boxes.forEach(draw);
}

for (const button of jointButtons) {
  button.addEventListener("click", () => {
    const joint = Number(button.dataset.joint), inTimeline = button.closest(".timeline");
    picked = joint === picked && !inTimeline ? null : joint;
    drawAll();
    if (inTimeline) document.querySelector(".charts").scrollIntoView();
  });
}
darkMode.addEventListener("change", drawAll);
addEventListener("resize", () => boxes.forEach((box) => box.clientWidth !== box.plot.width && draw(box)));
drawAll();
