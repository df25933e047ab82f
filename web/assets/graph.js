// A graph pans by scrolling or dragging, and zooms by its buttons, by keys, or by the wheel with Ctrl.

const smallestZoom = 0.05;
const largestZoom = 2;
// A graph that would be smaller than this to fit opens unscaled, at the step that matters.
const readableZoom = 0.7;

const zoomOf = (graph) => graph.firstElementChild.getBoundingClientRect().width / graph.firstElementChild.width.baseVal.value;

function fittingZoom(graph) {
  const { width, height } = graph.firstElementChild;
  const { paddingLeft, maxHeight } = getComputedStyle(graph);
  const padding = 2 * parseFloat(paddingLeft) + 1;
  return Math.min(1, (graph.clientWidth - padding) / width.baseVal.value, (parseFloat(maxHeight) - padding) / height.baseVal.value);
}

// setZoom keeps the point x, y of the view where it is.
function setZoom(graph, zoom, x = graph.clientWidth / 2, y = graph.clientHeight / 2) {
  const svg = graph.firstElementChild;
  zoom = Math.min(largestZoom, Math.max(smallestZoom, zoom));
  const factor = zoom / zoomOf(graph);
  const [left, top] = [(graph.scrollLeft + x) * factor - x, (graph.scrollTop + y) * factor - y];
  svg.style.width = `${svg.width.baseVal.value * zoom}px`;
  graph.scrollTo(left, top);
}

function zoomBy(graph, key) {
  const zoom = { "+": zoomOf(graph) * 1.25, "=": zoomOf(graph) * 1.25, "-": zoomOf(graph) / 1.25, 0: fittingZoom(graph) }[key];
  if (zoom) {
    setZoom(graph, zoom);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  for (const graph of document.querySelectorAll(".graph")) {
    const node = graph.querySelector(".node.FAILED") ?? graph.querySelector(".node.RUNNING") ?? graph.querySelector(".node");
    const fitting = fittingZoom(graph);
    if (fitting >= readableZoom) {
      setZoom(graph, fitting);
    } else if (node) {
      const [at, view] = [node.getBoundingClientRect(), graph.getBoundingClientRect()];
      graph.scrollBy(at.x - view.x - (view.width - at.width) / 2, at.y - view.y - (view.height - at.height) / 2);
    }
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.zoom) {
    zoomBy(target.closest(".viewer").querySelector(".graph"), target.dataset.zoom);
  }
});

document.addEventListener("keydown", (event) => {
  const graph = event.target.closest(".graph");
  if (graph && !event.ctrlKey && !event.metaKey) {
    zoomBy(graph, event.key);
  }
});

document.addEventListener("wheel", (event) => {
  const graph = event.target.closest(".graph");
  if (graph && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    const { x, y } = graph.getBoundingClientRect();
    setZoom(graph, zoomOf(graph) * Math.exp(-event.deltaY / 300), event.clientX - x, event.clientY - y);
  }
}, { passive: false });

document.addEventListener("pointerdown", (event) => {
  const graph = event.target.closest(".graph");
  const onScrollbar = event.target === graph && (event.offsetX >= graph.clientWidth || event.offsetY >= graph.clientHeight);
  if (graph && event.pointerType === "mouse" && !onScrollbar && !event.target.closest("a")) {
    graph.setPointerCapture(event.pointerId);
  }
});

document.addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse" && event.target.matches?.(".graph") && event.target.hasPointerCapture(event.pointerId)) {
    event.target.scrollBy(-event.movementX, -event.movementY);
  }
});
