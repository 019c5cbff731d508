// Reading what packing.py wrote. A "dot" is a row's place among those that the page shows.

const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const MISSING_CODE = -128;

async function unpacked(value) {
  if (value === null || typeof value !== "object") return value;
  if ("packed" in value) return inflated(value);
  for (const key of Object.keys(value)) value[key] = await unpacked(value[key]);
  return value;
}

async function inflated({ type, packed }) {
  const letters = atob(packed);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  const data = new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
  return type === "json" ? data.json() : new ARRAYS[type](await data.arrayBuffer());
}

/** The features, which may be known for the first dots only. */
class Features {
  constructor({ names, values, scales }) {
    this.names = names;
    this.values = values;
    this.scales = scales;
    this.nDots = values.length / names.length;
  }

  /** One feature's values, with NaN for those that are missing. */
  column(feature) {
    const stored = this.values.subarray(feature * this.nDots, (feature + 1) * this.nDots);
    if (!this.scales) return stored;
    const [centre, spread, step] = this.scales.subarray(3 * feature, 3 * feature + 3);
    const levels = new Float64Array(256).map((_, i) => centre + spread * Math.sinh(step * (i + MISSING_CODE)));
    levels[0] = NaN;
    const column = new Float64Array(this.nDots);
    for (let dot = 0; dot < this.nDots; dot++) column[dot] = levels[stored[dot] - MISSING_CODE];
    return column;
  }
}

/** The images, which may be known for the first dots only. */
class Pictures {
  constructor(part) {
    Object.assign(this, part);
  }

  /** An element that shows a dot's tile of its sheet, with its longer side `side` pixels long. */
  show(dot, side) {
    const scale = side / Math.max(this.width, this.height);
    const width = scale * this.width;
    const height = scale * this.height;
    const perSheet = this.across ** 2;
    const across = dot % this.across;
    const down = Math.floor((dot % perSheet) / this.across);
    return styled(element("div", "picture"), {
      width: `${width}px`,
      height: `${height}px`,
      backgroundImage: `url(data:image/webp;base64,${this.sheets[Math.floor(dot / perSheet)]})`,
      backgroundSize: `${this.across * width}px ${this.across * height}px`,
      backgroundPosition: `${-across * width}px ${-down * height}px`,
    });
  }
}

async function readContent() {
  const content = await unpacked(JSON.parse(byId("content").textContent));
  content.features &&= new Features(content.features);
  content.pictures &&= new Pictures(content.pictures);
  return content;
}

function dotsWhere(content, test) {
  const dots = [];
  for (let dot = 0; dot < content.rows.length; dot++) if (test(dot)) dots.push(dot);
  return dots;
}
