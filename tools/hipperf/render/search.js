"use strict";
// Searches and sorts a table in a box of the class "sheet". Each row has a tbody of its own.

for (const sheet of document.querySelectorAll(".sheet")) {
  const bar = sheet.previousElementSibling, [input, count] = bar.children;
  const table = sheet.firstElementChild, rows = [...table.tBodies];
  const texts = (row) => [...row.rows[0].cells].map((cell) => cell.textContent.trim());
  const cells = new Map(rows.map((row) => [row, texts(row)]));
  const headings = [...table.tHead.rows[0].cells];
  const byName = new Intl.Collator("en", { numeric: true }).compare;

  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = cells.get(row).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    count.textContent = `${shown} of ${rows.length} rows. A heading sorts them.`;
  };
  input.oninput();
  bar.hidden = false;

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const number = (text) => parseFloat(text.replaceAll(",", ""));
      const order = heading.classList.contains("number") ? (a, b) => number(a) - number(b) : byName;
      // Empty cells come last in both directions.
      const compare = (a, b) => !a - !b || sign * order(a, b);
      rows.sort((a, b) => compare(cells.get(a)[column], cells.get(b)[column]));
      for (const row of rows) table.append(row);
      sheet.scrollTop = 0;
    };
  });
}
