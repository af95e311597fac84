"use strict";
// Pages through adoptions.csv, which the page holds deflated.

const ROWS_A_PAGE = 100;
const CSV_CELL = /("[^"]*(?:""[^"]*)*"|[^,"\r\n]*)(,|\r\n)/gy;

function csvRows(text) {
  const rows = [[]];
  for (const [, cell, end] of text.matchAll(CSV_CELL)) {
    rows.at(-1).push(cell.startsWith('"') ? cell.slice(1, -1).replaceAll('""', '"') : cell);
    if (end !== ",") rows.push([]);
  }
  return rows.slice(1, -1);
}

async function listAdoptions(root) {
  const text = await inflated(root.dataset.csv).text();
  const rows = csvRows(text);
  const [filter, slider] = [root.querySelector("select"), root.querySelector("input")];
  if (rows.length === Number(root.dataset.count)) {
    root.querySelector("a").href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  }
  const robots = [...new Set(rows.map(([, robot]) => robot))];
  robots.sort(new Intl.Collator("en", { numeric: true }).compare);
  filter.append(...robots.map((name) => new Option(name)));
  const show = () => {
    const chosen = rows.filter(([, robot]) => !filter.value || robot === filter.value);
    slider.max = Math.max(Math.ceil(chosen.length / ROWS_A_PAGE) - 1, 0);
    const first = slider.value * ROWS_A_PAGE;
    const shown = chosen.slice(first, first + ROWS_A_PAGE);
    root.querySelector("output").textContent = `${first + 1} to ${first + shown.length} of ${chosen.length}`;
    root.querySelector("tbody").replaceChildren(...shown.map(([tick, robot, donors, train, program]) => {
      const line = element("tr", "");
      const score = train && Number(Number(train).toPrecision(3));
      line.append(...[tick, robot, donors || "itself", score, program].map((cell) => element("td", cell)));
      return line;
    }));
    root.querySelector(".tall").scrollTop = 0;
  };
  slider.oninput = show;
  filter.onchange = () => {
    slider.value = 0;
    show();
  };
  show();
}

document.querySelectorAll(".adoptions").forEach(listAdoptions);
