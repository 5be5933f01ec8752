// The page's two lists and their filters.

const SORT_KEYS = {
  demand: row => legend.ranked ? demandOf(row) || 2 ** 32 : 2 ** 32 - demandOf(row),
  sure: row => confidenceOf(row) === NO_CONFIDENCE ? NO_CONFIDENCE : 1000 - confidenceOf(row),
  doubtful: confidenceOf,
};
const SHOWN = {"": () => true, review: row => needs.has(row), listed: isListed, suspect: isSuspect};
const orders = {};

function sorted(name) {
  if (orders[name]?.length !== sites.loaded) {
    const keys = new Float64Array(sites.loaded).map((_, row) => SORT_KEYS[name](row));
    orders[name] = new Uint32Array(sites.loaded).map((_, row) => row).sort((a, b) => keys[a] - keys[b] || a - b);
  }
  return orders[name];
}

// A search looks beyond the queue: the site that somebody complains of need not be in it.
const shown = query => query && $("standing").value === "review" ? "" : $("standing").value;

const sitePages = new Pages($("sites"), sites, 50, {
  none: "No sites match",
  draw: drawSite,
  order: query => $("order").value ? sorted($("order").value) : shown(query) === "review" ? [...needs.keys()] : null,
  test(query) {
    const label = $("label").value, state = $("state").value, kind = shown(query);
    const isShown = SHOWN[kind] ?? (row => standingOf(row) === kind || verdictOf(row) === kind);
    const hasLabel = labels => labels.length ? labels.includes(label) : label === "(none)";
    return row => (!state || stateOf(row) === state) && (!label || hasLabel(labelsOf(row))) && isShown(row);
  },
});

for (const button of document.querySelectorAll("[data-facet]")) button.addEventListener("click", () => {
  $("label").value = $("state").value = $("standing").value = $("search").value = "";
  $(button.dataset.facet).value = button.dataset.value;
  sitePages.filter();
  $("sites").scrollIntoView({behavior: "smooth"});
});

function changePages() {
  const changes = new Rows(legend.changes, 2), isAdded = row => changes.byte(row, 0) === 1;
  return new Pages($("changes"), changes, 10, {
    none: "No changes",
    order: () => null,
    test(query) {
      const kind = $("change-kind").value, isWhole = query || $("change-period").value;
      return row => (isWhole || changes.byte(row, 1)) && (!kind || isAdded(row) === (kind === "added"));
    },
    draw: (row, [name, , spelt], [reason, day, list]) => element("li", "",
      element("span", isAdded(row) ? "added" : "removed", `${isAdded(row) ? "+" : "−"} ${name}${spelt && ` (${spelt})`}`),
      element("div", "", reason),
      element("small", "", legend.lists.length > 1 && `${legend.lists[list]}, `, date(day)),
    ),
  });
}

sitePages.load(document.querySelectorAll("script.site"));
if ($("change-kind")) changePages().load(document.querySelectorAll("script.change"));
