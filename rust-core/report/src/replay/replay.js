"use strict";

const $ = (id) => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const MAX_OPTIONS = 3000;
const MAX_LABELS = 120;
const MAX_LINKS = 30000;
const PATH_COLOUR = "#d55e00";

const state = { time: 0, packet: null, step: 0, isPlaying: false };

// ---- The run

const getNodeName = (node) => run.nodes[node].name ?? String(node);
const isActive = (node, time) => node.active_intervals.some(([start, end]) => start <= time && time <= end);

function interpolatePosition({ path }, time) {
  let [low, high] = [0, path.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (path[middle][0] <= time) low = middle;
    else high = middle;
  }
  const [from, to] = [path[low], path[high]];
  const fraction = to[0] > from[0] ? Math.min((time - from[0]) / (to[0] - from[0]), 1) : 0;
  return [1, 2, 3].map((axis) => from[axis] + fraction * (to[axis] - from[axis]));
}

/** Returns the pairs of positions within range, by a sweep along x. */
function findLinks(nodes) {
  const sorted = nodes.map((node) => node.position).sort((a, b) => a[0] - b[0]);
  const links = [];
  sorted.forEach((a, index) => {
    for (let other = index + 1; other < sorted.length && links.length < MAX_LINKS; other++) {
      const b = sorted[other];
      if (b[0] - a[0] > run.range) break;
      if (Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) <= run.range) links.push([a, b]);
    }
  });
  return links;
}

const bounds = [1, 2, 3].map((axis) => {
  let [low, high] = [Infinity, -Infinity];
  for (const { path } of run.nodes) {
    for (const point of path) [low, high] = [Math.min(low, point[axis]), Math.max(high, point[axis])];
  }
  return { low, high, size: Math.max(high - low, 1), middle: (low + high) / 2 };
});

for (const packet of run.packets) {
  packet.steps = packet.steps.map(([time, node, event, next, mode, reason]) => (
    { time, node, event, next, mode, reason: reason.replaceAll("_", " ") }));
  const nextHops = new Map();
  for (const step of packet.steps) {
    if (step.event === "forwarded") nextHops.set(step.node, step.next);
    if (step.event === "link_failed") step.next ??= nextHops.get(step.node) ?? null;
  }
  const delivery = packet.steps.find((step) => step.event === "delivered");
  const loss = packet.steps.find((step) => step.event === "lost");
  const isCountedDrop = ({ event, node, reason }) => event === "dropped" && node === loss?.node && reason === loss.reason;
  packet.end = delivery ?? packet.steps.findLast(isCountedDrop) ?? packet.steps.at(-1);
  packet.status = delivery ? "delivered" : loss ? `dropped: ${loss.reason}` : "in flight";
}

function describeStep({ event, next, mode, reason }) {
  const details = [mode, reason].filter(Boolean).join(": ");
  const action = event.replace("_", " ") + (next === null ? "" : ` to ${getNodeName(next)}`);
  return details ? `${action} (${details})` : action;
}

// ---- Drawing

/** Clears `canvas` and returns its context and drawing functions, which project `verticalAxis` upward. */
function createView(canvas, verticalAxis) {
  const [width, height, margin] = [canvas.clientWidth, canvas.clientHeight, 22];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  const xScale = Math.min((width - 2 * margin) / bounds[0].size, ($("top-view").clientHeight - 2 * margin) / bounds[1].size);
  const yScale = verticalAxis === 1 ? xScale : (height - 2 * margin) / bounds[2].size;
  const project = (position) => [
    width / 2 + (position[0] - bounds[0].middle) * xScale,
    height / 2 - (position[verticalAxis] - bounds[verticalAxis].middle) * yScale,
  ];
  const drawSegments = (segments, colour, lineWidth, dashes = []) => {
    context.beginPath();
    for (const [from, to] of segments) {
      context.moveTo(...project(from));
      context.lineTo(...project(to));
    }
    Object.assign(context, { strokeStyle: colour, lineWidth }).setLineDash(dashes);
    context.stroke();
  };
  const traceCircle = (position, radius) => {
    context.beginPath();
    context.arc(...project(position), radius, 0, 2 * Math.PI);
  };
  const drawLabel = (text, position, colour, [right, down] = [7, -5]) => {
    const [x, y] = project(position);
    context.fillStyle = colour;
    context.fillText(text, x + right, y + down);
  };
  return { context, xScale, drawSegments, traceCircle, drawLabel };
}

function drawNetwork({ context, drawSegments, traceCircle, drawLabel }, nodes, links, showLabels) {
  drawSegments(links, "#d3d9de", 1);
  for (const { id, position } of nodes) {
    const altitude = (position[2] - bounds[2].low) / bounds[2].size;
    traceCircle(position, (nodes.length > 500 ? 1.5 : 3.5) * (1 + 0.7 * altitude));
    context.fillStyle = `hsl(205 80% ${62 - 42 * altitude}%)`;
    context.fill();
    if (showLabels) drawLabel(getNodeName(id), position, "#444");
  }
}

/** Draws the selected packet's past hops, each at its position at that time, and its flow's endpoints. */
function drawPacket({ context, xScale, drawSegments, traceCircle, drawLabel }, isTopView) {
  const getNodePosition = (node, time = state.time) => interpolatePosition(run.nodes[node], time);
  const drawRing = (position, radius, colour, lineWidth, dashes = []) => {
    traceCircle(position, radius);
    Object.assign(context, { strokeStyle: colour, lineWidth }).setLineDash(dashes);
    context.stroke();
  };
  const pastSteps = state.packet.steps.slice(0, state.step + 1);
  const listHops = (event) => pastSteps
    .filter((step) => step.event === event && step.next !== null)
    .map((step) => [getNodePosition(step.node, step.time), getNodePosition(step.next, step.time)]);
  const bufferedSegments = pastSteps.slice(1)
    .map((step, index) => [pastSteps[index], step])
    .filter(([before, step]) => before.node === step.node)
    .map(([before, step]) => [getNodePosition(step.node, before.time), getNodePosition(step.node, step.time)]);
  drawSegments(listHops("forwarded"), PATH_COLOUR, 2.5);
  drawSegments(listHops("link_failed"), "#fff", 3, [5, 5]);
  drawSegments(bufferedSegments, PATH_COLOUR, 1.5, [2, 3]);
  context.font = "bold 12px system-ui, sans-serif";
  run.flows[state.packet.flow].forEach((node, end) => {
    drawRing(getNodePosition(node), 9, "#000", 1.5);
    if (isTopView) drawLabel(["source", "destination"][end], getNodePosition(node), "#000", [-20, 21]);
  });
  const current = pastSteps.at(-1);
  if (!current) return;
  const packetPosition = getNodePosition(current.node, ["dropped", "lost", "delivered"].includes(current.event) ? current.time : state.time);
  drawRing(packetPosition, 12, PATH_COLOUR, 3);
  if (isTopView) drawRing(packetPosition, run.range * xScale, PATH_COLOUR, 1, [4, 4]);
  if (isTopView) drawLabel(describeStep(current), packetPosition, PATH_COLOUR, [15, -14]);
}

function draw() {
  const nodes = run.nodes
    .map((node, id) => isActive(node, state.time) && { id, position: interpolatePosition(node, state.time) })
    .filter(Boolean);
  const links = findLinks(nodes);
  const [topView, sideView] = [createView($("top-view"), 1), createView($("side-view"), 2)];
  drawNetwork(topView, nodes, links, nodes.length <= MAX_LABELS);
  drawNetwork(sideView, nodes, [], false);
  const formatRange = (axis) => `${Math.round(bounds[axis].low)} to ${Math.round(bounds[axis].high)} m`;
  topView.context.fillStyle = sideView.context.fillStyle = "#444";
  const linkCount = links.length < MAX_LINKS ? links.length : `the westernmost ${MAX_LINKS}`;
  $("top-view").title = `${nodes.length} nodes, ${linkCount} links`;
  topView.context.fillText(`From above: x ${formatRange(0)}, y ${formatRange(1)}; darker is higher. ${$("top-view").title}.`, 6, 14);
  sideView.context.fillText(`From the south: altitude ${formatRange(2)}`, 6, 14);
  if (state.packet) [topView, sideView].forEach((canvas) => drawPacket(canvas, canvas === topView));

  $("time").value = state.time;
  $("clock").value = `${state.time.toFixed(3)} s`;
  [...$("steps").rows].forEach((row, step) => row.classList.toggle("current", step === state.step));
}

// ---- Controls

function goToTime(time) {
  state.time = Math.min(time, run.duration);
  state.step = state.packet?.steps.findLastIndex((step) => step.time <= state.time);
  draw();
}

function goToStep(step) {
  if (!state.packet) return;
  setPlaying(false);
  state.step = Math.max(0, Math.min(step, state.packet.steps.length - 1));
  state.time = state.packet.steps[state.step].time;
  draw();
}

function setPlaying(isPlaying) {
  cancelAnimationFrame(state.frame);
  state.isPlaying = isPlaying;
  $("play").textContent = isPlaying ? "Pause" : "Play";
  let before;
  const advance = (now) => {
    goToTime(state.time + ((now - (before ?? now)) / 1000) * $("speed").value);
    before = now;
    if (state.time < run.duration) state.frame = requestAnimationFrame(advance);
    else setPlaying(false);
  };
  if (isPlaying) state.frame = requestAnimationFrame(advance);
}

/** Fills the select `id` with `[value, text]` entries, sampled uniformly above MAX_OPTIONS. */
function setOptions(id, entries) {
  const stride = Math.ceil(entries.length / MAX_OPTIONS);
  $(id).replaceChildren(...entries.filter((_, index) => index % stride === 0).map(([value, text]) => new Option(text, value)));
}

function selectPacket() {
  const packet = run.packets.find(({ id }) => String(id) === $("packet").value);
  state.packet = packet;
  $("steps").replaceChildren();
  $("summary").textContent = "No packet was sent.";
  if (!packet) return draw();
  const formatAge = (step) => (1000 * (step.time - packet.steps[0].time)).toFixed(2);
  packet.steps.forEach((step, index) => {
    const row = $("steps").insertRow();
    for (const text of [formatAge(step), getNodeName(step.node), describeStep(step)]) row.insertCell().textContent = text;
    row.onclick = () => goToStep(index);
  });
  $("summary").textContent = `Packet ${packet.id}: ${packet.status} at node ${getNodeName(packet.end.node)} after ${formatAge(packet.end)} ms`;
  goToStep(packet.steps.indexOf(packet.end));
}

const listFlowPackets = () => run.packets.filter((packet) => ["", String(packet.flow)].includes($("flow").value));

function updatePacketOptions() {
  const packets = listFlowPackets().filter((packet) => ["", packet.status].includes($("status").value));
  setOptions("packet", packets.map(({ id, steps, status }) => [id, `${id} at ${steps[0].time.toFixed(2)} s, ${status}`]));
  selectPacket();
}

function updateStatusOptions() {
  const statuses = [...Map.groupBy(listFlowPackets(), (packet) => packet.status)].sort((a, b) => b[1].length - a[1].length);
  setOptions("status", [["", "any"], ...statuses.map(([status, packets]) => [status, `${status} (${packets.length})`])]);
  updatePacketOptions();
}

function updateFlowOptions() {
  const flows = [...Map.groupBy(run.packets, (packet) => packet.flow)].sort((a, b) => a[0] - b[0]);
  setOptions("flow", [["", "all"], ...flows.map(([flow, packets]) => {
    const delivered = packets.filter((packet) => packet.status === "delivered").length;
    return [flow, `${flow}: ${run.flows[flow].map(getNodeName).join(" to ")}, ${delivered} of ${packets.length} delivered`];
  })]);
  updateStatusOptions();
}

document.title = $("title").textContent = `${run.title}: ${run.protocol}, seed ${run.seed}`;
const sampled = run.packets.length < run.sent_count ? `A uniform sample of ${run.packets.length} of ` : "";
$("about").textContent = `Engine: ${run.engine}. Lines join nodes within the usable range, ${Math.round(run.range)} m. ${sampled}${run.sent_count} packets.`;
$("side-view").hidden = bounds[2].high === bounds[2].low;
$("time").max = run.duration;
$("time").oninput = () => goToTime(Number($("time").value));
$("play").onclick = () => {
  if (state.time >= run.duration) state.time = 0;
  setPlaying(!state.isPlaying);
};
$("back").onclick = () => goToStep(state.step - 1);
$("forward").onclick = () => goToStep(state.step + 1);
$("flow").onchange = updateStatusOptions;
$("status").onchange = updatePacketOptions;
$("packet").onchange = selectPacket;
window.onresize = draw;
updateFlowOptions();
