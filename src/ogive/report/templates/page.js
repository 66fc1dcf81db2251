const specs = JSON.parse(document.getElementById("specs").textContent);
const options = {
  renderer: "svg",
  actions: { export: true, source: false, compiled: false, editor: false },
};

await Promise.all(
  specs.map((spec, n) => window.vegaEmbed(`#chart-${n}`, { ...spec, width: "container" }, options)),
);
document.body.dataset.drawn = specs.length;

function sortKey(cell) {
  const text = cell.textContent.trim();
  return cell.className === "t" ? text : text ? Number(text.replace(/[,%<]/g, "")) : -Infinity;
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("keydown", (event) => event.key === "Enter" && heading.click());
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const other of table.querySelectorAll("th")) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
    rows.sort(([a], [b]) => sign * ((a > b) - (a < b)));
    table.tBodies[0].append(...rows.map(([, row]) => row));
  });
}
