// A canvas that keeps to its box's size.

import { drawingDue } from "./common.js";

export class Sheet {
  size = [0, 0];

  #canvas;
  #pen;
  #due;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d");
    new ResizeObserver(() => (this.size = [canvas.clientWidth, canvas.clientHeight])).observe(canvas);
    this.#due = drawingDue(canvas);
  }

  /** Wipes it, and returns whether drawing is worth while. */
  begin() {
    if (!Math.min(...this.size) || !this.#due()) return false;
    const density = Math.min(devicePixelRatio, 2); // a phone's third is not seen, and doubles the work
    const [width, height] = this.size.map((pixels) => Math.round(pixels * density));
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    this.#pen.setTransform(density, 0, 0, density, 0, 0);
    this.#pen.clearRect(0, 0, ...this.size);
    Object.assign(this.#pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    this.#pen.font = "bold 11px system-ui";
    return true;
  }

  /** A null among the points breaks the line. */
  stroke(points, style, width, dashes = []) {
    Object.assign(this.#pen, { strokeStyle: style, lineWidth: width });
    this.#pen.setLineDash(dashes);
    this.#trace(points);
    this.#pen.stroke();
  }

  fill(points, style) {
    this.#pen.fillStyle = style;
    this.#trace(points);
    this.#pen.fill();
  }

  dot(point, style, radius) {
    this.#pen.fillStyle = style;
    this.#pen.beginPath();
    this.#pen.arc(...point, radius, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  write(text, point, style) {
    this.#pen.fillStyle = style;
    this.#pen.fillText(text, ...point);
  }

  #trace(points) {
    this.#pen.beginPath();
    points.forEach((point, index) => point && this.#pen[points[index - 1] ? "lineTo" : "moveTo"](...point));
  }
}
