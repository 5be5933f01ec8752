"use strict";
// Packed rows, which packing.py describes, and a searchable list of them that is drawn a page at a time.
// Text from pages is only ever set as textContent.

const $ = id => document.getElementById(id);
const legend = JSON.parse($("legend").textContent);
const count = n => n.toLocaleString("en");
const date = day => new Date(day * 864e5).toISOString().slice(0, 10);
const escaped = text => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && {className});
  const safe = child => child.replace?.(/[\u0000-\u001f\u202a-\u202e\u2066-\u2069]/g, " ") ?? child;
  made.append(...children.filter(Boolean).map(safe));
  return made;
}

function unpack(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip")));
}

// The host that was typed or pasted, as the run spells it: in punycode, with no www., port or path.
function hostIn(query) {
  try {
    const {hostname} = new URL(/^[a-z]+:\/\//i.test(query) ? query : `http://${query.replace(/^\*?\./, "")}`);
    const isNumber = /^[\d.]+$/.test(hostname) && !query.includes(hostname);  // URL makes an address of "888"
    return isNumber || /\s/.test(query) ? "" : hostname.replace(/\.$/, "").replace(/^www\.(?=.*\.)/, "");
  } catch {
    return "";
  }
}

class Rows {
  constructor(total, width) {
    Object.assign(this, {total, width, loaded: 0, chunks: [], bytes: new Uint8Array(total * width)});
    this.numbers = new DataView(this.bytes.buffer);
  }

  async load(script) {
    const [numbers, lines, details] = script.textContent.split(" ");
    script.remove();
    const [buffer, text] = await Promise.all([unpack(numbers).arrayBuffer(), unpack(lines).text()]);
    const starts = new Uint32Array(buffer.byteLength / this.width + 1);
    for (let n = 1; n < starts.length; n++) starts[n] = text.indexOf("\n", starts[n - 1]) + 1;
    this.bytes.set(new Uint8Array(buffer), this.loaded * this.width);
    this.chunks.push({text, starts, details});
    this.loaded += starts.length - 1;
  }

  byte(row, offset) {
    return this.bytes[row * this.width + offset];
  }

  // `opened` keeps the chunks whose details have been unpacked for this page.
  async read(row, opened) {
    const chunk = this.chunks[Math.floor(row / legend.chunk)], line = row % legend.chunk;
    if (!opened.has(chunk)) opened.set(chunk, unpack(chunk.details).text().then(text => text.split("\n")));
    const texts = chunk.text.slice(chunk.starts[line], chunk.starts[line + 1] - 1).split("\t");
    return [texts, JSON.parse((await opened.get(chunk))[line])];
  }

  // For each row, how well it matches: 4 for the very site, 3 for a page or port of it, 2 for a parent, 1 for a part.
  search(query) {
    const host = hostIn(query), ranks = new Uint8Array(this.loaded), labels = host.split(".");
    const parents = labels.slice(1, -1).map((_, n) => escaped(labels.slice(n + 1).join(".")));
    const patterns = [
      [escaped(query), labels.length > 1 && escaped(host)].filter(Boolean).join("|"),
      parents.length && `^(?:www\\.)?(?:${parents.join("|")})\\t`,
      labels.length > 1 && `^(?:https?://)?(?:www\\.)?${escaped(host)}[:/]`,
      `^(?:${escaped(query)}|(?:www\\.)?${escaped(host || query)})\\t`,
    ];
    patterns.forEach((source, n) => source && this.mark(new RegExp(source, "gim"), ranks, n + 1));
    return ranks;
  }

  mark(pattern, ranks, rank) {
    this.chunks.forEach(({text, starts}, index) => {
      let line = 0;
      pattern.lastIndex = 0;
      while (pattern.test(text)) {
        while (starts[line + 1] < pattern.lastIndex) line++;
        ranks[index * legend.chunk + line] = rank;
        pattern.lastIndex = starts[line + 1];
      }
    });
  }
}

// `view` gives the rows' order, or nothing for their own; a test for each row; the words for none; and `draw`.
class Pages {
  constructor(section, rows, size, view) {
    const find = name => section.querySelector(`[data-part=${name}]`);
    Object.assign(this, {section, rows, size, view, find, start: 0, turn: 0, matches: new Uint32Array()});
    let typing;
    find("search").addEventListener("input", () => {
      clearTimeout(typing);
      section.ariaBusy = "true";
      typing = setTimeout(() => this.filter(), rows.chunks.length > 1 ? 120 : 0);
    });
    for (const select of section.querySelectorAll("select")) select.addEventListener("change", () => this.filter());
    find("previous").addEventListener("click", () => this.show(this.start - size));
    find("next").addEventListener("click", () => this.show(this.start + size));
  }

  async load(scripts) {
    for (const script of scripts) {
      await this.rows.load(script);
      if (this.rows.chunks.length === 1 && this.rows.loaded < this.rows.total) await this.filter();
    }
    await this.filter();
  }

  filter() {
    const query = this.find("search").value.trim().normalize(), ranks = query && this.rows.search(query);
    const order = this.view.order(query), passes = this.view.test(query), {loaded} = this.rows;
    const found = new Uint32Array(loaded);
    let length = 0;
    for (const rank of ranks ? [4, 3, 2, 1] : [0]) {
      for (let n = 0; n < (order?.length ?? loaded); n++) {
        const row = order ? order[n] : n;
        if (row < loaded && (!ranks || ranks[row] === rank) && passes(row)) found[length++] = row;
      }
    }
    this.matches = found.subarray(0, length);
    return this.show(0);
  }

  async show(from) {
    const turn = ++this.turn, opened = new Map(), {rows, matches, size, find} = this;
    this.start = from;
    this.section.ariaBusy = "true";
    const draw = async row => this.view.draw(row, ...await rows.read(row, opened));
    const drawn = await Promise.all(Array.from(matches.subarray(from, from + size), draw));
    if (turn !== this.turn) return;
    find("rows").replaceChildren(...drawn);
    const range = `${count(from + 1)}–${count(from + drawn.length)} of ${count(matches.length)}`;
    find("found").textContent = (drawn.length ? range : this.view.none) + (rows.loaded < rows.total ? " so far" : "");
    find("previous").disabled = from === 0;
    find("next").disabled = from + size >= matches.length;
    this.section.ariaBusy = String(rows.loaded < rows.total);
  }
}
