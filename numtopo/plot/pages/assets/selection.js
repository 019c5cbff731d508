// Searching, and what the selected rows have in common.

const N_CLASSES = 5;
const N_FEATURES = 8;
const N_PICTURES = 18;
const N_EXAMPLES = 5;
const TYPING_PAUSE = 200; // In milliseconds.
const NAMED_ROWS = /\brows? \d+(?:(?:, | and )\d+\b(?! more))*/i; // Such as "rows 3, 14 and 15".

/** The dots with a cell that contains the words, in any case, and those of the rows that the words name. */
function search(content, words) {
  const sought = words.toLowerCase();
  const contains = (dot) => content.columns.some(({ cells }) => cells[dot].toLowerCase().includes(sought));
  const namesRows = words.match(NAMED_ROWS)?.[0] === words;
  const numbers = namesRows ? words.match(/\d+/g).map(Number) : [];
  return dotsWhere(content, (dot) => numbers.includes(content.rows[dot] + 1) || contains(dot));
}

/** Each feature's means inside and outside the selection, most different first, in standard deviations. */
function contrasts(features, dots) {
  const isSelected = new Uint8Array(features.nDots);
  for (const dot of dots) isSelected[dot] = 1;
  const all = features.names.map((name, feature) => {
    return { name, feature, ...contrast(features.column(feature), isSelected) };
  });
  return all.filter(({ gap }) => Math.abs(gap) > 0).sort((a, b) => Math.abs(b.gap) - Math.abs(a.gap));
}

function contrast(values, isSelected) {
  const origin = values.find(Number.isFinite); // Squares about zero would lose a small spread far from it.
  const counts = [0, 0];
  const sums = [0, 0];
  let squares = 0;
  for (let dot = 0; dot < values.length; dot++) {
    const offset = values[dot] - origin;
    if (!Number.isFinite(offset)) continue;
    counts[isSelected[dot]]++;
    sums[isSelected[dot]] += offset;
    squares += offset * offset;
  }
  const count = counts[0] + counts[1];
  const deviation = Math.sqrt(squares / count - ((sums[0] + sums[1]) / count) ** 2);
  const outside = sums[0] / counts[0];
  const inside = sums[1] / counts[1];
  return { inside: origin + inside, outside: origin + outside, gap: (inside - outside) / deviation };
}

class SelectionPanel {
  constructor(content, map, colouring) {
    this.content = content;
    this.map = map;
    this.colouring = colouring;
    this.textColumn = wordiestColumn(content.columns);
    map.addEventListener("select", () => this.update());
    colouring.addEventListener("change", () => this.draw());
    byId("save").addEventListener("click", () => saveCsv(content, map.selected));
    byId("clear").addEventListener("click", () => this.searchFor(""));
    addEventListener("keydown", (event) => event.key === "Escape" && this.searchFor(""));
    byId("search").addEventListener("input", () => {
      clearTimeout(this.pendingSearch);
      this.pendingSearch = setTimeout(() => this.search(), TYPING_PAUSE);
    });
    this.update();
  }

  search() {
    const words = byId("search").value.trim();
    this.found = words ? search(this.content, words) : [];
    this.map.select(this.found);
    if (this.found.length === 0) this.update();
  }

  searchFor(words) {
    byId("search").value = words;
    this.search();
  }

  update() {
    this.dots = this.map.selected.sort((a, b) => a - b);
    const isFound = String(this.dots) === String(this.found ?? []);
    if (!isFound) byId("search").value = "";
    const { features } = this.content;
    this.contrasts = features && this.dots.length ? contrasts(features, this.dots) : [];
    this.draw();
    document.querySelector("aside").scrollTop = 0;
  }

  draw() {
    const isEmpty = this.dots.length === 0;
    byId("selection").hidden = isEmpty && byId("search").value.trim() === "";
    const among = this.content.rows.length < this.content.nRows ? " of the sample" : "";
    byId("selected").textContent = isEmpty ? `No row${among} matches` : counted(this.dots.length, "row") + among;
    byId("save").hidden = isEmpty;
    const parts = isEmpty ? [] : [this.classList(), this.gallery(), this.examples(), this.featureList()];
    byId("selection-details").replaceChildren(...parts.flat());
  }

  classList() {
    const { column } = this.colouring.choice;
    if (!column) return [];
    const largest = largestFirst(countClasses(column, this.dots)).slice(0, N_CLASSES);
    return largest.map(({ name, colour, number, count }) => {
      const narrow = () => this.map.select(this.dots.filter((dot) => column.classOfDot[dot] === number));
      const share = `${withCommas(count)} · ${Math.round((100 * count) / this.dots.length) || "<1"}%`;
      const parts = [swatch(colour), element("span", "cut", name), element("span", "number", share)];
      return entry(`Keep only ${name}`, narrow, ...parts);
    });
  }

  /** The dots are in random order, so the first are a fair sample. */
  gallery() {
    const { pictures } = this.content;
    const shown = this.dots.slice(0, N_PICTURES).filter((dot) => dot < pictures?.count);
    if (shown.length === 0) return [];
    const tiles = shown.map((dot) => pictures.show(dot, 50));
    return [element("h3", "", "Examples"), element("div", "gallery", ...tiles)];
  }

  examples() {
    if (!this.textColumn || this.content.pictures) return [];
    const texts = this.dots.slice(0, N_EXAMPLES).map((dot) => shortened(this.textColumn.cells[dot], 140));
    const lines = texts.map((text) => element("div", "example", text));
    return [element("h3", "", this.textColumn.name), ...lines];
  }

  featureList() {
    const { features } = this.content;
    if (!features) return [];
    const largest = this.contrasts.slice(0, N_FEATURES);
    const entries = largest.map(({ name, feature, inside, outside, gap }) => {
      const direction = gap > 0 ? "higher" : "lower";
      const title = `${name}: ${rounded(Math.abs(gap))} standard deviations ${direction}`;
      const colourBy = () => this.colouring.chooseWhere((choice) => choice.feature === feature);
      const means = element("span", "number", `${rounded(inside)} vs ${rounded(outside)}`);
      const line = entry(title, colourBy, element("span", "cut", name), means);
      line.classList.add(direction);
      line.style.setProperty("--length", `${100 * Math.abs(gap / largest[0].gap)}%`);
      return line;
    });
    let caption = largest.length ? "Their mean vs that of the other rows." : "Nothing to compare.";
    const nKnown = this.dots.filter((dot) => dot < features.nDots).length;
    if (nKnown < this.dots.length) caption += ` The page holds the features of ${withCommas(nKnown)} of them.`;
    const list = element("div", "contrasts", ...entries);
    return [element("h3", "", "What sets them apart"), list, element("p", "quiet", caption)];
  }
}

/** The column that says most about a single row: the one whose different cells are longest in all. */
function wordiestColumn(columns) {
  const isText = ({ classes, cells }) => classes && new Set(cells).size > cells.length / 2;
  const nLetters = ({ cells }) => cells.reduce((sum, cell) => sum + cell.length, 0);
  return columns.filter(isText).sort((a, b) => nLetters(b) - nLetters(a))[0];
}
