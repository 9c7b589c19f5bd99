// One view of the models: Graphviz's picture, with panning, zooming and the run drawn over it.

const SVG = "http://www.w3.org/2000/svg";
const READABLE_SCALE = 0.85;
const LARGEST_FIT = 1.7;

class Picture {
  constructor(view, template, canvas) {
    Object.assign(this, view, { canvas });
    this.svg = template.content.firstElementChild;
    this.svg.querySelectorAll("title, .graph > polygon").forEach((part) => part.remove());
    ["viewBox", "width", "height"].forEach((name) => this.svg.removeAttribute(name));
    this.root = this.svg.querySelector(".graph");
    this.shapes = this.nodes.map((_, place) => this.svg.getElementById(`n${place}`));
    // An arrow is drawn in parts: its label, and a line on either side.
    this.arrows = this.edges.map((_, place) => [...this.svg.getElementsByClassName(`e${place}`)]);
    this.overlay = this.root.appendChild(document.createElementNS(SVG, "g"));
    this.leaving = this.nodes.map(() => []);
    for (const [source, target, inputs] of this.edges) {
      if (inputs.length) this.leaving[source].push([inputs[0], target]);
    }
    const starts = this.nodes.flatMap((node, place) => (node.initial ? [place] : []));
    this.wordAlongArrows = shortestWords(starts, (place) => this.leaving[place]);
  }

  /** A large picture opens on its marked part, at a size that can be read. */
  open() {
    this.canvas.replaceChildren(this.svg);
    this.fit();
    if (this.scale >= READABLE_SCALE) return;
    const marked = [...this.svg.querySelectorAll(".node:not(.plain, .start), .edge:not(.plain)")];
    const starts = [...this.svg.querySelectorAll(".node.start")];
    const onPath = this.marks.includes("main") || !marked.length;
    const box = boxAround(onPath ? [...starts, ...marked] : marked);
    this.frame(box, READABLE_SCALE, 1.25);
    this.move(Math.max(0, 16 - this.x - box.x * this.scale), 0);
    const whole = this.root.getBBox();
    if (whole.height * this.scale < this.canvas.clientHeight) {
      this.y = this.canvas.clientHeight / 2 - (whole.y + whole.height / 2) * this.scale;
      this.move(0, 0);
    }
  }

  fit() {
    this.frame(this.root.getBBox(), 0, LARGEST_FIT);
  }

  frame(box, least, most) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const fitting = Math.min((width - 32) / box.width, (height - 32) / box.height);
    this.scale = Math.max(least, Math.min(most, fitting));
    this.x = width / 2 - (box.x + box.width / 2) * this.scale;
    this.y = height / 2 - (box.y + box.height / 2) * this.scale;
    this.move(0, 0);
  }

  move(right, down) {
    this.x += right;
    this.y += down;
    this.root.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const change = Math.max(0.01, Math.min(8, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.move((this.x - x) * (change - 1), (this.y - y) * (change - 1));
  }

  /** Move the node to the middle if it is out of sight. */
  reveal(shape) {
    const inner = shape.getBoundingClientRect();
    const outer = this.canvas.getBoundingClientRect();
    const shift = (low, high) =>
      inner[low] < outer[low] || inner[high] > outer[high]
        ? (outer[low] + outer[high] - inner[low] - inner[high]) / 2
        : 0;
    this.move(shift("left", "right"), shift("top", "bottom"));
  }

  /** The nodes that stand for the machines' states, those that fit every machine if there are any. */
  placesOf(outcomes) {
    const fits = (state, which) => outcomes[which].states.includes(state);
    const where = (test) => this.nodes.flatMap((node, place) => (test(node.states) ? [place] : []));
    const exact = where((states) => states.length && states.every(fits));
    return exact.length ? exact : where((states) => states.some(fits));
  }

  /** Mark the run so far and, for `tried`, the step that an input would take next. */
  follow(word, steps, tried) {
    this.overlay.replaceChildren();
    for (const part of this.svg.querySelectorAll(".taken, .current, .tried")) {
      part.classList.remove("taken", "current", "tried");
    }
    const places = steps.map((outcomes) => this.placesOf(outcomes));
    const travel = (at, input, reached, name) => {
      const drawn = this.edges.flatMap(([source, target, inputs], place) =>
        places[at].includes(source) && reached.includes(target) && inputs.includes(input)
          ? [place]
          : [],
      );
      drawn.flatMap((place) => this.arrows[place]).forEach((part) => part.classList.add(name));
      reached.forEach((place) => this.shapes[place].classList.add(name));
      if (!drawn.length && places[at].length === 1) {
        reached.forEach((place) => this.leap(places[at][0], place, name));
      }
    };
    word.forEach((input, at) => travel(at, input, places[at + 1], "taken"));
    if (tried !== undefined) {
      travel(word.length, tried, this.placesOf(stepAll(steps.at(-1), tried)), "tried");
    }
    const current = places.at(-1).map((place) => this.shapes[place]);
    current.forEach((shape) => shape.classList.add("current"));
    return current;
  }

  /** A curved arrow for a transition that the picture has folded away. */
  leap(source, target, name) {
    if (source === target) return;
    const boxes = [source, target].map((place) => this.shapes[place].getBBox());
    const [a, b] = boxes.map(({ x, y, width, height }) => [x + width / 2, y + height / 2]);
    const bend = [(a[0] + b[0]) / 2 + (b[1] - a[1]) / 4, (a[1] + b[1]) / 2 - (b[0] - a[0]) / 4];
    const [from, to] = boxes.map((box) => borderTowards(box, bend));
    const angle = Math.atan2(bend[1] - to[1], bend[0] - to[0]);
    const barb = (turn) => [to[0] + 9 * Math.cos(angle + turn), to[1] + 9 * Math.sin(angle + turn)];
    const path = this.overlay.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", `leap ${name}`);
    path.setAttribute("d", `M${from}Q${bend} ${to}L${barb(0.45)}M${to}L${barb(-0.45)}`);
  }

  /** Mark the nodes of the given states, and the arrows that show the text. */
  search(text, states) {
    const shows = (part) => Boolean(text) && part.textContent.toLowerCase().includes(text);
    this.arrows.flat().forEach((part) => part.classList.toggle("found", shows(part)));
    this.shapes.forEach((shape, place) => {
      const found = this.nodes[place].states.some((state, which) => states[which].has(state));
      shape.classList.toggle("found", found);
    });
  }
}

function borderTowards({ x, y, width, height }, point) {
  const [right, down] = [point[0] - x - width / 2, point[1] - y - height / 2];
  const share = Math.min(width / 2 / Math.abs(right), height / 2 / Math.abs(down));
  return [x + width / 2 + right * share, y + height / 2 + down * share];
}

function boxAround(parts) {
  const boxes = parts.map((part) => part.getBBox());
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** Dragging, the wheel and the keys move whichever picture is shown. A click chooses a node. */
function steer(canvas, shown, choose) {
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    press = {
      x: event.clientX,
      y: event.clientY,
      travelled: 0,
      node: event.target.closest(".node"),
    };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
    if (!press) return;
    shown().move(x - press.x, y - press.y);
    press = { ...press, x, y, travelled: press.travelled + Math.hypot(x - press.x, y - press.y) };
  });
  canvas.addEventListener("pointerup", () => {
    const place = shown().shapes.indexOf(press?.node);
    if (place >= 0 && press.travelled < 5) choose(place);
  });
  canvas.addEventListener("lostpointercapture", () => (press = null));
  canvas.addEventListener("wheel", (event) => {
    // Until the picture is chosen the wheel scrolls the page, so that no reader is caught here.
    if (!event.ctrlKey && document.activeElement !== canvas) return;
    event.preventDefault();
    const { left, top } = canvas.getBoundingClientRect();
    shown().zoom(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
  });
  const keys = {
    ArrowLeft: (picture) => picture.move(80, 0),
    ArrowRight: (picture) => picture.move(-80, 0),
    ArrowUp: (picture) => picture.move(0, 80),
    ArrowDown: (picture) => picture.move(0, -80),
    "+": (picture) => picture.zoom(1.25),
    "=": (picture) => picture.zoom(1.25),
    "-": (picture) => picture.zoom(0.8),
    0: (picture) => picture.fit(),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](shown());
  });
}
