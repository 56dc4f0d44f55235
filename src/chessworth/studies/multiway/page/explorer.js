// The graph on a canvas, and the board of the vertex under the pointer.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const data = JSON.parse(find('script[type="application/json"]').textContent);
  const canvas = find("canvas"), select = find("select");
  const count = data.x.length;
  const GRID = 10000, REACH = 24, MAX_EDGES = 30000, MAX_KEY = 30;
  // The graph is painted once for each view, so that pointing stays quick however large it is.
  const backdrop = document.createElement("canvas");
  let view = { zoom: 1, x: GRID / 2, y: GRID / 2 };
  let width = 0, height = 0, chosen = 0, drag = null, waiting = false;

  const scale = () => (view.zoom * 0.94 * Math.min(width, height)) / GRID;
  const left = (vertex) => width / 2 + (data.x[vertex] - view.x) * scale();
  const top = (vertex) => height / 2 + (data.y[vertex] - view.y) * scale();
  const visible = (vertex) =>
    Math.abs(left(vertex) - width / 2) <= width / 2 && Math.abs(top(vertex) - height / 2) <= height / 2;

  function cleared(target) {
    target.width = Math.round(width * devicePixelRatio);
    target.height = Math.round(height * devicePixelRatio);
    const pen = target.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  function strokeEdges(pen, colour, wanted) {
    const lines = [];
    for (let i = 0; i < data.edges.length; i += 2) {
      if (wanted(data.edges[i], data.edges[i + 1])) lines.push(i);
      if (lines.length > MAX_EDGES) return; // a solid smear; they appear on zooming in
    }
    pen.strokeStyle = colour;
    for (const i of lines) {
      pen.beginPath();
      pen.moveTo(left(data.edges[i]), top(data.edges[i]));
      pen.lineTo(left(data.edges[i + 1]), top(data.edges[i + 1]));
      pen.stroke();
    }
  }

  function paintGraph() {
    waiting = false;
    if (!width) return;
    const pen = cleared(backdrop), key = data.keys[select.value];
    const shown = data.x.map((_, vertex) => visible(vertex));
    strokeEdges(pen, "rgba(89, 99, 110, 0.13)", (from, to) => shown[from] || shown[to]);
    const radius = Math.min(7, Math.max(0.8, (0.17 * width * Math.sqrt(view.zoom)) / Math.sqrt(count)));
    const classes = key.colours.map(() => []);
    shown.forEach((is, vertex) => is && classes[key.classes[vertex]].push(vertex));
    classes.forEach((vertices, index) => {
      pen.fillStyle = key.colours[index];
      for (const vertex of vertices) {
        const size = data.mates[vertex] === 0 ? radius + 1.5 : radius;
        if (size < 1.5) {
          pen.fillRect(left(vertex) - size, top(vertex) - size, 2 * size, 2 * size);
        } else {
          pen.beginPath();
          pen.arc(left(vertex), top(vertex), size, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    });
    paintChoice();
  }

  function paintChoice() {
    if (!width || !backdrop.width) return;
    const pen = cleared(canvas);
    pen.drawImage(backdrop, 0, 0, width, height);
    strokeEdges(pen, "#1d232a", (from, to) => from === chosen || to === chosen);
    pen.lineWidth = 2;
    pen.beginPath();
    pen.arc(left(chosen), top(chosen), 8, 0, 2 * Math.PI);
    pen.stroke();
  }

  function repaint() {
    if (!waiting) requestAnimationFrame(paintGraph);
    waiting = true;
  }

  const squareName = (square) => "abcdefgh"[square & 7] + ((square >> 3 & 7) + 1);
  const moveName = (code) => squareName(code) + squareName(code >> 6) + ["", "n", "b", "r", "q"][code >> 12];

  function drawBoard(placement, move) {
    const squares = [...placement.replaceAll("/", "").replace(/\d/g, (gap) => " ".repeat(gap))];
    find(".position").innerHTML = squares.map((symbol, index) => {
      const square = index ^ 56, moved = move && [move & 63, move >> 6 & 63].includes(square);
      const fill = moved ? "#d9cf6a" : data.squares[(index + (index >> 3)) & 1];
      return `<g data-square="${squareName(square)}" data-piece="${symbol.trim()}"
        transform="translate(${45 * (index & 7)} ${45 * (index >> 3)})">
        <rect width="45" height="45" fill="${fill}"/>${data.pieces[symbol] ?? ""}</g>`;
    }).join("");
  }

  function choose(vertex) {
    chosen = vertex;
    const [placement, turn] = data.fens[vertex].split(" "), plies = data.mates[vertex];
    const [mover, other] = turn === "w" ? ["White", "Black"] : ["Black", "White"];
    const line = [];
    for (let at = vertex; at; at = data.parents[at]) line.unshift(moveName(data.moves[at]));
    const { distance, community } = data.keys;
    drawBoard(placement, data.moves[vertex]);
    find(".fen").textContent = data.fens[vertex];
    find(".facts").textContent = [
      line.length ? `After ${line.join(" ")}` : "The first position",
      plies === 0 ? `${mover} is checkmated` : `${mover} to move`,
      plies > 0 && `${plies % 2 ? mover : other} mates in ${Math.ceil(plies / 2)} at most`,
      data.scores && `White's expected score: ${data.scores[vertex].toFixed(3)}`,
      plies !== 0 && `King distance ${distance.names[distance.classes[vertex]]}`,
      `Community ${community.classes[vertex]}`,
    ].filter(Boolean).join("\n");
    paintChoice();
  }

  function showKey() {
    const key = data.keys[select.value];
    const used = [...new Set(key.classes)].sort((a, b) => a - b);
    find(".key").innerHTML = used.slice(0, MAX_KEY)
      .map((index) => `<span><i style="background:${key.colours[index]}"></i>${key.names[index]}</span>`)
      .join("") + (used.length > MAX_KEY ? `<span>and ${used.length - MAX_KEY} more</span>` : "");
  }

  function point(event) {
    let nearest = chosen, least = REACH ** 2;
    for (let vertex = 0; vertex < count; vertex++) {
      const gap = (left(vertex) - event.offsetX) ** 2 + (top(vertex) - event.offsetY) ** 2;
      if (gap < least) [nearest, least] = [vertex, gap];
    }
    if (nearest !== chosen) choose(nearest);
  }

  // Zoom while the spot at (x, y) from the centre stays where it is.
  function zoom(factor, x = 0, y = 0) {
    const before = scale();
    view.zoom = Math.min(500, Math.max(1, view.zoom * factor));
    view.x += x / before - x / scale();
    view.y += y / before - y / scale();
    canvas.style.touchAction = view.zoom > 1 ? "none" : ""; // unzoomed, a finger scrolls the page
    repaint();
  }

  canvas.addEventListener("pointerdown", (event) => {
    drag = event;
    point(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) return point(event);
    view.x -= (event.clientX - drag.clientX) / scale();
    view.y -= (event.clientY - drag.clientY) / scale();
    drag = event;
    repaint();
  });
  canvas.addEventListener("pointerleave", () => (drag = null));
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), event.offsetX - width / 2, event.offsetY - height / 2);
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    choose((chosen + step + count) % count);
  });
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const factor = Number(button.dataset.zoom);
      if (!factor) view = { zoom: 1, x: GRID / 2, y: GRID / 2 };
      zoom(factor || 1);
    });
  }
  select.addEventListener("change", () => {
    showKey();
    repaint();
  });
  new ResizeObserver(() => {
    [width, height] = [canvas.clientWidth, canvas.clientHeight];
    paintGraph();
  }).observe(canvas);
  showKey();
  choose(0);
})();
