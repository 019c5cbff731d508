// The map itself. All that the page asks of BokehJS is in this file.

const MARGIN = 1.1; // The first view is this much larger than the dots' box.
const TOTAL_AREA = 110_000; // Of all dots in the first view, in square pixels.
const REACH = 12; // How near the pointer must be to a dot, in pixels.

/** Fires "view" after a move or a zoom, and "select" when the selection changes. */
class MapView extends EventTarget {
  constructor(content, container) {
    super();
    this.content = content;
    this.container = container;
    this.xRange = new Bokeh.Range1d();
    this.yRange = new Bokeh.Range1d();
    this.fit();
    this.tools = { move: new Bokeh.PanTool(), lasso: new Bokeh.LassoSelectTool({ continuous: false }) };
    const wheel = new Bokeh.WheelZoomTool({ speed: 1 / 400 });
    this.figure = Bokeh.Plotting.figure({
      x_range: this.xRange,
      y_range: this.yRange,
      x_axis_type: null,
      y_axis_type: null,
      tools: [this.tools.move, this.tools.lasso, wheel],
      toolbar_location: null,
      min_border: 0,
      outline_line_color: null,
      sizing_mode: "stretch_both",
      output_backend: "webgl", // Where the browser has none, BokehJS draws on a plain canvas.
    });
    this.figure.toolbar.active_scroll = wheel;
    this.addDots();
    this.useTool("move");
  }

  addDots() {
    const { x, y } = this.content;
    this.source = new Bokeh.ColumnDataSource({ data: { x, y, colour: new Array(x.length).fill("grey") } });
    const glyph = (fill_color, fill_alpha) =>
      new Bokeh.Scatter({ x: { field: "x" }, y: { field: "y" }, line_color: null, fill_color, fill_alpha });
    this.glyphs = {
      glyph: glyph({ field: "colour" }, 0.85),
      selection_glyph: glyph({ field: "colour" }, 1),
      nonselection_glyph: glyph("#c9ced6", 0.3),
    };
    const dots = new Bokeh.GlyphRenderer({ data_source: this.source, ...this.glyphs });
    this.figure.add_renderers(dots);
    this.tools.lasso.renderers = [dots];
    this.sizeDots();
  }

  async show() {
    await Bokeh.Plotting.show(this.figure, this.container);
    this.source.selected.properties.indices.change.connect(() => this.dispatchEvent(new Event("select")));
    for (const range of [this.xRange, this.yRange]) range.change.connect(() => this.announceView());
    new ResizeObserver(() => this.lookAt(...this.centre, this.unitsPerPixel)).observe(this.container);
  }

  /** Once for each frame, however many of the limits changed. */
  announceView() {
    this.pendingFrame ??= requestAnimationFrame(() => {
      this.pendingFrame = null;
      this.sizeDots();
      this.dispatchEvent(new Event("view"));
    });
  }

  /** Dots grow as the view narrows, in steps, because each change of size draws them all again. */
  sizeDots() {
    const zoom = this.fittingUnits / this.unitsPerPixel;
    const firstSize = clamp(Math.sqrt(TOTAL_AREA / this.content.x.length), 1.8, 8);
    const size = clamp(firstSize * 1.5 ** Math.round(Math.log(zoom) / Math.log(2.2)), firstSize, 9);
    if (size === this.dotSize) return;
    this.dotSize = size;
    for (const glyph of Object.values(this.glyphs)) glyph.size = size;
  }

  get centre() {
    return [this.xRange, this.yRange].map((range) => (range.start + range.end) / 2);
  }

  get unitsPerPixel() {
    return (this.xRange.end - this.xRange.start) / this.width;
  }

  /** Both axes get the same scale, so that shapes are true. A line's random heights just fill the view. */
  lookAt(x, y, unitsPerPixel) {
    this.width = Math.max(this.container.clientWidth, 1);
    this.height = Math.max(this.container.clientHeight, 1);
    const halfWidth = (unitsPerPixel * this.width) / 2;
    const halfHeight = this.content.view.isLine ? MARGIN / 2 : (unitsPerPixel * this.height) / 2;
    this.xRange.setv({ start: x - halfWidth, end: x + halfWidth });
    this.yRange.setv({ start: y - halfHeight, end: y + halfHeight });
  }

  fit() {
    const { low, high, isLine } = this.content.view;
    const across = (high[0] - low[0]) / Math.max(this.container.clientWidth, 1);
    const upwards = isLine ? 0 : (high[1] - low[1]) / Math.max(this.container.clientHeight, 1);
    this.fittingUnits = MARGIN * Math.max(across, upwards) || 1;
    this.lookAt((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, this.fittingUnits);
  }

  zoom(factor) {
    this.lookAt(...this.centre, this.unitsPerPixel / factor);
  }

  useTool(name) {
    this.figure.toolbar.active_drag = this.tools[name];
    this.tools[name].active = true;
  }

  /** A function from a dot to its pixels from the left and from the top, in the present view. */
  projection() {
    const { x, y } = this.content;
    const left = this.xRange.start;
    const top = this.yRange.end;
    const across = this.width / (this.xRange.end - left);
    const down = this.height / (this.yRange.start - top);
    return (dot) => [across * (x[dot] - left), down * (y[dot] - top)];
  }

  /** The nearest dot within reach of a pixel, or null. */
  dotAt(left, top) {
    const pixelOf = this.projection();
    let nearest = null;
    let least = REACH ** 2;
    for (let dot = 0; dot < this.content.x.length; dot++) {
      const [x, y] = pixelOf(dot);
      const square = (x - left) ** 2 + (y - top) ** 2;
      if (square <= least) {
        least = square;
        nearest = dot;
      }
    }
    return nearest;
  }

  colourDots(colours) {
    this.source.data = { x: this.content.x, y: this.content.y, colour: colours };
  }

  get selected() {
    return Array.from(this.source.selected.indices);
  }

  select(dots) {
    this.source.selected.indices = dots;
  }

  /** `ends` has x and y of each line's start and then of its end. Returns something with a `visible` to set. */
  addLines(ends, { colour, width, dash }) {
    const [x0, y0, x1, y1] = [0, 1, 2, 3].map((place) => ends.filter((_, i) => i % 4 === place));
    const style = { line_color: colour, line_width: width, line_dash: dash, line_cap: "round" };
    return this.figure.segment({ x0, y0, x1, y1, ...style });
  }
}
