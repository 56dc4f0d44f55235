// The board that every page draws, and the buttons, keys and swipes that step through it.
// A page gets this script by calling `ui.board`. Squares are numbered from a1, which is 0.
const { add, squareName, Board, stepper } = (() => {
  const { light, dark } = document.currentScript.dataset;
  const SIZE = 45;
  const SWIPE_PIXELS = 30;

  // Append an HTML or SVG element, whichever its parent is. The text stays text.
  function add(parent, tag, attributes = {}, text = "") {
    const element = document.createElementNS(parent.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  const squareName = (square) => "abcdefgh"[square % 8] + ((square >> 3) + 1);

  // 64 letters from a1, with "." for an empty square, from those letters or from a FEN.
  function letters(pieces) {
    if (!pieces.includes("/")) return pieces;
    const ranks = pieces.split(" ")[0].split("/").reverse();
    return ranks.join("").replace(/\d/g, (gap) => ".".repeat(gap));
  }

  function drawTile(cell, { fill, text = "", ink = "#111", marked = false }) {
    const edge = marked ? { stroke: "#000", "stroke-width": 2.5 } : {};
    add(cell, "rect", { class: "tile", x: 3.5, y: 3.5, width: 38, height: 38, rx: 5, fill, ...edge });
    add(cell, "text", { x: 22.5, y: 27, fill: ink, "font-weight": marked ? 700 : 400 }, text);
  }

  // X and x stand for a fairy piece, which is a disc with a letter.
  function drawPiece(cell, symbol, letter) {
    if (!"Xx".includes(symbol)) return add(cell, "use", { href: `#piece-${symbol}` });
    const [fill, ink] = symbol === "X" ? ["#fff", "#000"] : ["#000", "#fff"];
    add(cell, "circle", { cx: 22.5, cy: 22.5, r: 17, fill, stroke: "#b35806", "stroke-width": 4 });
    add(cell, "text", { class: "letter", x: 22.5, y: 30, fill: ink }, letter);
  }

  function drawBadge(cell, text) {
    add(cell, "rect", { x: 26, y: 0.5, width: 18.5, height: 10, rx: 3, fill: "#fff", opacity: 0.85 });
    add(cell, "text", { class: "badge", x: 35.2, y: 8.5 }, text);
  }

  function drawArrow(layer, [x, y], [toX, toY], fill) {
    const tip = Math.hypot(toX - x, toY - y) - 6;
    const angle = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    add(layer, "path", {
      class: "arrow",
      d: `M8 -3H${tip - 13}v-6L${tip} 0L${tip - 13} 9v-6H8z`,
      transform: `translate(${x + SIZE / 2} ${y + SIZE / 2}) rotate(${angle})`,
      fill,
    });
  }

  class Board {
    // `svg` comes from `ui.board`. With `onChoose(square)`, each square is a button, and the
    // arrow keys move from the chosen square to its neighbours.
    constructor(svg, onChoose = null) {
      this.cells = Array.from({ length: 64 }, (_, square) => add(svg, "g", { "data-square": squareName(square) }));
      this.overlay = add(svg, "g", { class: "overlay", "aria-hidden": true });
      this.onChoose = onChoose;
      if (onChoose) this.#makeButtons(svg);
    }

    // Every part is optional:
    //   pieces   a FEN, or 64 letters from a1; `letter` is written on the fairy piece, X or x
    //   moved    the squares to light up, in `movedColour`
    //   arrows   a list of [from, to, colour]
    //   badges   a short text for the corner, by square
    //   tiles    { fill, text, ink, marked, title }, by square
    //   chosen   the square to frame
    //   flipped  whether Black is at the bottom
    draw({
      pieces = ".".repeat(64), letter = "", moved = [], movedColour = "#f0e442",
      arrows = [], badges = {}, tiles = {}, chosen = null, flipped = false,
    }) {
      const symbols = letters(pieces);
      const whole = { width: SIZE, height: SIZE };
      const corner = (square) => {
        const seen = flipped ? 63 - square : square;
        return [(seen % 8) * SIZE, (7 - (seen >> 3)) * SIZE];
      };
      this.chosen = chosen;

      this.cells.forEach((cell, square) => {
        const [symbol, tile] = [symbols[square], tiles[square]];
        cell.replaceChildren();
        cell.setAttribute("transform", `translate(${corner(square).join(" ")})`);
        cell.dataset.symbol = symbol;
        if (tile?.title) add(cell, "title", {}, tile.title);
        add(cell, "rect", { ...whole, fill: (square + (square >> 3)) % 2 ? light : dark });
        if (moved.includes(square)) add(cell, "rect", { ...whole, fill: movedColour, opacity: 0.5 });
        if (tile?.fill) drawTile(cell, tile);
        if (symbol !== ".") drawPiece(cell, symbol, letter);
        if (badges[square]) drawBadge(cell, badges[square]);
        if (!this.onChoose) return;
        cell.ariaLabel = tile?.title ?? squareName(square);
        cell.ariaPressed = square === chosen;
        cell.tabIndex = square === (chosen ?? 0) ? 0 : -1;
      });

      this.overlay.replaceChildren();
      for (let index = 0; index < 8; index++) {
        const [x, y] = corner(9 * index); // the long diagonal meets each file and rank once
        add(this.overlay, "text", { x: x + SIZE / 2, y: 374 }, "abcdefgh"[index]);
        add(this.overlay, "text", { x: -8, y: y + 27 }, index + 1);
      }
      for (const [from, to, colour] of arrows) drawArrow(this.overlay, corner(from), corner(to), colour);
      if (chosen !== null) {
        const [x, y] = corner(chosen);
        add(this.overlay, "rect", { class: "frame", x, y, ...whole });
      }
    }

    #makeButtons(svg) {
      const choose = (square) => {
        this.onChoose(square);
        this.cells[square].focus();
      };
      const moveBy = (files, ranks) => () => {
        const onBoard = (line) => Math.min(Math.max(line, 0), 7);
        choose(8 * onBoard((this.chosen >> 3) + ranks) + onBoard((this.chosen % 8) + files));
      };
      svg.setAttribute("role", "group");
      svg.tabIndex = -1; // Chromium would make an SVG that hears focus events a tab stop
      this.cells.forEach((cell, square) => {
        cell.setAttribute("role", "button");
        cell.addEventListener("click", () => choose(square));
      });
      listen(svg, {
        ArrowLeft: moveBy(-1, 0),
        ArrowRight: moveBy(1, 0),
        ArrowUp: moveBy(0, 1),
        ArrowDown: moveBy(0, -1),
      });
    }
  }

  // Keys are heard on the whole page, so that they keep working after a click elsewhere.
  const keysByRoot = new Map();
  let lastUsed = null;

  function listen(root, keys) {
    keysByRoot.set(root, keys);
    for (const type of ["pointerdown", "focusin"]) root.addEventListener(type, () => (lastUsed = root));
  }

  function pixelsInSight(root) {
    const { top, bottom } = root.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  }

  // The board that a key is meant for: the one last used while it is in sight, or else the one
  // most in sight. Up and down scroll the page until a board has been used.
  function addressee(key) {
    if (lastUsed && pixelsInSight(lastUsed) > 0) return lastUsed;
    if (key === "ArrowUp" || key === "ArrowDown") return null;
    const [most] = [...keysByRoot.keys()].sort((a, b) => pixelsInSight(b) - pixelsInSight(a));
    if (most && pixelsInSight(most) > 0) return most;
    return key.startsWith("Arrow") ? (lastUsed ?? most) : null;
  }

  addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    // Sliders and tables that scroll keep all their keys, and menus all but left and right.
    const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
    if (event.target.closest(`[type="range"], .wide${sideways ? "" : ", select"}`)) return;
    const action = keysByRoot.get(addressee(event.key))?.[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });

  // Call `steps.first`, `back`, `forward` and `last` for the keys, for swipes on the board in
  // `root`, and for its buttons, whose `data-step` may name further steps. `keys` adds keys.
  function stepper(root, steps, keys = {}) {
    listen(root, { Home: steps.first, ArrowLeft: steps.back, ArrowRight: steps.forward, End: steps.last, ...keys });
    for (const button of root.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => steps[button.dataset.step]());
    }
    const board = root.querySelector(".board.live");
    let pressedAt = NaN;
    board.addEventListener("pointerdown", ({ clientX }) => (pressedAt = clientX));
    board.addEventListener("pointerup", ({ clientX }) => {
      if (pressedAt - clientX >= SWIPE_PIXELS) steps.forward();
      if (clientX - pressedAt >= SWIPE_PIXELS) steps.back();
      pressedAt = NaN;
    });
  }

  return { add, squareName, Board, stepper };
})();
