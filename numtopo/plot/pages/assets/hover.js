// What a row holds, shown beside the pointer.

const MAX_HOVER_COLUMNS = 16;
const MAX_HOVER_LETTERS = 500;
const GAP = 14; // Between the dot and its card, in pixels.

function watchPointer(content, map, colouring) {
  const hide = () => {
    byId("tooltip").hidden = true;
    byId("marker").hidden = true;
  };
  const follow = (event) => {
    const frame = map.container.getBoundingClientRect();
    const isDragging = event.buttons !== 0;
    const dot = isDragging ? null : map.dotAt(event.clientX - frame.left, event.clientY - frame.top);
    if (dot === null) hide();
    else showCard(map, dot, cardOf(content, colouring, dot));
  };
  map.container.addEventListener("pointermove", follow);
  map.container.addEventListener("click", follow); // A finger cannot hover.
  map.container.addEventListener("pointerleave", hide);
  map.addEventListener("move", hide);
}

function cardOf({ rows, columns, audit, pictures }, { choice, numbers }, dot) {
  const facts = [["row", String(rows[dot] + 1)]];
  const listed = columns.filter((column, i) => i < MAX_HOVER_COLUMNS || column.name === choice.name);
  for (const column of listed) facts.push([column.name, shownCell(column, dot)]);
  const isListed = choice.group === "Columns" || choice.ramp === "error";
  if (numbers && !isListed && Number.isFinite(numbers[dot])) facts.push([choice.name, rounded(numbers[dot])]);
  if (audit && Number.isFinite(audit.rowErrors[dot])) facts.push(["row error", rounded(audit.rowErrors[dot])]);

  const terms = facts.flatMap(([name, value]) => [element("dt", "quiet cut", name), element("dd", "", value)]);
  const list = element("dl", "", ...terms);
  return dot < pictures?.count ? [pictures.show(dot, 112), list] : [list];
}

/** A measurement loses its digits past the first six after the point and its zeros. */
function shownCell({ cells, classes }, dot) {
  return classes ? shortened(cells[dot], MAX_HOVER_LETTERS) : cells[dot].replace(/(\.0*\d{6})\d+/, "$1…");
}

function showCard(map, dot, parts) {
  const [x, y] = map.projection()(dot);
  const card = byId("tooltip");
  card.replaceChildren(...parts);
  card.hidden = false;
  const fitsOnTheRight = x + GAP + card.offsetWidth <= map.width;
  const left = fitsOnTheRight ? x + GAP : Math.max(x - GAP - card.offsetWidth, 0);
  const top = clamp(y + GAP, 0, map.height - card.offsetHeight);
  styled(card, { left: `${left}px`, top: `${top}px` });
  styled(byId("marker"), { left: `${x}px`, top: `${y}px` }).hidden = false;
}
