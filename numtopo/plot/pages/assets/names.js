// The classes' names on the map. Each takes the nearest place where it hides no other, as in names.py.

const MAX_LETTERS = 32;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const OFFSETS = Array.from({ length: 500 }, (_, seed) => {
  const radius = 6 * Math.sqrt(seed);
  return [radius * Math.cos(GOLDEN_ANGLE * seed), radius * Math.sin(GOLDEN_ANGLE * seed)];
});

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS(byId("names").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Draw the names of `classes`, of which the first have the first choice of places. */
function drawNames(map, classes) {
  const pixelOf = map.projection();
  const visible = classes.filter(({ dot }) => isInside(map, boxRound(...pixelOf(dot), 0, 0)));
  const fontSize = clamp(Math.sqrt((map.width * map.height) / visible.length) / 10, 10, 14);
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `600 ${fontSize}px system-ui, sans-serif`;
  const taken = [];
  const lines = [];
  const texts = [];
  for (const { name, colour, dot } of visible) {
    const text = shortened(name, MAX_LETTERS);
    const [x, y] = pixelOf(dot);
    const box = freeBox(map, x, y, ruler.measureText(text).width + 6, fontSize + 3, taken);
    if (!box) continue;
    taken.push(box);
    const ink = `color-mix(in srgb, ${colour} 70%, black)`;
    const edge = { x2: clamp(x, box.left, box.right), y2: clamp(y, box.top, box.bottom) };
    lines.push(styled(svgElement("line", { x1: x, y1: y, ...edge }), { stroke: ink }));
    const middle = { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
    texts.push(styled(svgElement("text", middle, text), { fill: ink, fontSize: `${fontSize}px` }));
  }
  byId("names").replaceChildren(...lines, ...texts);
}

function freeBox(map, x, y, width, height, taken) {
  for (const [across, down] of OFFSETS) {
    const box = boxRound(x + across, y + down, width, height);
    if (isInside(map, box) && !taken.some((other) => overlap(box, other))) return box;
  }
  return null;
}

function boxRound(x, y, width, height) {
  return { left: x - width / 2, right: x + width / 2, top: y - height / 2, bottom: y + height / 2 };
}

const isInside = (map, box) => box.left >= 0 && box.top >= 0 && box.right <= map.width && box.bottom <= map.height;
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
