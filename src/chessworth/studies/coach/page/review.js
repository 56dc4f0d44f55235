// Steps through the game. The page holds all the text; this shows the part for one position.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const all = (selector) => [...root.querySelectorAll(selector)];
  const data = JSON.parse(find('script[type="application/json"]').textContent);
  const SIZE = 45, SWIPE = 30, last = data.frames.length - 1;
  const errors = data.frames.flatMap((frame, ply) => (frame.better ? [ply] : []));
  // `side` is the index of a side line's frame, or null in the game itself.
  let ply = 0, side = null, flipped = false;

  function add(parent, name, attributes, text = "") {
    const element = document.createElementNS(parent.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  function corner(square) {
    const seen = flipped ? 63 - square : square;
    return [(seen % 8) * SIZE, (7 - (seen >> 3)) * SIZE];
  }

  function drawArrow(layer, squares) {
    const [[x, y], [toX, toY]] = squares.map(corner);
    const tip = Math.hypot(toX - x, toY - y) - 6, angle = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    add(layer, "path", {
      class: "arrow", fill: data.colours.better, opacity: 0.8, stroke: "#fff",
      d: `M8 -3H${tip - 13}v-6L${tip} 0L${tip - 13} 9v-6H8z`,
      transform: `translate(${x + SIZE / 2} ${y + SIZE / 2}) rotate(${angle})`,
    });
  }

  function drawBoard() {
    const frame = side === null ? data.frames[ply] : data.sideFrames[side], layer = find("#squares");
    const valued = side === null && find("#badges").checked ? data.pieces : [];
    const values = new Map(valued.map((piece) => [piece.squares[ply], piece.values[ply]]));
    layer.replaceChildren();
    [...frame.pieces].forEach((symbol, square) => {
      const [x, y] = corner(square), name = "abcdefgh"[square % 8] + ((square >> 3) + 1);
      const cell = add(layer, "g", { "data-square": name, "data-symbol": symbol, transform: `translate(${x} ${y})` });
      const whole = { width: SIZE, height: SIZE }, value = values.get(square);
      add(cell, "rect", { ...whole, fill: (square + (square >> 3)) % 2 ? data.colours.light : data.colours.dark });
      if (frame.last.includes(square)) add(cell, "rect", { ...whole, fill: side === null ? "#f0e442" : "#56b4e9", opacity: 0.5 });
      if (x === 0) add(cell, "text", { x: 1.5, y: 8, fill: "#333" }, name[1]);
      if (y === 7 * SIZE) add(cell, "text", { x: 1.5, y: 43, fill: "#333" }, name[0]);
      if (symbol !== ".") add(cell, "use", { href: `#piece-${symbol}` });
      if (value !== null && value !== undefined) {
        add(cell, "rect", { x: 26, y: 0.5, width: 18.5, height: 10, rx: 3, fill: "#fff", opacity: 0.85 });
        add(cell, "text", { class: "badge", x: 35.2, y: 8.5, "text-anchor": "middle" }, value.toFixed(1));
      }
    });
    if (frame.better) drawArrow(layer, frame.better);
  }

  function show(wanted, frame = null) {
    ply = Math.min(Math.max(wanted, 0), last);
    side = frame;
    drawBoard();
    all("#comments > div").forEach((comment, index) => (comment.hidden = index !== ply));
    for (const button of all(".san")) {
      button.ariaCurrent = +button.dataset.ply === ply && button.dataset.side === side?.toString();
    }
    for (const cursor of all(".cursor")) cursor.setAttribute("transform", `translate(${ply})`);
    for (const track of all(".track")) {
      const piece = data.pieces[track.dataset.piece];
      track.classList.toggle("gone", piece.squares[ply] === null);
      track.querySelector("b").textContent = piece.values[ply]?.toFixed(1) ?? "–";
    }
  }

  // In a side line, stay in it. Stepping back past its start returns to the game.
  function stepBy(plies) {
    if (side === null) return show(ply + plies);
    const button = find(`#comments [data-side="${side}"]`);
    const next = plies > 0 ? button.nextElementSibling : button.previousElementSibling;
    if (next || plies < 0) show(ply, next && +next.dataset.side);
  }

  const steps = {
    first: () => show(0),
    back: () => stepBy(-1),
    forward: () => stepBy(1),
    last: () => show(last),
    error: () => show(errors.find((at) => at > ply) ?? errors[0] ?? ply),
  };
  const keys = { Home: steps.first, ArrowLeft: steps.back, ArrowRight: steps.forward, End: steps.last };

  root.addEventListener("click", ({ target }) => {
    const { step, ply: wanted, side: frame } = target.closest("button")?.dataset ?? {};
    if (step) steps[step]();
    if (wanted === undefined) return;
    show(+wanted, frame === undefined ? null : +frame);
    find("#board").scrollIntoView({ block: "nearest" });
  });
  addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey || event.target.closest(".wide")) return;
    event.preventDefault();
    keys[event.key]();
  });
  find("#flip").addEventListener("click", () => ((flipped = !flipped), drawBoard()));
  find("#badges").addEventListener("change", drawBoard);

  let touched = 0;
  find("#board").addEventListener("pointerdown", ({ clientX }) => (touched = clientX));
  find("#board").addEventListener("pointerup", ({ clientX }) => {
    if (Math.abs(clientX - touched) >= SWIPE) stepBy(clientX < touched ? 1 : -1);
  });
  for (const timeline of all(".timeline")) {
    const seek = ({ clientX }) => {
      const box = timeline.getBoundingClientRect();
      show(Math.round(((clientX - box.left) / box.width) * last));
    };
    timeline.addEventListener("click", seek);
    timeline.addEventListener("pointermove", (event) => event.buttons && seek(event));
  }
  show(0);
})();
