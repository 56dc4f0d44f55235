// Step through each game on the page, by buttons, slider, keys or swipes.
for (const viewer of document.querySelectorAll(".game")) {
  const game = JSON.parse(viewer.querySelector("script").textContent);
  const board = new Board(viewer.querySelector(".board"));
  const slider = viewer.querySelector("input");
  const show = (ply) => {
    slider.value = ply; // the slider keeps it within the game
    const { text, squares } = game.steps[slider.value];
    board.draw({ pieces: game.boards[slider.value], letter: game.letter, moved: squares });
    viewer.querySelector("output").textContent = text;
    slider.setAttribute("aria-valuetext", text);
  };
  slider.addEventListener("input", () => show(slider.value));
  stepper(viewer, {
    first: () => show(0),
    back: () => show(slider.valueAsNumber - 1),
    forward: () => show(slider.valueAsNumber + 1),
    last: () => show(slider.max),
  });
  show(0);
}
