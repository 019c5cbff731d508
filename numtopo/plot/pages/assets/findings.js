// The audit's sentences, and its lines over the map, each kind with a switch.

function showFindings(audit, map) {
  byId("audit").hidden = false;
  byId("sentences").append(...audit.sentences.map((sentence) => element("p", "", sentence)));
  const cycles = audit.loops.map((loop) => loop.cycle);
  const tears = audit.loops.map((loop) => loop.tears);
  const stretched = [audit.stretchedEdges];
  addLayer(map, "Most stretched edges", stretched, false, { colour: "#d97706", width: 1.2, dash: "solid" });
  addLayer(map, "Rings that the data lacks", audit.falseLoops, true, { colour: "#7c3aed", width: 2, dash: "dashed" });
  addLayer(map, "Cycles of the data's loops", cycles, true, { colour: "#1d2430", width: 1.5, dash: "solid" });
  addLayer(map, "Tears", tears, true, { colour: "#e11d48", width: 3, dash: "solid" });
}

function addLayer(map, name, groups, isOn, style) {
  const ends = groups.flatMap((group) => Array.from(group));
  if (ends.length === 0) return;
  const lines = map.addLines(ends, style);
  const box = element("input", "");
  box.type = "checkbox";
  box.checked = isOn;
  lines.visible = isOn;
  box.addEventListener("change", () => (lines.visible = box.checked));
  const sample = styled(element("span", "stroke"), { borderTopColor: style.colour, borderTopStyle: style.dash });
  byId("layers").append(element("label", "entry", box, sample, name));
}
