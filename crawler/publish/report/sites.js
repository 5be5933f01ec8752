// One row of the table of sites, whose numbers rows.py describes, with its buttons if `review --web` serves the page.

const sites = new Rows(legend.sites, 14), NO_CONFIDENCE = 0xffff;
const stateOf = row => legend.states[sites.byte(row, 0)];
const verdictOf = row => legend.verdicts[sites.byte(row, 1)];
const standingOf = row => legend.standings[sites.byte(row, 2)];
const isSuspect = row => sites.byte(row, 3) === 1;
const confidenceOf = row => sites.numbers.getUint16(row * sites.width + 4, true);
const labelsOf = row => legend.labels[sites.numbers.getUint32(row * sites.width + 6, true)];
const demandOf = row => sites.numbers.getUint32(row * sites.width + 10, true);
const isListed = row => sites.byte(row, 2) < 2;
const needs = new Map(legend.queue), decisions = new Map();

const pill = (text, tone = text.replaceAll(" ", "-")) => element("span", `pill ${tone}`, text);
const quoted = site => /^\w[\w./:-]*$/.test(site) ? site : `-- '${site.replaceAll("'", "'\\''")}'`;

function meter(confidence, tone) {
  return [element("i", `meter ${tone} size${Math.round(confidence / 10)}`), `${confidence / 10}%`];
}

function standingPills(row) {
  const standing = standingOf(row), names = [isListed(row) && "listed", standing, isSuspect(row) && "suspect"];
  return [...new Set(names.filter(Boolean))].map(name => pill(name));
}

async function ask(path, body) {
  const headers = {"X-Review-Token": new URLSearchParams(location.search).get("token")};
  const options = body && {method: "POST", body: JSON.stringify(body)};
  const reply = await fetch(path, {headers, ...options}).catch(() => null);
  if (!reply?.ok) throw new Error(reply ? await reply.text() : "`review --web` is no longer running.");
  return reply.json();
}

function buttons(row, site, redraw) {
  return ["Allow", "Block"].map(caption => {
    const action = caption.toLowerCase(), button = element("button", action, caption);
    button.ariaLabel = `${caption} ${site}`;
    button.ariaPressed = String(decisions.get(row)?.action === action);
    button.addEventListener("click", async () => {
      try {
        const answer = await ask("/decide", {site, action});
        sites.bytes.set([answer.standing, 0], row * sites.width + 2);
        decisions.set(row, {...answer, action, error: ""});
      } catch (error) {
        decisions.set(row, {...decisions.get(row), error: `Not saved: ${error.message}`});
      }
      redraw(`.${action}`);
    });
    return button;
  });
}

function opened(row, site, fields) {
  const list = element("dl", "");
  const add = (name, value) => list.append(element("dt", "", name), element("dd", "", value));
  for (const [name, value] of fields) if (value) add(name, value);
  if (legend.queue) {
    const show = text => text && add("Page text", text);
    ask(`/text?site=${encodeURIComponent(site)}`).then(show, error => show(error.message));
  } else if (stateOf(row) !== "invalid") {
    const standing = standingOf(row), allows = standing === "listed" || standing === "to be added";
    for (const verb of isSuspect(row) ? ["allow", "block"] : [allows ? "allow" : "block"]) {
      add(`To ${verb} it`, element("code", "", `bayescrawl ${verb} ${legend.run} ${quoted(site)}`));
    }
  }
  return element("td", "more", list);
}

function drawSite(row, texts, details) {
  const [site, title, spelt] = texts, [stored, day, reason, evidence, best, movedTo, selfLabel] = details;
  const decision = decisions.get(row), because = decision?.because ?? stored;
  const labels = labelsOf(row), confidence = confidenceOf(row), isScored = confidence !== NO_CONFIDENCE;
  const words = isScored ? JSON.parse(evidence ?? "[]").join(", ") : "", tone = verdictOf(row);
  const label = labels.join(", ") || (tone === "unsure" ? `${best}?` : "no label");
  const notes = [because, selfLabel && `calls itself ${selfLabel}`, movedTo && `redirects to ${movedTo}`];
  const demand = demandOf(row) && count(demandOf(row)), toggle = element("button", "open", element("div", "", site));
  const need = !decision?.action && !isSuspect(row) && needs.get(row);
  const redraw = focused => {
    const fresh = drawSite(row, texts, details);
    tr.replaceWith(fresh);
    if (toggle.ariaExpanded === "true") fresh.querySelector(".open").click();
    fresh.querySelector(focused).focus();
  };
  const said = decision && element("td", decision.error ? "said failed" : "said", decision.error || decision.said);
  const tr = element("tr", "",
    element("td", "site", toggle, element("small", "", [spelt, title].filter(Boolean).join(" · "))),
    element("td", `state ${isScored ? "" : "quiet"}`, element("div", "", stateOf(row))),
    element("td", "label", isScored && pill(label, labels.some(each => legend.watched.includes(each)) ? "marked" : tone)),
    element("td", "confidence", ...(isScored ? meter(confidence, tone) : [])),
    element("td", "standing", ...standingPills(row), need && element("small", "need", need)),
    element("td", "evidence", element("div", "", words || reason), element("small", "", notes.filter(Boolean).join("; "))),
    element("td", "number", demand),
    element("td", "checked quiet", day && date(day)),
    legend.queue && element("td", "decide", ...(stateOf(row) === "invalid" ? [] : buttons(row, site, redraw))),
    said,
  );
  said?.setAttribute("role", "status");
  toggle.ariaExpanded = "false";
  tr.addEventListener("click", ({target}) => {
    if (target.closest(".more, .decide, .said")) return;
    const isOpen = tr.classList.toggle("is-open");
    toggle.ariaExpanded = String(isOpen);
    tr.querySelector(".more")?.remove();
    if (isOpen) tr.append(opened(row, site, [
      ["Title", title], ["Standing", because], ["State", [stateOf(row), reason].filter(Boolean).join(": ")],
      ["Label", isScored && `${label} at ${confidence / 10}%`], ["Words", words], ["Calls itself", selfLabel],
      ["Redirects to", movedTo], [legend.ranked ? "Rank" : "Requests", demand], ["Checked", day && date(day)],
    ]));
  });
  return tr;
}
