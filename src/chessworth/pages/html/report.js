// On a phone the sections start folded, and a link to one unfolds it.
(() => {
  function unfold(hash) {
    const fold = document.getElementById(hash.slice(1))?.closest("section")?.querySelector(".fold");
    if (fold) fold.open = true;
  }

  const isPhone = matchMedia("(max-width: 48rem)").matches;
  for (const fold of document.querySelectorAll(".fold")) {
    fold.open = !isPhone;
    // Plotly measures its charts only when the window changes size.
    fold.addEventListener("toggle", () => isPhone && dispatchEvent(new Event("resize")));
  }
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.addEventListener("click", () => unfold(link.hash));
  }
  unfold(location.hash);
})();
