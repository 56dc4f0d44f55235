// Mark what is wider than the screen, so that page.css can say so, and let the keyboard scroll it.
const wide = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const scrolls = target.scrollWidth > target.clientWidth + 1;
    target.classList.toggle("wide", scrolls);
    target.tabIndex = scrolls ? 0 : -1;
  }
});
for (const element of document.querySelectorAll(".scroll")) wide.observe(element);
// A browser scrolls to a focused element only if none of it is in sight.
addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
});
