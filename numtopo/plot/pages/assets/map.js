// The map itself. All that the page asks of BokehJS is in this file.

const MARGIN = 1.1; // The first view is this much larger than the dots' box.
const TOTAL_AREA = 110_000; // Of all dots in the first view, in square pixels.
const FAINT = "#c9ced6";
const REACH = 12; // How near the pointer must be to a dot, in pixels.
const PREVIEW_DOTS = 10_000; // While the map moves, only so many are drawn.
const SETTLING = 200; // Milliseconds after its last move, when the map counts as still.

/** Fires "move" while the view changes, "rest" once it is still, and "select" when the selection changes. */
class MapView extends EventTarget {
  constructor(content, container) {
    super();
    this.content = content;
    this.container = container;
    this.nColoured = content.x.length;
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
      output_backend: "canvas", // Without a graphics card, WebGL is several times slower.
      lod_threshold: null, // BokehJS's own preview is grey.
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
      nonselection_glyph: glyph(FAINT, 0.3),
    };
    const firstDots = new Bokeh.IndexFilter({ indices: Array.from(x.subarray(0, PREVIEW_DOTS).keys()) });
    const view = new Bokeh.CDSView({ filter: firstDots });
    this.dots = new Bokeh.GlyphRenderer({ data_source: this.source, ...this.glyphs });
    this.preview = new Bokeh.GlyphRenderer({ data_source: this.source, ...this.glyphs, view, visible: false });
    this.figure.add_renderers(this.dots, this.preview);
    this.tools.lasso.renderers = [this.dots];
    this.sizeDots();
  }

  async show() {
    await Bokeh.Plotting.show(this.figure, this.container);
    this.source.selected.properties.indices.change.connect(() => {
      this.sizeDots();
      this.dispatchEvent(new Event("select"));
    });
    for (const range of [this.xRange, this.yRange]) range.change.connect(() => this.onMove());
    new ResizeObserver(() => this.lookAt(...this.centre, this.unitsPerPixel)).observe(this.container);
  }

  onMove() {
    this.showPreview(true);
    clearTimeout(this.pendingRest);
    this.pendingRest = setTimeout(() => this.onRest(), SETTLING);
    this.dispatchEvent(new Event("move"));
  }

  onRest() {
    this.sizeDots();
    this.showPreview(false);
    this.dispatchEvent(new Event("rest"));
  }

  showPreview(isOn) {
    this.preview.visible = isOn;
    this.dots.visible = !isOn;
  }

  /** Dots grow as the view narrows. */
  sizeDots() {
    const zoom = this.fittingUnits / this.unitsPerPixel;
    const firstSize = clamp(Math.sqrt(TOTAL_AREA / this.nColoured), 1.8, 8);
    const size = clamp(firstSize * Math.sqrt(zoom), firstSize, 9);
    const selectedSize = Math.max(size, clamp(70 / Math.sqrt(this.source.selected.indices.length), 0, 11));
    setSize(this.glyphs.glyph, size);
    setSize(this.glyphs.nonselection_glyph, size);
    setSize(this.glyphs.selection_glyph, selectedSize); // A few rows must stand out among many.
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

  /** Where only `nColoured` of the dots are meant to be seen, they are drawn larger. */
  colourDots(colours, nColoured = colours.length) {
    this.nColoured = nColoured;
    this.sizeDots();
    this.source.data = { x: this.content.x, y: this.content.y, colour: colours };
  }

  /** Outside a selection the dots are faint, and either grey or of their own colours. */
  greyTheRest(isGrey) {
    this.glyphs.nonselection_glyph.fill_color = isGrey ? { value: FAINT } : { field: "colour" };
  }

  get selected() {
    return Array.from(this.source.selected.indices);
  }

  select(dots) {
    this.source.selected.indices = dots;
  }

  /** `ends` has x and y of each line's start and then of its end. Returns something with a `visible` to set. */
  addLines(ends, colour, width, dash) {
    const [x0, y0, x1, y1] = [0, 1, 2, 3].map((place) => ends.filter((_, i) => i % 4 === place));
    const style = { line_color: colour, line_width: width, line_dash: dash, line_cap: "round" };
    return this.figure.segment({ x0, y0, x1, y1, ...style });
  }
}

function setSize(glyph, size) {
  if (glyph.size.value !== size) glyph.size = { value: size };
}
