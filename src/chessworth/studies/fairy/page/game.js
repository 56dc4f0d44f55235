// Step through each game on the page, by buttons, slider or arrow keys.
for (const viewer of document.querySelectorAll(".game")) {
  const game = JSON.parse(viewer.querySelector("script").textContent);
  const slider = viewer.querySelector("input");
  const add = (parent, tag, attributes) => {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const squares = [...viewer.querySelectorAll("[data-square]")].map((group) => ({
    light: add(group, "rect", { width: 48, height: 48, fill: "#f0c93a", opacity: 0 }),
    man: add(group, "use", { x: 1.5, y: 1.5 }),
    letter: add(group, "text", { x: 24, y: 32, "font-size": 22, "font-weight": 700 }),
  }));
  const show = (ply) => {
    slider.value = ply; // the slider keeps it within the game
    const step = game.steps[slider.value];
    squares.forEach(({ light, man, letter }, square) => {
      const symbol = game.boards[slider.value][square];
      light.setAttribute("opacity", step.squares.includes(square) ? 0.55 : 0);
      man.setAttribute("href", `#man-${symbol}`);
      letter.textContent = "Xx".includes(symbol) ? game.letter : "";
      letter.setAttribute("fill", symbol === "X" ? "#000" : "#fff");
    });
    viewer.querySelector("output").textContent = step.text;
    slider.setAttribute("aria-valuetext", step.text);
  };
  slider.addEventListener("input", () => show(slider.value));
  for (const button of viewer.querySelectorAll("button")) {
    button.addEventListener("click", () => show(Number(slider.value) + Number(button.value)));
  }
  viewer.addEventListener("keydown", (event) => {
    const plies = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (plies && event.target !== slider) show(Number(slider.value) + plies);
  });
  show(0);
}
