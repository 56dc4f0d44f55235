// Steps through the game. The page holds all the text; this shows the part for one position.
(() => {
  const root = document.currentScript.parentElement;
  const find = (selector) => root.querySelector(selector);
  const all = (selector) => [...root.querySelectorAll(selector)];
  const data = JSON.parse(find('script[type="application/json"]').textContent);
  const board = new Board(find("#board"));
  const last = data.frames.length - 1;
  const beforeErrors = data.frames.flatMap((frame, ply) => (frame.arrows ? [ply] : []));
  // `side` is the index of a side line's frame, or null in the game itself.
  let ply = 0, side = null, flipped = false;

  function drawBoard() {
    if (side !== null) return board.draw({ ...data.sideFrames[side], movedColour: "#56b4e9", flipped });
    const valued = find("#badges").checked ? data.pieces : [];
    const badges = Object.fromEntries(valued.map(({ squares, values }) => [squares[ply], values[ply]?.toFixed(1)]));
    board.draw({ ...data.frames[ply], badges, flipped });
  }

  function show(wanted, frame = null) {
    ply = Math.min(Math.max(wanted, 0), last);
    side = frame;
    drawBoard();
    const comments = all("#comments > div");
    comments.forEach((comment, index) => (comment.hidden = index !== ply));
    find("#caption").textContent = side === null ? comments[ply].dataset.caption : "A side line";
    for (const coming of all(".coming")) coming.hidden = side !== null;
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

  stepper(root, {
    first: () => show(0),
    back: () => stepBy(-1),
    forward: () => stepBy(1),
    last: () => show(last),
    error: () => show(beforeErrors.find((at) => at > ply) ?? beforeErrors[0] ?? ply),
    flip: () => {
      flipped = !flipped;
      drawBoard();
    },
  });

  root.addEventListener("click", ({ target }) => {
    const { ply: wanted, side: frame } = target.closest("button")?.dataset ?? {};
    if (wanted !== undefined) show(+wanted, frame === undefined ? null : +frame);
  });
  find("#badges").addEventListener("change", drawBoard);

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
