// The square explorer. Its data come from explorer.py.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const { bins, colours, corpora, tuned } = JSON.parse(find('[type="application/json"]').textContent);
  const squareName = (square) => "abcdefgh"[square % 8] + ((square >> 3) + 1);
  const signed = (x, digits) => x.toFixed(digits).replace(/^-?(?=[0.]+$)|^(?=\d)/, "+").replace("-", "−");
  const chance = (pawns) => 100 / (1 + 10 ** (-pawns / 4));
  const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const buttons = [];
  let chosen = 37; // f5, the example of Gupta and colleagues

  function add(parent, tag, attributes = {}, text = "") {
    const element = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  // The tuned table comes from no corpus and has no intervals. It borrows the reference's histograms.
  function tunedBoard({ phase, colour, piece }) {
    const usual = corpora[0].boards[["adjusted", phase, colour, piece].join("/")];
    const values = tuned[phase][find("[name=piece]").selectedIndex];
    const value = usual.possible.map((can, s) => (can ? values[colour === "white" ? s : s ^ 56] : null));
    const base = value.reduce((sum, x) => sum + x, 0) / usual.possible.filter(Boolean).length;
    return { ...usual, value, base, key: [], enough_games: usual.possible };
  }

  // What the controls ask for: the numbers, and how to write them.
  function currentView() {
    const view = Object.fromEntries([...root.querySelectorAll("select")].map((s) => [s.name, s.value]));
    const key = [view.method, view.phase, view.colour, view.piece].join("/");
    const isTuned = (find("[name=corpus]").disabled = view.method === "tuned");
    if (isTuned) view.corpus = "0";
    const corpus = corpora[parseInt(view.corpus)];
    const board = isTuned ? tunedBoard(view) : corpus.boards[key];
    const difference = view.corpus.endsWith("difference");
    const rescaled = view.corpus.endsWith("rescaled");
    const compared = difference || rescaled;
    const reference = corpora[0].boards[key] ?? board;
    const centre = difference ? 0 : (rescaled ? reference : board).base;
    const column = (own, gap) => {
      if (!rescaled) return board[difference ? gap : own];
      return board[gap].map((x, s) => (x === null || reference.value[s] === null ? null : x + reference.value[s]));
    };
    const plain = !difference && view.method !== "paper" && view.piece !== "king";
    const pawns = (x) => (plain ? x.toFixed(2).replace("-", "−") : signed(x, 2));
    const win = (x) => (difference ? signed(chance(x) - 50, 1) : chance(x - centre).toFixed(1));
    const winUnit = difference ? "points of win probability" : "% win probability";
    return {
      ...view, board, difference, compared, centre, reference,
      name: corpus.name,
      value: column("value", "difference"),
      low: column("low", "difference_low"),
      high: column("high", "difference_high"),
      marked: compared ? board.beyond_noise : board.key,
      solid: compared ? board.beyond_noise.map((mark) => mark !== null) : board.enough_games,
      write: view.unit === "pawns" ? pawns : win,
      unitName: view.unit === "pawns" ? "pawns" : winUnit,
    };
  }

  function describe(view, square) {
    if (!view.board.possible[square]) return "A pawn cannot stand here.";
    if (view.method === "tuned") return `${view.write(view.value[square])} ${view.unitName}.`;
    const games = plural(view.board.games[square], "game");
    if (view.value[square] === null) return `No value, from ${games}.`;
    const [value, low, high] = [view.value, view.low, view.high].map((x) => view.write(x[square]));
    const mark = view.compared ? ["The difference is within noise.", "The difference is beyond noise."] : ["", "A key square."];
    const remark = view.solid[square] ? mark[view.marked[square]] : "Too few games to rely on.";
    const theirs = view.compared && !view.difference ? ` For ${corpora[0].name} it is ${view.write(view.reference.value[square])}.` : "";
    return `${value} ${view.unitName} (95% interval ${low} to ${high}), from ${games}.${theirs} ${remark}`;
  }

  function blend(share) {
    const place = Math.min(Math.max(share, 0), 1) * (colours.scale.length - 1);
    const [from, to] = [Math.floor(place), Math.ceil(place)].map((stop) => colours.scale[stop]);
    const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
    return [1, 3, 5].map((at) => channel(from, at) + (place % 1) * (channel(to, at) - channel(from, at)));
  }

  function drawBoard(view) {
    // A comparison is coloured by its differences, and only by those beyond noise.
    const tint = (s) => (view.compared ? view.marked[s] * view.board.difference[s] : view.value[s] - view.centre);
    const reach = Math.max(view.compared ? 0.5 : 0.1, ...view.value.map((x, s) => (view.solid[s] && x !== null ? Math.abs(tint(s)) : 0)));
    buttons.forEach((button, square) => {
      const [tile, value, solid] = [button.firstChild, view.value[square], view.solid[square]];
      const [r, g, b] = blend(0.5 + tint(square) / (2 * reach));
      const fill = solid ? `rgb(${r} ${g} ${b})` : colours.grey;
      tile.textContent = value === null ? "" : view.write(value);
      tile.style.background = view.board.possible[square] ? fill : "none";
      tile.style.color = !solid ? "#595959" : 0.299 * r + 0.587 * g + 0.114 * b < 125 ? "#fff" : "#111";
      button.title = `${squareName(square)}: ${describe(view, square)}`;
      button.ariaLabel = button.title;
      button.className = view.marked[square] ? "marked" : "";
      button.ariaPressed = square === chosen;
      button.tabIndex = square === chosen ? 0 : -1;
    });
    const ends = view.compared
      ? ["worse", "within noise", "better"]
      : [view.write(view.centre - reach), view.unitName, view.write(view.centre + reach)];
    ends.forEach((text, index) => (find(".ends").children[index].textContent = text));
    const games = view.method === "tuned" ? "The tuned table" : find("[name=corpus]").selectedOptions[0].text;
    const phase = view.phase === "all" ? "" : `, ${view.phase}`;
    find("#explorer-title").textContent = `${games}: ${view.colour} ${view.piece}${phase}`;
    const meaning = view.method === "paper"
      ? "The whole position's mean evaluation, for the piece's owner."
      : view.unit === "pawns"
        ? "The piece on this square, the rest held equal; the colours are pooled."
        : "The square's part alone, so the piece's usual square is 50%.";
    const [ours, theirs] = [view.name, corpora[0].name];
    const subtracted = `Two things are subtracted first: any lead that ${ours} has whatever the squares, and the ${view.piece}'s mean difference over the board. What is left is how one square compares with the others.`;
    const alone = `Its ${view.piece} averages ${view.board.base.toFixed(2)} against ${view.reference.base.toFixed(2)} for ${theirs}, so compare squares on their scale.`;
    find(".legend").textContent = view.method === "tuned"
      ? "The table that chessworth ships for engines. It is fitted to positions disturbed by random moves, so that a square is not flattered by the masters' reasons for going there, and is tested by play. Click a square, or use the arrow keys."
      : [
      view.difference ? `${ours} minus ${theirs}, in ${view.unitName}.` : view.compared ? `The value for ${theirs}, plus the difference.` : meaning,
      view.compared ? subtracted : view.corpus !== "0" && view.board.base ? alone : "",
      view.board.zone ? "With so few games, squares are pooled into zones." : "",
      view.compared ? "Coloured: beyond noise, allowing for the number of squares." : "Outlined: key squares.",
      "Grey: too few games. Click a square, or use the arrow keys.",
    ].join(" ");
  }

  function drawDistribution(view) {
    const svg = find(".distribution");
    const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
    const shares = (counts) => counts.map((count) => (100 * count) / (total(counts) || 1));
    const counts = view.board.histogram[chosen];
    const zone = view.board.zone?.[chosen];
    const alike = view.reference.histogram.filter((_, s) => (zone ? view.board.zone[s] === zone : s === chosen));
    const theirs = view.compared ? shares(bins.map((_, bin) => total(alike.map((h) => h[bin])))) : [];
    const tallest = Math.max(...shares(counts), ...theirs, 1);
    const step = tallest > 50 ? 25 : tallest > 20 ? 10 : 5;
    const top = Math.ceil(tallest / step) * step;
    const width = 360 / bins.length;
    const [x, y] = [(bin) => 38 + bin * width, (share) => 180 - (170 * share) / top];
    svg.replaceChildren();
    for (let share = 0; share <= top; share += step) {
      add(svg, "path", { d: `M38 ${y(share)}H398`, stroke: "#d8dde3" });
      add(svg, "text", { x: 34, y: y(share) + 4, "text-anchor": "end" }, `${share}%`);
    }
    shares(counts).forEach((share, bin) => {
      const fill = bins[bin] === 0 ? "#9aa3ad" : colours.scale.at(bins[bin] < 0 ? 1 : -2);
      const bar = add(svg, "rect", { x: x(bin) + 1, y: y(share), width: width - 2, height: 180 - y(share), fill });
      add(bar, "title", {}, `about ${signed(bins[bin], 1)} pawns: ${share.toFixed(1)}%`);
      if (bins[bin] % 2 === 0) {
        const label = view.unit === "pawns" ? signed(bins[bin], 0) : `${chance(bins[bin]).toFixed(0)}%`;
        add(svg, "text", { x: x(bin + 0.5), y: 196 }, label.replace("+0", "0"));
      }
    });
    const outline = theirs.map((share, bin) => `${bin ? "L" : "M"}${x(bin)} ${y(share)}H${x(bin + 1)}`);
    add(svg, "path", { d: outline.join(""), fill: "none", stroke: "#1d232a", "stroke-width": 1.5 });
    add(svg, "text", { x: 218, y: 215 }, `${view.unit === "pawns" ? "Pawns" : "Win probability"} for the piece's owner`);

    const place = zone ? `${squareName(chosen)} and its zone (${zone})` : squareName(chosen);
    const caption = [
      `Evaluations of the ${view.method !== "paper" ? "quiet " : ""}positions with the piece here`,
      ` (${plural(total(counts), "case")}). The outer bars hold everything beyond them.`,
      view.compared ? ` The line is ${corpora[0].name}.` : "",
    ].join("");
    find(".chosen").textContent = `The ${view.colour} ${view.piece} on ${place}`;
    find(".reading").textContent = describe(view, chosen);
    find("figcaption").textContent = svg.ariaLabel = caption;
  }

  function draw() {
    const view = currentView();
    drawBoard(view);
    drawDistribution(view);
  }

  function choose(square) {
    chosen = square;
    draw();
    buttons[square].focus();
  }

  const grid = find(".squares");
  for (let rank = 7; rank >= 0; rank--) {
    add(grid, "span", { "aria-hidden": true }, rank + 1);
    for (let file = 0; file < 8; file++) {
      const square = 8 * rank + file;
      const style = `background: ${(file + rank) % 2 ? colours.light : colours.dark}`;
      buttons[square] = add(grid, "button", { type: "button", style, "data-square": squareName(square) });
      add(buttons[square], "span");
      buttons[square].addEventListener("click", () => choose(square));
    }
  }
  for (const file of " abcdefgh") add(grid, "span", { "aria-hidden": true }, file);
  grid.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [file, rank] = [(chosen % 8) + move[0], (chosen >> 3) + move[1]].map((n) => Math.min(Math.max(n, 0), 7));
    choose(8 * rank + file);
  });
  find(".ramp").style.background = `linear-gradient(to right, ${colours.scale})`;
  find(".controls").addEventListener("change", draw);
  // Going back to the page restores the controls without a change event.
  addEventListener("pageshow", draw);
  draw();
})();
