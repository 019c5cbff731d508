// What the dots can be coloured by, and the key that explains it.
//
// A choice has a `name` and a `group`. It has either a `column` with classes, or `numbers()` and a `ramp`.

const TAIL = 0.01; // This share of the numbers lies past each end of a ramp, so that outliers do not set it.
const MIN_NAMED_SHARE = 0.2; // Of a selection, for a class whose centre lies outside it.

function colourChoices({ columns, audit, features }) {
  const choices = columns.map((column) => {
    const choice = { name: column.name, group: "Columns" };
    if (column.classes) return { ...choice, column };
    const numbers = () => Float64Array.from(column.cells, (cell) => (cell === "" ? NaN : Number(cell)));
    return { ...choice, numbers, ramp: "measurement" };
  });
  if (audit) {
    audit.loops.forEach((loop, i) => {
      const name = `phase of loop ${i + 1} (${loop.verdict})`;
      choices.push({ name, group: "Audit", loop, numbers: () => loop.phase, ramp: "phase" });
    });
    choices.push({ name: "row error", group: "Audit", numbers: () => audit.rowErrors, ramp: "error" });
  }
  features?.names.forEach((name, feature) => {
    const numbers = () => features.column(feature);
    choices.push({ name, group: "Features", feature, numbers, ramp: "measurement" });
  });
  choices.push({ name: "nothing", group: "Plain" });
  return choices;
}

/** The column that content.py chose, or else a column of numbers, or something of the audit's. */
function firstChoice(content, choices) {
  const isNumbersOrPlain = ({ numbers, group }) => (numbers && group !== "Features") || group === "Plain";
  return content.colourColumn ?? choices.findIndex(isNumbersOrPlain);
}

/** How many of `dots` each class has, as the classes with a `number` and a `count`. */
function countClasses({ classes, classOfDot }, dots) {
  const counts = classes.map((one, number) => ({ ...one, number, count: 0 }));
  for (const dot of dots) counts[classOfDot[dot]].count++;
  return counts.filter(({ count }) => count > 0);
}

const largestFirst = (classes) => [...classes].sort((a, b) => b.count - a.count);

/** Fires "change" when the dots have new colours. */
class Colouring extends EventTarget {
  constructor(content, map) {
    super();
    this.content = content;
    this.map = map;
    this.names = new Names(map);
    this.choices = colourChoices(content);
    this.fillMenu();
    byId("colour").addEventListener("change", (event) => this.choose(Number(event.target.value)));
    byId("show-names").addEventListener("change", () => this.showNames());
    map.addEventListener("select", () => this.showNames());
    this.choose(firstChoice(content, this.choices));
  }

  fillMenu() {
    let group = null;
    this.choices.forEach((choice, place) => {
      if (group?.label !== choice.group) {
        group = byId("colour").appendChild(element("optgroup", ""));
        group.label = choice.group;
      }
      group.append(new Option(choice.name, place));
    });
  }

  chooseWhere(test) {
    this.choose(this.choices.findIndex(test));
  }

  choose(place) {
    this.choice = this.choices[place];
    this.numbers = this.choice.numbers?.();
    byId("colour").value = place;
    byId("key-title").textContent = this.choice.name;
    byId("key").hidden = this.choice.group === "Plain";
    byId("names-choice").hidden = !this.choice.column;
    if (this.choice.column) this.colourByClass(this.choice.column);
    else if (this.numbers) this.colourByNumber(this.numbers, this.choice.ramp);
    else this.map.colourDots(new Array(this.content.rows.length).fill("#1f77b4"));
    this.map.greyTheRest(!this.numbers); // A selection's numbers are there to be compared with the others'.
    this.showNames();
    this.dispatchEvent(new Event("change"));
  }

  colourByClass(column) {
    const { classes, classOfDot } = column;
    this.map.colourDots(Array.from(classOfDot, (number) => classes[number].colour));
    const entries = countClasses(column, classOfDot.keys()).map(({ name, colour, number, count }) => {
      const select = () => this.map.select(dotsWhere(this.content, (dot) => classOfDot[dot] === number));
      const parts = [swatch(colour), element("span", "cut", name), element("span", "number", withCommas(count))];
      return entry(`Select ${name}`, select, ...parts);
    });
    byId("legend").replaceChildren(...entries);
  }

  colourByNumber(numbers, rampName) {
    const ramp = this.content.ramps[rampName];
    const known = numbers.filter(Number.isFinite).sort();
    const [low, high] = rampName === "phase" ? [0, 2 * Math.PI] : rampEnds(known);
    const nDots = this.content.rows.length;
    const opacity = numbers.length < nDots ? "14" : "80"; // The dots outside a sample must not cover it.
    const missing = this.content.ramps.missing + opacity;
    const colourOf = (value) => {
      if (!Number.isFinite(value)) return missing;
      const share = high > low ? clamp((value - low) / (high - low), 0, 1) : 0;
      return ramp[Math.round(share * (ramp.length - 1))];
    };
    this.map.colourDots(Array.from(this.content.rows, (_, dot) => colourOf(numbers[dot])), numbers.length);

    let ends = ["0", "π", "2π"];
    if (rampName !== "phase") {
      ends = [(known[0] < low ? "≤ " : "") + rounded(low), (known.at(-1) > high ? "≥ " : "") + rounded(high)];
    }
    byId("legend").replaceChildren(
      styled(element("div", "ramp"), { background: `linear-gradient(to right, ${ramp.join()})` }),
      element("div", "ends number", ...ends.map((end) => element("span", "", end))),
    );
    if (known.length < nDots) {
      byId("legend").append(element("p", "quiet", `Grey: ${counted(nDots - known.length, "row")} with no value here.`));
    }
  }

  /** Name the classes, or those that make up the selection if there is one. */
  showNames() {
    const { column } = this.choice;
    if (!column || !byId("show-names").checked) return this.names.show([]);
    const selected = this.map.selected;
    const present = largestFirst(countClasses(column, selected.length ? selected : column.classOfDot.keys()));
    const coloured = present.filter(({ dot }) => dot !== null);
    if (selected.length === 0) return this.names.show(coloured);
    const isSelected = new Set(selected);
    const named = coloured.flatMap((one) => {
      if (isSelected.has(one.dot)) return [one];
      if (one.count < MIN_NAMED_SHARE * selected.length) return [];
      return [{ ...one, dot: selected.find((dot) => column.classOfDot[dot] === one.number) }];
    });
    this.names.show(named);
  }
}

/** The numbers at the ramp's ends, from the sorted ones. */
function rampEnds(known) {
  if (known.length === 0) return [NaN, NaN];
  const nBeyond = Math.floor(TAIL * known.length);
  const inner = [known[nBeyond], known.at(-1 - nBeyond)];
  return inner[0] < inner[1] ? inner : [known[0], known.at(-1)];
}
