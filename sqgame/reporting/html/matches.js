// The table of all matches. Only one page of it is in the document, however many there are.
unpacked(pageData.matches).then(({ matches, meanings }) => {
  const PAGE = 20;
  const [filters, table] = ["match-filters", "match-table"].map(element);
  const headers = [...table.querySelectorAll("th[data-key]")];
  const viewed = new Set(pageData.views.map((view) => view.id));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const whole = (number) => number.toLocaleString("en");

  let sorted = matches;
  let first = 0;

  for (const match of matches) {
    const { learner, adversary, outcome, reason, detail, seed } = match;
    const words = [match.case, learner, adversary, outcome, reason, detail, `seed ${seed}`];
    match.words = words.join(" ").toLowerCase();
  }

  function filtered() {
    const { words = "", viewed: onlyViewed, ...chosen } = Object.fromEntries(new FormData(filters));
    const wanted = Object.entries(chosen).filter(([, value]) => value);
    const terms = words.toLowerCase().split(/\s+/);
    return sorted.filter(
      (match) =>
        wanted.every(([key, value]) => match[key] === value) &&
        terms.every((term) => match.words.includes(term)) &&
        (!onlyViewed || viewed.has(match.id)),
    );
  }

  function sortBy(header) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const { key } = header.dataset;
    const order = header.className === "name" ? compare : (a, b) => a - b;
    // Missing values go last either way. The sort is stable, so the last order breaks ties.
    const known = sorted.filter((match) => match[key] !== null);
    known.sort((a, b) => sign * order(a[key], b[key]));
    sorted = known.concat(sorted.filter((match) => match[key] === null));
  }

  function copyButton(command) {
    const button = made("button", { type: "button", title: command }, "Copy");
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(command);
        button.textContent = "Copied";
        setTimeout(() => (button.textContent = "Copy"), 1500);
      } catch {
        // A page served over plain HTTP, or inside a frame, has no clipboard.
        prompt("Copy this command:", command);
      }
    });
    return button;
  }

  function lines(match) {
    const { id, outcome, reason, score, error, command, detail, message } = match;
    const distance = error >= 100 && error < 1e9 ? whole(Math.round(error)) : error?.toPrecision(3);
    const chip = { className: `reason ${outcome}`, title: meanings[reason] };
    const values = {
      ...match,
      reason: made("span", chip, reason === "within-eps" ? "win" : `${outcome}: ${reason}`),
      score: score?.toFixed(1),
      queries: whole(match.queries),
      error: distance,
    };
    const cells = headers.map(({ className, dataset, textContent }) => {
      const cell = made("td", { className }, values[dataset.key] ?? "–");
      cell.dataset.title = textContent;
      return cell;
    });
    const actions = made("td", { className: "actions" });
    if (viewed.has(id)) actions.append(made("a", { href: `#view-${id}` }, "3D"));
    if (command) actions.append(copyButton(command));
    const line = made("tr", { className: "match" }, ...cells, actions);
    if (!detail) return [line];
    const more = made("details", {}, made("summary", {}, detail), made("pre", {}, message));
    const note = made("td", { colSpan: headers.length + 1 }, message ? more : detail);
    return [line, made("tr", { className: "about" }, note)];
  }

  function show(from) {
    const found = filtered();
    first = from;
    const page = found.slice(first, first + PAGE);
    table.tBodies[0].replaceChildren(...page.flatMap(lines));
    element("match-count").textContent = found.length
      ? `${whole(first + 1)}–${whole(first + page.length)} of ${whole(found.length)}`
      : "No match fits";
    element("match-previous").disabled = first === 0;
    element("match-next").disabled = first + PAGE >= found.length;
  }

  for (const header of headers) {
    header.addEventListener("click", () => {
      sortBy(header);
      show(0);
    });
  }
  filters.addEventListener("input", () => show(0));
  filters.addEventListener("submit", (event) => event.preventDefault());
  element("match-previous").addEventListener("click", () => show(first - PAGE));
  element("match-next").addEventListener("click", () => show(first + PAGE));
  // After Back, a browser refills the filters without telling them.
  addEventListener("pageshow", () => setTimeout(() => show(first)));
  element("match-browser").hidden = false;
  show(0);
});
