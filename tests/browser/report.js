queryAll("details").forEach((section) => (section.open = true));

expect("the heading", queryAll("h1")[0].textContent, "<script>document.title = 1</script>");
expect("the count of active elements", queryAll("script:not(#checks), img, link, iframe").length, 0);
expect("the count of plots", queryAll("figure svg").length, 14 + 2 * 3);

const getTexts = (svg) => [...svg.querySelectorAll("text")].map((text) => text.textContent.trim());
const delivery = getTexts(queryAll("figure svg")[0]);
for (const label of ["Delivered (%)", "Range (m)", "250", "300", "gpsr", "</text><img src=x>", "reachable"]) {
  expect(`"${label}" in the first plot`, delivery.includes(label));
}

for (const svg of queryAll("figure svg")) {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim());
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  boxes.forEach((box, index) => {
    const isInside = box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
    const label = texts[index].textContent.trim();
    expect(`"${label}" isInside its plot`, isInside);
    expect(`"${label}" overlapping other text`, boxes.slice(index + 1).some((other) => overlaps(box, other)), false);
  });
}
reportResult();
