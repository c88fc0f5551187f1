// Unpacks the series, and draws those that the search and the filters select.

const PAGE = 24, NONE = 0xffff;
const byId = (id) => document.getElementById(id);
const machines = JSON.parse(byId("data").textContent);

function spelling(unit) {
  const times = unit === "ns" ? [["s", 1e9], ["ms", 1e6], ["µs", 1e3]] : [];
  const others = [[`G ${unit}`, 1e9], [`M ${unit}`, 1e6], [`k ${unit}`, 1e3]];
  return (value) => {
    const [name, size] = [...times, ...others].find((one) => value >= one[1]) ?? [unit, 1];
    return `${+(value / size).toPrecision(4)} ${name}`;
  };
}

function valuesOf({ machine, column }) {
  const [low, high, isLog] = machine.scales[column], count = machine.days.length;
  machine.bytes ??= atob(machine.levels);
  return machine.days.map((_, night) => {
    const at = 2 * (column * count + night);
    const level = machine.bytes.charCodeAt(at) + 256 * machine.bytes.charCodeAt(at + 1);
    const scaled = low + ((high - low) * level) / (NONE - 1);
    return level === NONE ? null : isLog ? Math.exp(scaled) : scaled;
  });
}

const series = machines.flatMap((machine) =>
  machine.figures.map(([number, metric, unit, better], column) => {
    const [program, name, axes] = machine.cases[number];
    const findings = machine.findings.filter((finding) => column in finding.changes);
    const words = [name, program, metric, axes, machine.name].join(" ").toLowerCase();
    const rank = findings.length ? machine.findings.indexOf(findings[0]) : Number.MAX_VALUE;
    return { machine, column, program, name, metric, unit, better, findings, words, rank };
  }),
);
series.sort((a, b) => a.rank - b.rank || (a.findings.length && !!a.metric - !!b.metric));

function figureOf(one) {
  const figure = element("figure", ""), caption = figure.appendChild(element("figcaption", ""));
  const facts = [one.program, machines.length > 1 && one.machine.name];
  facts.push(one.better === "higher" && "higher is better");
  caption.append(element("b", "", one.name + (one.metric && ` [${one.metric}]`)));
  caption.append(element("span", "note", facts.filter(Boolean).join(", ")));
  for (const finding of one.findings) {
    const change = finding.changes[one.column] || finding.status;
    const badge = element("span", `status ${finding.status}`, change);
    badge.title = `${finding.status}, ${one.machine.days[finding.shape[0]]}`;
    caption.append(badge);
  }
  const values = valuesOf(one), leastSpan = 0.02 * Math.abs(values.find(Boolean) ?? 50);
  const body = figure.appendChild(element("figure", "plot"));
  body.append(...chart(one.machine, values, one.findings, spelling(one.unit), leastSpan));
  return figure;
}

let chosenFinding = null, selected = [];

function isSelected(one, words) {
  const [machine, program, metric, status] =
    ["machine", "program", "metric", "status"].map((id) => byId(id).value);
  const statuses = one.findings.map((finding) => finding.status);
  return (
    words.every((word) => one.words.includes(word)) &&
    (!chosenFinding || one.findings.includes(chosenFinding)) &&
    (!machine || machine === one.machine.name) &&
    (!program || program === one.program) &&
    (!metric || metric === (one.metric || " time")) &&
    (!status || [...statuses, statuses.length ? "changed" : "unchanged"].includes(status))
  );
}

function showMore() {
  const charts = byId("charts"), shown = charts.children.length;
  charts.append(...selected.slice(shown, shown + PAGE).map(figureOf));
  byId("more").hidden = charts.children.length === selected.length;
  const whose = chosenFinding ? ", within the chosen finding" : "";
  byId("count").textContent = `${selected.length} of ${series.length} series match${whose}.`;
}

function update() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  selected = series.filter((one) => isSelected(one, words));
  byId("charts").replaceChildren();
  showMore();
}

function startAgain(finding) {
  byId("filters").reset();
  chosenFinding = finding;
  update();
}

function offer(id, values) {
  for (const value of [...new Set(values)].filter(Boolean).sort()) {
    byId(id).append(new Option(value, value));
  }
}

offer("machine", machines.map((machine) => machine.name));
offer("program", series.map((one) => one.program));
offer("metric", series.map((one) => one.metric));
offer("status", machines.flatMap((machine) => machine.findings.map((one) => one.status)));
byId("machine").hidden = machines.length < 2;
byId("filters").oninput = update;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("more").onclick = showMore;
byId("reset").onclick = () => startAgain(null);

for (const card of document.querySelectorAll(".card")) {
  const [place, number] = card.dataset.key.split(" ");
  const machine = machines[place], finding = machine.findings[number];
  const halves = card.querySelector(".halves"), count = Object.keys(finding.changes).length;
  if (count) {
    halves.firstChild.appendChild(element("button", "", `Show its ${count} series`)).onclick = () => {
      startAgain(finding);
      byId("filters").scrollIntoView();
    };
  }
  if (finding.overview.some((value) => value !== null)) {
    const spell = (value) => `${value > 0 ? "+" : ""}${+value.toFixed(1)}%`;
    const caption = element("figcaption", "note", "The median of its cases, against the nights before");
    const parts = chart(machine, finding.overview, [finding], spell, 2);
    halves.appendChild(element("figure", "overview")).append(caption, ...parts);
  }
}
update();
