// The square explorer. Its data come from section.py.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const { bins, colours, tuned, reference, other, tested } = JSON.parse(find('[type="application/json"]').textContent);
  const signed = (x, digits) => x.toFixed(digits).replace(/^-?(?=[0.]+$)|^(?=\d)/, "+").replace("-", "−");
  const chance = (pawns) => 100 / (1 + 10 ** (-pawns / 4));
  const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
  let chosen = 37; // f5, the example of Gupta and colleagues

  // The package's table comes from no corpus and has no intervals. It borrows the reference's histograms.
  function tunedTable({ phase, colour, piece }) {
    const adjusted = reference.boards[["adjusted", phase, colour, piece].join("/")];
    const values = tuned[phase][find("[name=piece]").selectedIndex];
    const flip = colour === "white" ? 0 : 56;
    const value = adjusted.possible.map((possible, square) => (possible ? values[square ^ flip] : null));
    const base = total(value) / total(adjusted.possible);
    return { ...adjusted, value, base, key: [], enough_games: adjusted.possible };
  }

  // How a view writes a number of pawns, and the unit that follows it.
  function notation({ unit, corpus, method, piece }, centre) {
    if (unit === "win" && corpus === "difference") {
      return { write: (x) => signed(chance(x) - 50, 1), unitName: "points of win probability" };
    }
    if (unit === "win") return { write: (x) => chance(x - centre).toFixed(1), unitName: "% win probability" };
    const aroundZero = corpus === "difference" || method === "paper" || piece === "king";
    return { write: (x) => (aroundZero ? signed(x, 2) : x.toFixed(2).replace("-", "−")), unitName: "pawns" };
  }

  // What the controls ask for: the numbers, and how to write them.
  function currentView() {
    const view = Object.fromEntries([...root.querySelectorAll("select")].map((menu) => [menu.name, menu.value]));
    const isTuned = view.method === "tuned";
    find("[name=corpus]").disabled = isTuned;
    if (isTuned) view.corpus = "reference";

    const key = [view.method, view.phase, view.colour, view.piece].join("/");
    const theirs = isTuned ? tunedTable(view) : reference.boards[key];
    const table = view.corpus === "reference" ? theirs : other.boards[key];
    const compared = view.corpus === "difference" || view.corpus === "rescaled";
    const centre = { difference: 0, rescaled: theirs.base }[view.corpus] ?? table.base;
    const plusTheirs = (x, square) => (x === null || theirs.value[square] === null ? null : x + theirs.value[square]);
    const column = (own, difference) => {
      if (!compared) return table[own];
      return view.corpus === "rescaled" ? table[difference].map(plusTheirs) : table[difference];
    };
    const value = column("value", "difference");
    const isReliable = (enough, square) => (compared && tested ? table.beyond_noise[square] !== null : enough);
    return {
      ...view,
      ...notation(view, centre),
      table,
      theirs,
      compared,
      centre,
      value,
      low: column("low", "difference_low"),
      high: column("high", "difference_high"),
      marked: compared ? table.beyond_noise : table.key,
      reliable: table.enough_games.map((enough, square) => value[square] !== null && isReliable(enough, square)),
    };
  }

  function remark(view, square) {
    if (!view.reliable[square]) return "Too few games to rely on.";
    if (!view.compared) return view.marked[square] ? "A key square." : "";
    if (!tested) return "The difference may come from the labels.";
    return `The difference is ${view.marked[square] ? "beyond" : "within"} noise.`;
  }

  function describe(view, square) {
    if (!view.table.possible[square]) return "A pawn cannot stand here.";
    if (view.method === "tuned") return `${view.write(view.value[square])} ${view.unitName}.`;
    const games = plural(view.table.games[square], "game");
    if (view.value[square] === null) return `No value, from ${games}.`;
    const [value, low, high] = [view.value, view.low, view.high].map((numbers) => view.write(numbers[square]));
    const sentences = [`${value} ${view.unitName} (95% interval ${low} to ${high}), from ${games}.`];
    if (view.corpus === "rescaled") sentences.push(`For ${reference.name} it is ${view.write(view.theirs.value[square])}.`);
    return [...sentences, remark(view, square)].join(" ");
  }

  // What the numbers are, and where values.csv has them.
  function meaning(view) {
    const column = view.unit === "pawns" ? "value" : "win_probability";
    const inFile = `values.csv has these in the column ${column}.`;
    if (view.corpus === "difference") {
      return `${other.name} minus ${reference.name}, in ${view.unitName}. values.csv has these, in pawns, in the column difference.`;
    }
    if (view.corpus === "rescaled") {
      return `The value for ${reference.name}, plus the difference. So these are not the values of ${other.name} in values.csv, which are fitted alone.`;
    }
    if (view.method === "paper") return `The whole position's mean evaluation, for the piece's owner. ${inFile}`;
    if (view.unit === "win") return `The square's part alone, so the piece's average square is 50%. ${inFile}`;
    return `The piece on this square, the rest held equal; the colours are pooled. ${inFile}`;
  }

  function legend(view) {
    if (view.method === "tuned") {
      return "The table that comes with chessworth, for engines; this run has not changed it. It is fitted to positions disturbed by random moves, so that a square is not flattered by the masters' reasons for going there, and is tested by play.";
    }
    const sentences = [meaning(view)];
    if (view.compared) {
      sentences.push(`Two things are subtracted first: any lead that ${other.name} has whatever the squares, and the ${view.piece}'s mean difference over the board. What is left is how one square compares with the others.`);
    } else if (view.corpus === "alone" && view.table.base) {
      sentences.push(`Fitted alone, the ${view.piece} averages ${view.table.base.toFixed(2)} against ${view.theirs.base.toFixed(2)} for ${reference.name}, so compare squares on their scale.`);
    }
    if (view.table.zone) sentences.push("With so few games, squares are pooled into zones.");
    if (!view.compared) sentences.push("Outlined: key squares.");
    else if (tested) sentences.push("Coloured: beyond noise, allowing for the number of squares.");
    else sentences.push("Nothing is coloured, because the two sets of games were not labelled alike.");
    return [...sentences, "Grey: too few games."].join(" ");
  }

  // The fill and the ink at a share of the way along the colour scale.
  function shade(share) {
    const place = Math.min(Math.max(share, 0), 1) * (colours.scale.length - 1);
    const [from, to] = [Math.floor(place), Math.ceil(place)].map((stop) => colours.scale[stop]);
    const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
    const [r, g, b] = [1, 3, 5].map((at) => channel(from, at) + (place % 1) * (channel(to, at) - channel(from, at)));
    const isDark = 0.299 * r + 0.587 * g + 0.114 * b < 125;
    return { fill: `rgb(${r} ${g} ${b})`, ink: isDark ? "#fff" : "#111" };
  }

  function drawBoard(view) {
    // A comparison is coloured by its differences, and only by those beyond noise.
    const tints = view.value.map((value, square) => {
      if (!view.reliable[square]) return 0;
      if (!view.compared) return value - view.centre;
      return view.marked[square] ? view.table.difference[square] : 0;
    });
    const reach = Math.max(view.compared ? 0.5 : 0.1, ...tints.map(Math.abs));
    const tiles = view.value.map((value, square) => {
      const title = `${squareName(square)}: ${describe(view, square)}`;
      if (!view.table.possible[square]) return { title };
      const paint = view.reliable[square] ? shade(0.5 + tints[square] / (2 * reach)) : { fill: colours.grey, ink: "#595959" };
      return { title, ...paint, text: value === null ? "" : view.write(value), marked: view.marked[square] };
    });
    board.draw({ tiles, chosen });

    const ends = view.compared
      ? ["worse", "within noise", "better"]
      : [view.write(view.centre - reach), view.unitName, view.write(view.centre + reach)];
    ends.forEach((text, index) => (find(".ends").children[index].textContent = text));
    find(".scale").hidden = view.compared && !tested;
    const games = view.method === "tuned" ? "The package's table" : find("[name=corpus]").selectedOptions[0].text;
    const phase = view.phase === "all" ? "" : `, ${view.phase}`;
    find("#explorer-title").textContent = `${games}: ${view.colour} ${view.piece}${phase}`;
    find(".legend").textContent = `${legend(view)} Click a square, or use the arrow keys.`;
  }

  function drawDistribution(view) {
    const svg = find(".distribution");
    const shares = (counts) => counts.map((count) => (100 * count) / (total(counts) || 1));
    const counts = view.table.histogram[chosen];
    const zone = view.table.zone?.[chosen];
    const alike = view.theirs.histogram.filter((_, s) => (zone ? view.table.zone[s] === zone : s === chosen));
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
      view.compared ? ` The line is ${reference.name}.` : "",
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

  const board = new Board(find("svg.board"), (square) => {
    chosen = square;
    draw();
  });
  find(".ramp").style.background = `linear-gradient(to right, ${colours.scale})`;
  find(".controls").addEventListener("change", draw);
  // Going back to the page restores the controls without a change event.
  addEventListener("pageshow", draw);
  draw();
})();
