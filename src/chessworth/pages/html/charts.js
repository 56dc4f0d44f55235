// Draw each chart from the JSON block that follows it.
for (const element of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(element.nextElementSibling.textContent);
  Plotly.newPlot(element, data, layout, { responsive: true, displayModeBar: false });
}
