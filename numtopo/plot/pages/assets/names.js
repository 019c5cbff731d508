// The classes' names on the map, placed as names.py places them. Lengths are in pixels.

const MAX_LETTERS = 32;
const CELL = 5; // Of the grid that tells where there are dots.
const COST_OF_HIDING = 0.35; // The length of line that is as bad as hiding a square pixel of dots.
const MAX_COST_OF_HIDING = 110; // Deep inside a large class, a name stays there.
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const OFFSETS = Array.from({ length: 1500 }, (_, seed) => {
  const radius = 7 * Math.sqrt(seed);
  return [radius * Math.cos(GOLDEN_ANGLE * seed), radius * Math.sin(GOLDEN_ANGLE * seed)];
});

class Names {
  constructor(map) {
    this.map = map;
    this.show([]);
    map.addEventListener("move", () => this.follow());
    map.addEventListener("rest", () => this.show(this.classes));
  }

  /** Each class has a `name`, a `colour` and a `dot` to point at. The first have the first choice of places. */
  show(classes) {
    this.classes = classes;
    this.placed = classes.length ? this.place(classes) : [];
    byId("names").replaceChildren(...this.placed.map(({ group }) => group));
    this.follow();
  }

  place(classes) {
    const room = new Room(this.map);
    const pixelOf = this.map.projection();
    const visible = classes.filter(({ dot }) => room.contains(boxRound(...pixelOf(dot), 0, 0)));
    const fontSize = clamp(Math.sqrt((this.map.width * this.map.height) / visible.length) / 9.5, 10, 14);
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `${fontSize}px system-ui, sans-serif`;
    return visible.flatMap(({ name, colour, dot }) => {
      const text = shortened(name, MAX_LETTERS);
      const [x, y] = pixelOf(dot);
      const box = room.take(x, y, ruler.measureText(text).width + 5, fontSize + 3);
      if (!box) return [];
      const [edgeX, edgeY] = nearestIn(box, x, y);
      const line = svgElement("line", { x2: edgeX - x, y2: edgeY - y });
      const label = svgElement("text", { x: box.x - x, y: box.y - y }, text);
      const style = { color: `color-mix(in srgb, ${colour} 70%, black)`, fontSize: `${fontSize}px` };
      return [{ dot, group: styled(svgElement("g", {}, line, label), style) }];
    });
  }

  /** Keep each name by its dot. */
  follow() {
    const pixelOf = this.map.projection();
    for (const { dot, group } of this.placed) group.setAttribute("transform", `translate(${pixelOf(dot)})`);
  }
}

/** Where in the view there are dots, and names so far. */
class Room {
  constructor(map) {
    this.width = map.width;
    this.height = map.height;
    const tools = document.querySelector("nav");
    this.taken = [boxRound(0, 0, 2 * (tools.offsetLeft + tools.offsetWidth), 2 * (tools.offsetTop + tools.offsetHeight))];

    // above[j][i] becomes the number of cells with dots that lie above line j and left of column i.
    const nAcross = Math.ceil(map.width / CELL) + 1;
    const nDown = Math.ceil(map.height / CELL) + 1;
    const above = Array.from({ length: nDown }, () => new Int32Array(nAcross));
    const pixelOf = map.projection();
    for (let dot = 0; dot < map.content.x.length; dot++) {
      const [x, y] = pixelOf(dot);
      if (x > 0 && y > 0 && x < map.width && y < map.height) above[Math.ceil(y / CELL)][Math.ceil(x / CELL)] = 1;
    }
    for (let j = 1; j < nDown; j++) {
      for (let i = 1; i < nAcross; i++) above[j][i] += above[j - 1][i] + above[j][i - 1] - above[j - 1][i - 1];
    }
    this.above = above;
  }

  contains(box) {
    return box.left >= 0 && box.top >= 0 && box.right <= this.width && box.bottom <= this.height;
  }

  /** The free box that best balances a short line to x and y against hidden dots, or null. */
  take(x, y, width, height) {
    let best = null;
    let leastCost = Infinity;
    for (const [across, down] of OFFSETS) {
      const box = boxRound(x + across, y + down, width, height);
      if (!this.contains(box)) continue;
      const [edgeX, edgeY] = nearestIn(box, x, y);
      const hiding = Math.min(COST_OF_HIDING * this.hiddenArea(box), MAX_COST_OF_HIDING);
      const cost = Math.hypot(edgeX - x, edgeY - y) + Math.hypot(across, down) / 4 + hiding;
      if (cost < leastCost && !this.taken.some((other) => overlap(box, other))) {
        best = box;
        leastCost = cost;
      }
    }
    if (best) this.taken.push(best);
    return best;
  }

  hiddenArea(box) {
    const top = this.above[Math.floor(box.top / CELL)];
    const bottom = this.above[Math.ceil(box.bottom / CELL)];
    const left = Math.floor(box.left / CELL);
    const right = Math.ceil(box.right / CELL);
    return (bottom[right] - bottom[left] - top[right] + top[left]) * CELL ** 2;
  }
}

function boxRound(x, y, width, height) {
  return { x, y, left: x - width / 2, right: x + width / 2, top: y - height / 2, bottom: y + height / 2 };
}

const nearestIn = (box, x, y) => [clamp(x, box.left, box.right), clamp(y, box.top, box.bottom)];
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS(byId("names").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
