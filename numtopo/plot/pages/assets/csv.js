// The selected rows as a file, written as io/writing.py writes a table.

const FORMULA_START = /^[=+\-@\t\r]/; // A spreadsheet runs a cell that begins like this.
const NUMBER = /^[-+]?(\d+\.?|\d*[.,]\d+)([eE][-+]?\d+)?$/;

function csvCell(text) {
  const inert = FORMULA_START.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  // Some spreadsheets split at semicolons or tabs, and would find a formula after one.
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** The fewest digits that give the same number of its array's type. */
function coordinate(array, dot) {
  if (array instanceof Float64Array) return String(array[dot]);
  const spellings = [6, 7, 8, 9].map((nDigits) => Number(array[dot].toPrecision(nDigits)));
  return String(spellings.find((number) => Math.fround(number) === array[dot]));
}

function csvOf({ rows, x, y, columns, view }, dots) {
  const axes = view.isLine ? [x] : [x, y];
  const ownNames = ["row", ...axes.map((_, i) => `z${i + 1}`)];
  const header = [...ownNames, ...columns.map(({ name }) => (ownNames.includes(name) ? `${name} (input)` : name))];
  const inOrder = [...dots].sort((a, b) => rows[a] - rows[b]);
  const lines = inOrder.map((dot) => [
    String(rows[dot] + 1),
    ...axes.map((axis) => coordinate(axis, dot)),
    ...columns.map(({ cells }) => cells[dot]),
  ]);
  return [header, ...lines].map((cells) => cells.map(csvCell).join() + "\r\n").join("");
}

function saveCsv(content, dots) {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([csvOf(content, dots)], { type: "text/csv" }));
  link.download = "selection.csv";
  link.click();
}
