// The audit's sentences, and its lines over the map, each kind with a switch.

function showFindings(audit, map, colouring, selection) {
  byId("audit").hidden = false;
  byId("sentences").append(...audit.sentences.map((text) => linkedSentence(text, selection)));
  audit.loops.forEach((loop, i) => {
    const button = element("button", `loop ${loop.verdict}`, `${i + 1} ${loop.verdict}`);
    button.title = `Colour by the phase of loop ${i + 1}`;
    button.addEventListener("click", () => colouring.chooseWhere((choice) => choice.loop === loop));
    byId("loops").append(button);
  });
  byId("loops").hidden = audit.loops.length === 0;

  const ofLoops = (key) => audit.loops.map((loop) => loop[key]);
  addLayer(map, "Cycles of the data's loops", ofLoops("cycle"), true, { colour: "#1d2430", width: 1.2 });
  addLayer(map, "Tears", ofLoops("tears"), true, { colour: "#e11d48", width: 2.5 });
  addLayer(map, "Rings that the data lacks", audit.falseLoops, true, { colour: "#7c3aed", width: 2, dash: "dashed" });
  addLayer(map, "Most stretched edges", [audit.stretchedEdges], false, { colour: "#d97706", width: 1.2 });
}

/** Where a sentence names rows, a click selects them. */
function linkedSentence(text, selection) {
  const parts = text.split(new RegExp(`(${NAMED_ROWS.source})`, "i")).map((part, i) => {
    if (i % 2 === 0) return part;
    const link = element("button", "link", part);
    link.addEventListener("click", () => selection.searchFor(part));
    return link;
  });
  return element("p", "", ...parts);
}

function addLayer(map, name, groups, isOn, { colour, width, dash = "solid" }) {
  const ends = groups.flatMap((group) => Array.from(group));
  if (ends.length === 0) return;
  const lines = map.addLines(ends, colour, width, dash);
  const box = element("input", "");
  box.type = "checkbox";
  box.checked = isOn;
  lines.visible = isOn;
  box.addEventListener("change", () => (lines.visible = box.checked));
  const sample = styled(element("span", "stroke"), { borderTopColor: colour, borderTopStyle: dash });
  byId("layers").append(element("label", "entry", box, sample, name));
}
