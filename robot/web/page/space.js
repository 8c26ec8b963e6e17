// Vectors, and frames as their three axes: forward, left and up.

export const LEVEL = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const dot = (one, other) => one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
export const scaled = (vector, factor) => vector.map((part) => part * factor);

/** From `point`, by `factor` times `vector`. */
export const moved = (point, vector, factor = 1) => point.map((part, axis) => part + factor * vector[axis]);

export const intoFrame = (axes, vector) => axes.map((axis) => dot(axis, vector));
export const outOfFrame = (axes, vector) => axes.reduce((sum, axis, part) => moved(sum, axis, vector[part]), [0, 0, 0]);

/** With forward swung by `angle` towards the axis numbered `towards`: 1 is left, and 2 is up. */
export function swung(axes, towards, angle) {
  const [cosine, sine] = [Math.cos(angle), Math.sin(angle)];
  const turned = [...axes];
  turned[0] = moved(scaled(axes[0], cosine), axes[towards], sine);
  turned[towards] = moved(scaled(axes[towards], cosine), axes[0], -sine);
  return turned;
}

export function axesOf([w, x, y, z]) {
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)],
    [2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)],
    [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)],
  ];
}

/** Positive onto the right side. Null when it points so nearly up or down that it has none. */
export const rollOf = ([forward, left, up]) => (Math.abs(forward[2]) > 0.95 ? null : Math.atan2(left[2], up[2]));
