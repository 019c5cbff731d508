// Putting the page together.

function describe({ nRows, rows, features, pictures, notes }) {
  const size = counted(nRows, "row");
  byId("size").textContent = rows.length < nRows ? `a sample of ${withCommas(rows.length)} of ${size}` : size;
  const others = [features && "features", pictures && "images"].filter(Boolean).join(" and ");
  if (others) byId("notice").textContent = `This file contains the data's labels and text, and its ${others}.`;
  byId("notes").textContent = notes.join(" ");
}

function connectTools(map) {
  const dragTools = ["move", "lasso"];
  for (const name of dragTools) {
    byId(name).addEventListener("click", () => {
      map.useTool(name);
      for (const other of dragTools) byId(other).setAttribute("aria-pressed", other === name);
    });
  }
  byId("zoom-in").addEventListener("click", () => map.zoom(2));
  byId("zoom-out").addEventListener("click", () => map.zoom(1 / 2));
  byId("reset").addEventListener("click", () => map.fit());
}

async function openPage() {
  const content = await readContent();
  describe(content);
  const map = new MapView(content, byId("map"));
  const colouring = new Colouring(content, map);
  const selection = new SelectionPanel(content, map, colouring);
  if (content.audit) showFindings(content.audit, map, colouring, selection);
  watchPointer(content, map, colouring);
  connectTools(map);
  await map.show();
  byId("status").hidden = true;
}

openPage().catch((error) => {
  byId("status").textContent = `The map cannot be shown: ${error.message}`;
  throw error;
});
