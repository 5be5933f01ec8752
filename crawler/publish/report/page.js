"use strict";
// The table of sites. table.py describes the chunks. Text from pages is only ever set as textContent.

const PAGE = 50, WIDTH = 12, NO_CONFIDENCE = 0xffff;
const $ = id => document.getElementById(id);
const legend = JSON.parse($("legend").textContent);
const numbers = new Uint8Array(legend.total * WIDTH), view = new DataView(numbers.buffer);
const chunks = [], orders = {};
let loaded = 0, matches = new Uint32Array(), start = 0, painting = 0;

const stateOf = row => numbers[row * WIDTH];
const standingOf = row => numbers[row * WIDTH + 1];
const confidenceOf = row => view.getUint16(row * WIDTH + 2, true);
const labelsOf = row => view.getUint32(row * WIDTH + 4, true);
const demandOf = row => view.getUint32(row * WIDTH + 8, true);
const SORT_KEYS = {
  demand: row => legend.ranked ? demandOf(row) || 2 ** 32 : 2 ** 32 - demandOf(row),
  sure: row => confidenceOf(row) === NO_CONFIDENCE ? NO_CONFIDENCE : 1000 - confidenceOf(row),
  doubtful: confidenceOf,
};

function unpack(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
}

async function load(script) {
  const [packedNumbers, packedText, details] = script.textContent.split(" ");
  script.remove();
  const [buffer, text] = await Promise.all([unpack(packedNumbers).arrayBuffer(), unpack(packedText).text()]);
  const starts = new Uint32Array(buffer.byteLength / WIDTH + 1);
  for (let n = 1; n < starts.length; n++) starts[n] = text.indexOf("\n", starts[n - 1]) + 1;
  numbers.set(new Uint8Array(buffer), loaded * WIDTH);
  chunks.push({text, starts, details});
  loaded += starts.length - 1;
}

function search(query) {
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"), hit = new Uint8Array(loaded);
  chunks.forEach(({text, starts}, index) => {
    let line = 0;
    pattern.lastIndex = 0;
    while (pattern.test(text)) {
      while (starts[line + 1] < pattern.lastIndex) line++;
      hit[index * legend.chunk + line] = 1;
      pattern.lastIndex = starts[line + 1];
    }
  });
  return hit;
}

function sorted(name) {
  if (orders[name]?.length !== loaded) {
    const keys = new Float64Array(loaded).map((_, row) => SORT_KEYS[name](row));
    orders[name] = new Uint32Array(loaded).map((_, row) => row).sort((a, b) => keys[a] - keys[b] || a - b);
  }
  return orders[name];
}

function filter() {
  const query = $("search").value.trim().replace(/^https?:\/\/(?:www\.)?([^/]+).*/i, "$1"), label = $("label").value;
  const hit = query && search(query), order = $("order").value && sorted($("order").value);
  const state = legend.states.indexOf($("state").value), standing = legend.standings.indexOf($("standing").value);
  const labelled = legend.labels.map(set => !label || (set.length ? set.includes(label) : label === "(none)"));
  const found = new Uint32Array(loaded);
  let count = 0;
  for (let n = 0; n < loaded; n++) {
    const row = order ? order[n] : n;
    if ((!hit || hit[row]) && (state < 0 || stateOf(row) === state) && (!standing || standingOf(row) === standing)
        && labelled[labelsOf(row)]) found[count++] = row;
  }
  matches = found.subarray(0, count);
  return show(0);
}

function element(tag, className, text = "") {
  const shown = text.replace(/[\u0000-\u001f\u202a-\u202e\u2066-\u2069]/g, " ");
  return Object.assign(document.createElement(tag), {className, textContent: shown, title: shown});
}

function cell(className, ...children) {
  const td = element("td", className);
  td.append(...children.filter(Boolean));
  return td;
}

function meter(confidence, tone) {
  const bar = element("i", `meter ${tone}`);
  bar.style.setProperty("--fill", `${confidence / 10}%`);
  return [bar, `${confidence / 10}%`];
}

async function draw(row, opened) {
  const chunk = chunks[Math.floor(row / legend.chunk)], line = row % legend.chunk;
  if (!opened.has(chunk)) opened.set(chunk, unpack(chunk.details).text().then(text => text.split("\n")));
  const [day, reason, words, offsite, selfLabel, because] = JSON.parse((await opened.get(chunk))[line]);
  const [site, title] = chunk.text.slice(chunk.starts[line], chunk.starts[line + 1] - 1).split("\t");
  const labels = legend.labels[labelsOf(row)], confidence = confidenceOf(row), scored = confidence !== NO_CONFIDENCE;
  const standing = legend.standings[standingOf(row)], tone = labels.length ? "judged" : "unsure";
  const notes = [because, selfLabel && `calls itself ${selfLabel}`, offsite && `redirects to ${offsite}`];
  const tr = element("tr", "");
  tr.append(
    cell("", element("div", "", site), element("small", "", title)),
    cell("", element("div", scored ? "" : "quiet", legend.states[stateOf(row)])),
    cell("", scored && element("span", `pill ${standing === "listed" && labels.length ? standing : tone}`, labels.join(", ") || "no label")),
    cell("", ...(scored ? meter(confidence, tone) : [])),
    cell("", standing && element("span", `pill ${standing}`, standing)),
    cell("", element("div", "", reason || words.join(", ")), element("small", "", notes.filter(Boolean).join("; "))),
    cell("number", demandOf(row) && demandOf(row).toLocaleString("en")),
    cell("quiet", new Date(day * 864e5).toISOString().slice(0, 10)),
  );
  return tr;
}

async function show(from) {
  const turn = ++painting, opened = new Map(), count = n => n.toLocaleString("en");
  start = from;
  $("sites").ariaBusy = "true";
  const rows = await Promise.all(Array.from(matches.subarray(from, from + PAGE), row => draw(row, opened)));
  if (turn !== painting) return;
  $("rows").replaceChildren(...rows);
  const range = `${count(from + 1)}–${count(from + rows.length)} of ${count(matches.length)}`;
  $("found").textContent = (rows.length ? range : "No sites match") + (loaded < legend.total ? " so far" : "");
  $("previous").disabled = from === 0;
  $("next").disabled = from + PAGE >= matches.length;
  $("sites").ariaBusy = String(loaded < legend.total);
}

async function main() {
  let typing;
  $("search").addEventListener("input", () => {
    clearTimeout(typing);
    $("sites").ariaBusy = "true";
    typing = setTimeout(filter, chunks.length > 1 ? 120 : 0);
  });
  for (const id of ["label", "state", "standing", "order"]) $(id).addEventListener("change", filter);
  $("previous").addEventListener("click", () => show(start - PAGE));
  $("next").addEventListener("click", () => show(start + PAGE));
  for (const bar of document.querySelectorAll(".bar")) bar.addEventListener("click", () => {
    $("label").value = $("state").value = "";
    $(bar.dataset.facet).value = bar.dataset.value;
    filter();
    $("sites").scrollIntoView({behavior: "smooth"});
  });
  for (const script of document.querySelectorAll(".chunk")) {
    await load(script);
    if (chunks.length === 1 && loaded < legend.total) await filter();
  }
  await filter();
}

main();
