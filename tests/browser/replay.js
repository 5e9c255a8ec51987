function selectOption(id, matches) {
  $(id).value = [...$(id).options].find((option) => matches(option.text)).value;
  $(id).dispatchEvent(new Event("change"));
}

function seekTo(time) {
  $("time").value = time;
  $("time").dispatchEvent(new Event("input"));
  return $("top-view").toDataURL();
}

const getColumn = (index) => [...$("steps").rows].map((row) => row.cells[index].textContent);
const getCurrentSteps = () => queryAll("tr.current").map((row) => row.cells[2].textContent);
const source = "</script><img src=x>";

expect("the count of images", queryAll("img").length, 0);
expect("the flow", $("flow").options[1].text.startsWith(`0: ${source} to far, `));

selectOption("status", (text) => text.startsWith("delivered"));
expect("the packet's nodes", getColumn(1), [source, source, "=1+1", "=1+1", "far", "far"]);
expect("the last step", getCurrentSteps(), ["delivered"]);
$("back").click();
$("back").click();
expect("two steps back", getCurrentSteps()[0].startsWith("forwarded to far"));
$("forward").click();
expect("a step forward", getCurrentSteps(), ["received"]);

selectOption("status", (text) => text.startsWith("dropped"));
expect("the lost packet's end", getCurrentSteps()[0].startsWith("dropped"));
expect("its time", Number($("time").value) > 12.4);

const earlyImage = seekTo(1);
expect("the network at 1 s", $("top-view").title, "3 nodes, 2 links");
expect("the canvas differs at 16 s", seekTo(16) !== earlyImage);
expect("the network at 16 s", $("top-view").title, "3 nodes, 1 links");
expect("the last node at 16 s", interpolatePosition(run.nodes[2], 16), [800, 0, 50]);
reportResult();
