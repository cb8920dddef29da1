// The address is the only state: a choice changes the address, and the page shows what the address says.
"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent); // from lookup.lua
const AXES = ["operation", "ordering", "failure", "scope", "space", "options"];
const SIDE = ["target", "mode", "edition"];
const CELLS = data.cells.map((text, index) =>
  Object.fromEntries([["index", index], ...text.split(",").map((value, axis) => [AXES[axis], value])]));
const OPTIONS = [...new Set(CELLS.flatMap(cell => cell.options.split(" ")).filter(Boolean))];
const USUAL = { operation: "load", ordering: "acquire", scope: "agent" };
const ALIASES = new Map(Object.entries({ rmw: "atomicrmw", relaxed: "monotonic", "acq-rel": "acq_rel",
  "seq-cst": "seq_cst", "non-atomic": "none", flat: "generic", "system-one-as": "one-as", "no tag": "all" }));
const LABELS = { none: "none (not atomic)", "one-as": "one-as (system)" };
const DONE = { invalidate: "invalidated", writeback: "written back" };
const unique = values => [...new Set(values)];
let shown; // the address of what is on the page

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}
const paragraph = text => text && element("p", {}, text);

// Reading the address

// Gives the value that the address names, or else the fallback and a complaint.
function choose(wanted, key, values, fallback, complaints) {
  const given = wanted.get(key), word = given?.trim().toLowerCase().replace(/:.*/, ""); // as in gfx942:xnack-
  const found = values.find(value => value.toLowerCase() === word);
  if (given && found === undefined) complaints.push(`${key} “${given}”`);
  return found ?? fallback;
}

// A target, a mode and an edition. The second of two differs from the first in something, unless the address insists.
function chooseSide(wanted, prefix, complaints, first) {
  const names = data.processors.map(each => each.name), usual = data.processors.find(each => each.preferred);
  const target = choose(wanted, prefix + "target", names, first ? first.target : usual?.name ?? names[0], complaints);
  const processor = data.processors[names.indexOf(target)], { modes, editions } = processor;
  const like = (values, value, fallback) => values.includes(value) ? value : fallback;
  let mode = like(modes, first?.mode, modes[0]), edition = like(editions, first?.edition, editions.at(-1));
  if (target === first?.target && !wanted.get(prefix + "mode") && !wanted.get(prefix + "edition")) {
    if (modes.length > 1) mode = modes.find(each => each !== first.mode);
    else edition = editions.at(editions.indexOf(first.edition) - 1);
  }
  mode = choose(wanted, prefix + "mode", modes, mode, complaints);
  edition = choose(wanted, prefix + "edition", editions, edition, complaints);
  const ids = data.maps[data.profiles[[edition, processor.kind, mode].join(" ")]].split(" ");
  return { target, mode, edition, processor, sequenceOf: cell => data.sequences[ids[cell.index]] };
}

// Narrows the cells by the axis that was just chosen, then by the others in the address, then by the usual values.
function chooseCell(wanted, cells, chosenLast, complaints) {
  const narrow = (axis, value) => {
    const left = cells.filter(cell => cell[axis] === value);
    cells = left.length ? left : cells;
    return left.length;
  };
  for (const axis of unique([chosenLast, ...AXES]).filter(each => AXES.includes(each) && wanted.has(each))) {
    const word = wanted.get(axis).trim().toLowerCase(), words = word.split(/[ ,]+/).filter(each => each !== "none");
    const inOrder = [...OPTIONS.filter(each => words.includes(each)), ...words.filter(each => !OPTIONS.includes(each))];
    if (!narrow(axis, axis === "options" ? inOrder.join(" ") : ALIASES.get(word) ?? word))
      complaints.push(`${axis} “${wanted.get(axis)}”`);
  }
  for (const axis of AXES) narrow(axis, USUAL[axis]) || narrow(axis, cells[0][axis]);
  return cells[0];
}

// Writing sequences

const stepsOf = form => form.map(id => data.steps[id]);
const codeOf = sequence => sequence.forms.map(form => comparable(form).map(step => step.text)).join(" or ");
const sideName = side =>
  [side.target, side.processor.modes.length > 1 && side.mode, side.edition].filter(Boolean).join(", ");
const cellName = cell => AXES.map(axis => cell[axis])
  .filter((word, axis) => word && !(AXES[axis] === "ordering" && word === "none") && word !== "all").join(" ");

// The order of waits that follow each other means nothing.
function comparable(form) {
  let run = 0;
  return stepsOf(form).map(step => ({ step, run: step.action === "wait" ? run : (run += 2) - 1 }))
    .sort((a, b) => a.run - b.run || (a.step.text < b.step.text ? -1 : 1)).map(each => each.step);
}

const otherForms = sequence => sequence?.forms.slice(1).flatMap(form => [paragraph("Or:"), stepList(stepsOf(form))]);

function stepList(steps) {
  if (!steps.length) return paragraph("No instruction is needed.");
  return element("ol", {}, unique(steps.map(step => step.number)).map(number => {
    const parts = steps.filter(step => step.number === number);
    return element("li", {}, parts.map(step => element("code", { className: step.action }, step.text)),
      paragraph(parts[0].reason), paragraph(parts[0].meaning));
  }));
}

// The longest common subsequence, where steps with one mnemonic pair up too, at a lower score.
function align(left, right) {
  const kind = step => step.text.replace(/^\S*_(load|store|atomic)\b.*| .*/, "$1");
  const score = (a, b) => a.text === b.text ? 3 : kind(a) === kind(b) ? 2 : a.action && a.action === b.action ? 1 : -1;
  const best = left.concat(0).map(() => []);
  for (let i = left.length; i >= 0; i--)
    for (let j = right.length; j >= 0; j--) {
      const then = (gain, row, rest) => ({ total: gain + rest.total, rows: [row, ...rest.rows] });
      best[i][j] = [
        left[i] && right[j] && then(score(left[i], right[j]), [left[i], right[j]], best[i + 1][j + 1]),
        left[i] && then(0, [left[i], null], best[i + 1][j]), right[j] && then(0, [null, right[j]], best[i][j + 1]),
      ].filter(Boolean).sort((a, b) => b.total - a.total)[0] ?? { total: 0, rows: [] };
    }
  return best[0][0].rows;
}

function sideBySide(titles, left, right) {
  const cell = (step, other) => {
    if (!step) return element("td", {}, paragraph("—"));
    const words = step.text.split(" ").flatMap(word =>
      [other?.text.split(" ").includes(word) ? word : element("mark", {}, word), " "]).slice(0, -1);
    return element("td", {}, element("code", { className: step.action ?? "" }, words), paragraph(step.meaning));
  };
  return element("table", { className: "pair" },
    element("tr", {}, ["", ...titles].map(title => element("th", {}, title))),
    align(left, right).map(([a, b]) => element("tr", { className: a?.text === b?.text ? "" : "differs" },
      element("td", {}, a?.text === b?.text ? "" : "≠"), cell(a, b), cell(b, a))));
}

function errataBox(sequence) {
  if (!sequence?.errata) return null;
  const own = sequence.errata.map(id => ({ id, ...data.errata[id] })), bare = text => ({ text });
  const isCode = !/^no (row|instruction)$/.test(sequence.printed);
  return element("div", { className: ["erratum", ...own.map(each => each.status)].join(" ") },
    own.flatMap(each => [element("h3", { title: data.statuses[each.status] }, `Erratum ${each.id} (${each.status})`),
      paragraph(`${each.problem} ${each.correction}`)]),
    sideBySide(["The manual printed" + (isCode ? "" : " " + sequence.printed), "Corrected"],
      isCode ? sequence.printed.split("; ").map(bare) : [], stepsOf(sequence.forms[0]).map(step => bare(step.text))));
}

function cachesSection(side, sequence) {
  const caches = data.caches[side.processor.isa], steps = stepsOf(sequence?.forms[0] ?? []);
  if (!caches) return null;
  const picture = element("div", { className: "picture", innerHTML: caches.svg });
  for (const box of picture.querySelectorAll("[data-level]")) {
    const marks = unique(steps.flatMap(step => step.levels[box.dataset.level] ?? []));
    box.querySelectorAll(".mark").forEach((line, index) => {
      line.textContent = DONE[marks[index]] ?? marks[index] ?? "";
      if (DONE[marks[index]]) [box, line].forEach(each => each.classList.add(marks[index]));
    });
  }
  const named = unique(steps.flatMap(step => step.meaning?.match(/\w+/g) ?? []))
    .filter(word => Object.hasOwn(data.policies, word));
  const terms = (className, pairs) => element("dl", { className },
    pairs.flatMap(([term, meaning]) => [element("dt", {}, term), element("dd", {}, meaning)]));
  return element("section", {}, element("h2", {}, "Caches of " + side.processor.family),
    side.processor.modes.length > 1 && paragraph(`Mode ${side.mode}: ${data.modes[side.mode]}`), picture,
    terms("policies", named.map(name => [name, data.policies[name]])),
    terms("levels", caches.levels.map(([name, sharer, meaning]) => [`${name}: one for each ${sharer}`, meaning])));
}

function oneSide(side, cell) {
  const sequence = side.sequenceOf(cell);
  return element("div", { className: "columns" },
    element("section", {}, element("h2", { id: "cell" }, `${cellName(cell)} on ${sideName(side)}`),
      sequence.why.map(paragraph),
      element("div", { id: "steps" }, stepList(stepsOf(sequence.forms[0]))), otherForms(sequence),
      errataBox(sequence)),
    cachesSection(side, sequence));
}

function twoSides(sides, cell) {
  const sequences = sides.map(side => side.sequenceOf(cell));
  const shared = CELLS.filter(each => sides.every(side => side.sequenceOf(each)));
  const differing = shared.filter(each => codeOf(sides[0].sequenceOf(each)) !== codeOf(sides[1].sequenceOf(each)));
  const next = differing.find(each => each.index > cell.index) ?? differing[0];
  const lacking = sides.find(side => !side.sequenceOf(cell));
  const verdict = lacking ? `This operation cannot occur on ${sideName(lacking)}.`
    : differing.includes(cell) ? "The marked steps differ." : "The code is the same.";
  const goToNext = () => go(AXES.map(axis => [axis, next[axis]]));
  return [
    element("h2", { id: "cell" }, cellName(cell)),
    element("p", { id: "verdict" }, `${verdict} Of the ${shared.length} operations that both have, ` +
      `${differing.length} differ. `,
      next && element("button", { id: "next", onclick: goToNext }, "Next difference")),
    sideBySide(sides.map(sideName), ...sequences.map(sequence => comparable(sequence?.forms[0] ?? []))),
    element("div", { className: "columns" }, sides.map((side, index) => element("div", {},
      sequences[index]?.why.map(paragraph), otherForms(sequences[index]), errataBox(sequences[index]),
      cachesSection(side, sequences[index])))),
  ];
}

// The two views. Each gives the address of what it shows.

function offer(key, values, value, labels = {}) {
  const select = byId("pick-" + key);
  select.replaceChildren(...unique(values).map(each => new Option(labels[each] ?? each, each, false, each === value)));
  select.parentNode.hidden = !value || (select.length < 2 && !key.endsWith("edition"));
}

function offerSide(prefix, side) {
  byId(`pick-${prefix}target`).value = side?.target ?? "";
  offer(prefix + "mode", side?.processor.modes ?? [], side?.mode);
  offer(prefix + "edition", side?.processor.editions ?? [], side?.edition);
  return side ? SIDE.map(key => [prefix + key, side[key]]) : [];
}

function showSequences(wanted, chosenLast, complaints) {
  const first = chooseSide(wanted, "", complaints);
  const second = SIDE.some(key => wanted.get("vs-" + key)) ? chooseSide(wanted, "vs-", complaints, first) : null;
  const cells = CELLS.filter(each => first.sequenceOf(each) || second?.sequenceOf(each));
  const cell = chooseCell(wanted, cells, chosenLast, complaints);
  AXES.slice(0, -1).forEach((axis, index) => {
    const alike = cells.filter(each => AXES.slice(0, index).every(earlier => each[earlier] === cell[earlier]));
    offer(axis, alike.map(each => each[axis]), cell[axis], axis === "space" ? {} : LABELS);
  });
  byId("pick-space").previousSibling.data = /fence|barrier/.test(cell.operation) ? "memory that it fences" : "space";
  // The marks of plain accesses are always on offer, since few would look for them under an ordering.
  for (const option of OPTIONS) {
    const box = byId("pick-" + option);
    box.checked = cell.options.split(" ").includes(option);
    box.parentNode.hidden = !cells.some(each =>
      each.options.includes(option) && (each.ordering === "none" || each.operation === cell.operation));
  }
  byId("answer").replaceChildren(...[second ? twoSides([first, second], cell) : oneSide(first, cell)].flat());
  document.title = `${cellName(cell)} on ${first.target}${second ? " and " + second.target : ""}`;
  return [...offerSide("", first), ...AXES.map(axis => [axis, cell[axis]]), ...offerSide("vs-", second)];
}

// Gathers all that the tables say of each space that has the word as a name, a spelling or a number.
function showSpaces(wanted) {
  const given = wanted.get("find") ?? "", word = given.trim().toLowerCase().replace(/^addrspace\((.*)\)$/, "$1");
  const headings = row => row.closest("table").rows[0].cells, spaceOf = row => row.cells[0].textContent;
  const rows = [...byId("overview").querySelectorAll("tr:has(td)")]
    .filter(row => word && headings(row)[0].textContent === "Space");
  const namesIn = cell => [...cell.cellIndex ? cell.querySelectorAll("code, b") : [cell]]
    .map(name => name.textContent.toLowerCase());
  const having = test => rows.filter(row => [...row.cells].flatMap(namesIn).some(test)).map(spaceOf);
  const isWord = name => name === word || name.replace(/^[._]+|_+$/g, "") === word; // PTX's .local is private memory
  const exact = having(isWord);
  const found = unique(exact.length ? exact : having(name => name.includes(word)));
  const fact = cell => element("tr", { className: namesIn(cell).some(isWord) ? "differs" : "" },
    element("th", {}, headings(cell.parentNode)[cell.cellIndex].textContent), cell.cloneNode(true));
  byId("matches").replaceChildren(...found.map(space => element("section", {}, element("h2", {}, space),
    element("table", {}, rows.filter(row => spaceOf(row) === space)
      .flatMap(row => [...row.cells].slice(1).filter(cell => cell.textContent).map(fact))))));
  byId("overview").hidden = found.length > 0;
  byId("find").value = given;
  byId("found").textContent = !word ? ""
    : found.length ? `“${given}” can mean: ${found.join(", ")}.` : `No space is called “${given}”.`;
  document.title = "Address spaces";
  return [["view", "spaces"], ["find", given]];
}

// Navigation

const views = { sequences: { show: showSequences, address: "" }, spaces: { show: showSpaces, address: "view=spaces" } };
const KEYS = ["view", "find", ...AXES, ...SIDE, ...SIDE.map(key => "vs-" + key)];

// Gives what it could not honour.
function show(wanted, chosenLast) {
  const complaints = [...wanted.keys()].filter(key => !KEYS.includes(key)).map(key => `“${key}”`);
  const view = choose(wanted, "view", Object.keys(views), wanted.has("find") ? "spaces" : "sequences", complaints);
  for (const name in views) {
    byId(name).hidden = name !== view;
    byId("to-" + name).ariaCurrent = name === view;
  }
  shown = new URLSearchParams(views[view].show(wanted, chosenLast, complaints).filter(([, value]) => value));
  views[view].address = shown.toString();
  byId("notice").textContent = "";
  return complaints;
}

function followAddress() {
  const pairs = [...new URLSearchParams(location.hash.slice(1))].map(([key, value]) => [key.toLowerCase(), value]);
  const complaints = show(new URLSearchParams(pairs));
  if (complaints.length)
    byId("notice").textContent = `The address asked for ${complaints.join(" and ")}, which is unknown or does not go ` +
      "with the rest. The page shows another choice in its place.";
  if ("#" + shown !== location.hash) history.replaceState(null, "", "#" + shown);
}

// What no longer fits gives way to the change, and the pickers show that.
function go(changes, from = shown, isNewEntry = true) {
  const wanted = new URLSearchParams(from);
  for (const [key, value] of changes) wanted.set(key, value);
  show(wanted, changes[0]?.[0]);
  if ("#" + shown !== location.hash) history[isNewEntry ? "pushState" : "replaceState"](null, "", "#" + shown);
}

function addPicker(group, key, label) {
  const select = element("select", { id: "pick-" + key });
  const cleared = key === "vs-target" ? [["vs-mode", ""], ["vs-edition", ""]] : [];
  select.onchange = () => go([[key, select.value], ...cleared]);
  byId(group).append(element("label", {}, label, select));
  return select;
}

for (const axis of AXES.slice(0, -1)) addPicker("pick-cell", axis, axis === "failure" ? "ordering on failure" : axis);
for (const option of OPTIONS) {
  const box = element("input", { id: "pick-" + option, type: "checkbox" });
  box.onchange = () => {
    const ticked = OPTIONS.filter(each => byId("pick-" + each).checked).join(" ");
    go([["options", !box.checked || CELLS.some(cell => cell.options === ticked) ? ticked : option]]);
  };
  byId("pick-cell").append(element("label", {}, box, option === "returns" ? "returns the old value" : option));
}
for (const [group, prefix] of [["pick-first", ""], ["pick-second", "vs-"]]) {
  const [targets] = SIDE.map(key => addPicker(group, prefix + key, key));
  if (prefix) targets.append(new Option("nothing", ""));
  targets.append(...unique(data.processors.map(each => each.family)).map(label => element("optgroup", { label },
    data.processors.filter(each => each.family === label).map(each => new Option(each.name)))));
}
for (const name in views) byId("to-" + name).onclick = () => go([], views[name].address);
byId("find").oninput = () => go([["find", byId("find").value]], shown, false);
byId("search").onsubmit = event => event.preventDefault();
addEventListener("hashchange", followAddress);
followAddress();
