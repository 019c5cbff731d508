// Making elements and writing numbers. Text enters the page only as text nodes, and never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

/** A line of a list, which does something when clicked. */
function entry(title, onClick, ...children) {
  const button = element("button", "entry", ...children);
  button.title = title;
  button.addEventListener("click", onClick);
  return button;
}

const swatch = (colour) => styled(element("span", "swatch"), { background: colour });
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shortened = (text, limit) => (text.length > limit ? text.slice(0, limit - 1) + "…" : text);
const withCommas = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Three digits, or all those before the point. */
function rounded(value) {
  if (Number.isNaN(value)) return "none";
  const isLong = Math.abs(value) >= 1000 && Math.abs(value) < 1e15;
  return String(isLong ? Math.round(value) : Number(value.toPrecision(3)));
}
