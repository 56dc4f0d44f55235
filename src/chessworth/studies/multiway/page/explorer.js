// The graph on a canvas, and the line through the vertex that is pointed at or held.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const data = JSON.parse(find('script[type="application/json"]').textContent);
  const canvas = find("canvas"), select = find("select");
  const board = new Board(find(".board"));
  const count = data.x.length;
  const GRID = 10000, REACH = 24, TAP = 6, MAX_EDGES = 30000, MAX_KEY = 30;
  // The graph is painted once for each view, so that pointing stays quick however large it is.
  const backdrop = document.createElement("canvas");
  let view = { zoom: 1, x: GRID / 2, y: GRID / 2 };
  let width = 0, height = 0, drag = null, pressed = null, waiting = false;
  // `line` runs from the first position to `chosen`, and on to mate; the board shows `line[at]`.
  let chosen = 0, line = [], at = 0, held = false;
  const [stalemates, deadDraws] = [new Set(data.stalemates), new Set(data.deadDraws)];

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
    const here = line[at].vertex;
    strokeEdges(pen, "rgba(29, 35, 42, 0.45)", (from, to) => from === here || to === here);
    Object.assign(pen, { strokeStyle: "#c2185b", lineWidth: 3, lineJoin: "round" });
    pen.beginPath();
    for (const { vertex } of line) if (vertex < count) pen.lineTo(left(vertex), top(vertex));
    pen.stroke();
    Object.assign(pen, { strokeStyle: "#1d232a", lineWidth: held ? 3.5 : 1.5 });
    pen.beginPath();
    if (here < count) pen.arc(left(here), top(here), 8, 0, 2 * Math.PI);
    pen.stroke();
  }

  function repaint() {
    if (!waiting) requestAnimationFrame(paintGraph);
    waiting = true;
  }

  function facts({ vertex, fen }) {
    const [mover, other] = fen.split(" ")[1] === "w" ? ["White", "Black"] : ["Black", "White"];
    const plies = data.mates[chosen] > 0 && at >= line.length - 1 - data.mates[chosen]
      ? line.length - 1 - at : data.mates[vertex];
    const { distance, community } = data.keys, drawn = vertex < count;
    return [
      at === 0 && "The first position",
      plies === 0 ? `${mover} is checkmated`
        : stalemates.has(vertex) ? `Stalemate: ${mover} has no move, so it is a draw`
        : deadDraws.has(vertex) ? "A dead draw: neither side can give mate"
        : `${mover} to move`,
      plies > 0 && `${plies % 2 ? mover : other} mates in ${Math.ceil(plies / 2)} at most`,
      drawn && data.scores && `White's expected score: ${data.scores[vertex].toFixed(3)}`,
      drawn && plies !== 0 && `King distance ${distance.names[distance.classes[vertex]]}`,
      drawn && `Community ${community.classes[vertex]}`,
    ].filter(Boolean).join("\n");
  }

  function show(step) {
    at = Math.min(Math.max(step, 0), line.length - 1);
    const { fen, code } = line[at];
    board.draw({ pieces: fen, moved: at ? [code & 63, (code >> 6) & 63] : [] });
    find(".fen").textContent = fen.split(" ").slice(0, 4).join(" ");
    find(".facts").textContent = facts(line[at]);
    find(".line").querySelectorAll("button").forEach((move, index) => (move.ariaCurrent = index + 1 === at));
    find(".release").hidden = !held;
    paintChoice();
  }

  function hold(step) {
    held = true;
    show(step);
  }

  function choose(vertex) {
    chosen = vertex;
    line = [];
    for (let v = vertex; line[0]?.vertex !== 0; v = data.parents[v]) {
      line.unshift({ vertex: v, fen: data.fens[v], code: data.moves[v], san: data.sans[v] });
    }
    const reached = line.length - 1, first = Number(data.fens[0].includes(" b "));
    for (const [san, code, fen, v] of data.matingLines[vertex] ?? []) line.push({ vertex: v, fen, code, san });
    find(".line").replaceChildren(...line.slice(1).map(({ san }, index) => {
      const move = document.createElement("button"), ply = first + index;
      const number = data.firstMove + (ply >> 1);
      move.textContent = (ply % 2 ? (index ? "" : `${number}...`) : `${number}.`) + san;
      move.className = index < reached ? "" : "to-mate";
      move.addEventListener("click", () => hold(index + 1));
      return move;
    }));
    show(reached);
  }

  function showKey() {
    const key = data.keys[select.value];
    const used = [...new Set(key.classes)].sort((a, b) => a - b);
    find(".key").innerHTML = used.slice(0, MAX_KEY)
      .map((index) => `<span><i style="background:${key.colours[index]}"></i>${key.names[index]}</span>`)
      .join("") + (used.length > MAX_KEY ? `<span>and ${used.length - MAX_KEY} more</span>` : "");
  }

  function nearestTo(event, reach) {
    let nearest = chosen, least = reach ** 2;
    for (let vertex = 0; vertex < count; vertex++) {
      const gap = (left(vertex) - event.offsetX) ** 2 + (top(vertex) - event.offsetY) ** 2;
      if (gap < least) [nearest, least] = [vertex, gap];
    }
    return nearest;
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

  canvas.addEventListener("pointerdown", (event) => (drag = pressed = event));
  canvas.addEventListener("pointerup", (event) => {
    const moved = pressed ? Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) : Infinity;
    if (moved > TAP) return;
    held = true;
    choose(nearestTo(event, Infinity));
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) {
      const nearest = held ? chosen : nearestTo(event, REACH);
      if (nearest !== chosen) choose(nearest);
      return;
    }
    if (drag === pressed && Math.hypot(event.clientX - drag.clientX, event.clientY - drag.clientY) <= TAP) return;
    view.x -= (event.clientX - drag.clientX) / scale();
    view.y -= (event.clientY - drag.clientY) / scale();
    drag = event;
    repaint();
  });
  canvas.addEventListener("pointerleave", () => (drag = pressed = null));
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), event.offsetX - width / 2, event.offsetY - height / 2);
  }, { passive: false });
  function release() {
    held = false;
    show(at);
  }

  function holdNeighbour(offset) {
    held = true;
    choose((chosen + offset + count) % count);
  }

  const steps = {
    first: () => hold(0),
    back: () => hold(at - 1),
    forward: () => hold(at + 1),
    last: () => hold(line.length),
  };
  stepper(root, steps, { ArrowUp: () => holdNeighbour(-1), ArrowDown: () => holdNeighbour(1), Escape: release });
  for (const button of root.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  find(".release").addEventListener("click", release);
  find(".reset").addEventListener("click", () => {
    [view, held] = [{ zoom: 1, x: GRID / 2, y: GRID / 2 }, false];
    choose(0);
    zoom(1);
  });
  function recolour() {
    showKey();
    repaint();
  }
  select.addEventListener("change", recolour);
  // Going back to the page restores the menu, after this event and with no change event.
  addEventListener("pageshow", () => setTimeout(recolour));
  new ResizeObserver(() => {
    [width, height] = [canvas.clientWidth, canvas.clientHeight];
    paintGraph();
  }).observe(canvas);
  showKey();
  choose(0);
})();
