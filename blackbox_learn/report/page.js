// The simulator, the search, and the wiring between the parts of the page.

const MARK_NAMES = { main: "main path", added: "added", removed: "removed", changed: "changed" };

const canvas = find("#canvas");
const pictures = data.views.map(
  (view, which) => new Picture(view, find("#pictures").children[which], canvas),
);
let picture = null;
let run = { word: [], steps: [] };
let search = { text: "", states: machines.map(() => new Set()), hits: [], at: -1 };

/** Show the run of the word. `chosen` is a state that was asked for, and this its access word. */
function play(word, chosen) {
  const steps = outcomesOf(word);
  const now = steps.at(-1);
  run = { word, steps };
  const named = (outcome, which) =>
    (machines.length > 1 ? `${machines[which].name} ` : "State ") + stateNames(outcome.states);
  find("#state").textContent = now.map(named).join(" · ");
  find("#run-title").textContent = chosen ? `Shortest way to s${chosen.state}` : "The run so far";
  find("#back").disabled = find("#reset").disabled = !word.length;
  showRun(word, steps);
  showMoves(now, chosen);
  document.querySelectorAll("#path button").forEach((button, at) => {
    const reached =
      at < word.length && machines[0].path.slice(0, at + 1).every((input, i) => word[i] === input);
    button.classList.toggle("taken", reached);
  });
  picture
    ?.follow(word, steps)
    .slice(0, 1)
    .forEach((shape) => picture.reveal(shape));
}

function goTo(machine, state) {
  const word = machine.wordTo(state);
  if (word) play(word, { machine, state });
}

function choose(place) {
  const word = machines.length > 1 && picture.wordAlongArrows(place);
  const { states } = picture.nodes[place];
  const which = states.findIndex((state) => state !== null);
  if (word) play(word);
  else if (which >= 0) goTo(machines[which], states[which]);
}

function comparedRow(name, outcomes, before) {
  const cells = outcomes.map((outcome, which) => outcomeCell(outcome, before?.[which].states));
  const row = rowOf(name, ...cells);
  row.classList.toggle("differs", new Set(outcomes.map(({ reply }) => reply)).size > 1);
  row.title = outcomes
    .map(({ code }) => data.raw[code] ?? "")
    .join("\n")
    .trim();
  return row;
}

function comparedTable(rows) {
  return tableOf(machines.length > 1 ? ["", ...machines.map(({ name }) => name)] : [], rows);
}

function showRun(word, steps) {
  const rows = steps.map((outcomes, at) =>
    comparedRow(at ? data.inputs[word[at - 1]] : remark("(start)"), outcomes, steps[at - 1]),
  );
  find("#run").replaceChildren(comparedTable(rows));
  find("#run").scrollTop = find("#run").scrollHeight;
}

function showMoves(now, chosen) {
  const focused = [...document.querySelectorAll("#moves button")].indexOf(document.activeElement);
  const buttons = data.inputs.map((name) => make("button", {}, name));
  const rows = buttons.map((button, input) => {
    const row = comparedRow(button, stepAll(now, input), now);
    row.onclick = () => play([...run.word, input]);
    row.onpointermove = button.onfocus = () => picture?.follow(run.word, run.steps, input);
    row.onpointerleave = button.onblur = () => picture?.follow(run.word, run.steps);
    return row;
  });
  find("#moves").replaceChildren(comparedTable(rows));
  if (chosen && now[machines.indexOf(chosen.machine)].states.length > 1) {
    const { machine, state } = chosen;
    const own = machine.letters.map((input) =>
      rowOf(data.inputs[input], remark(`→ ${stateNames(machine.targets(state, input))}`)),
    );
    find("#moves").append(make("h3", {}, `From s${state} alone`), tableOf([], own));
  }
  buttons[focused]?.focus();
}

function showView(which) {
  picture = pictures[which];
  [...find("#views").children].forEach((button, i) =>
    button.setAttribute("aria-pressed", i === which),
  );
  const key = (mark, text) => make("span", { className: `key ${mark}` }, text);
  const usual = picture.otherwise.map(([inputs, reply, leads]) =>
    make(
      "span",
      { className: reply || leads ? "usual" : "" },
      inputs,
      replyOf(reply && ` / ${reply}`),
      remark(` ${leads}`),
    ),
  );
  find("#legend").replaceChildren(
    make(
      "p",
      {},
      picture.marks.map((mark) => key(mark, MARK_NAMES[mark])),
      key("run", "your run"),
      machines[0].output ? make("span", { className: "usual" }, "input ", replyOf("reply")) : [],
      remark([...picture.notes, "Click a state to see all that it does."].join(" ")),
    ),
    ...(usual.length
      ? [make("p", {}, remark("Where a state does not show an input (↺ stays): "), usual)]
      : []),
  );
  picture.open();
  picture.search(search.text, search.states);
  if (run.word.length) play(run.word);
  else picture.follow([], outcomesOf([]));
}

/** A state's name finds it. A reply finds where it is given, and an input where it changes state. */
function searchFor(query) {
  const text = query.trim().toLowerCase();
  const matching = (names) =>
    names.map((name) => Boolean(text) && name.toLowerCase().includes(text));
  const [inputs, outputs] = [matching(data.inputs), matching(data.outputs)];
  const states = machines.map((machine) => {
    if (/^s\d+$/.test(text) && machine.next[text.slice(1)]) return new Set([Number(text.slice(1))]);
    const shows = (state, input, column) =>
      outputs[machine.codes?.[machine.output[state][column]]] ||
      (inputs[input] && machine.targets(state, input).some((target) => target !== state));
    const found = (state) =>
      outputs[machine.labels?.[state]] ||
      machine.letters.some((input, column) => shows(state, input, column));
    return new Set([...machine.next.keys()].filter(found));
  });
  const hits = machines.flatMap((machine, which) =>
    [...states[which]].map((state) => [machine, state]),
  );
  search = { text, states, hits, at: -1 };
  const count = `${hits.length} ${hits.length === 1 ? "state" : "states"}`;
  find("#found").textContent = !text
    ? ""
    : hits.length
      ? `${count}; Enter goes there`
      : "Nothing found";
  picture?.search(text, states);
  fillTransitions(text ? states : null);
}

function nextHit() {
  if (!search.hits.length) return;
  search.at = (search.at + 1) % search.hits.length;
  find("#found").textContent = `${search.at + 1} of ${search.hits.length}`;
  goTo(...search.hits[search.at]);
}

function fillTop() {
  const sizes = machines.map(({ name, size }) => (machines.length > 1 ? `${name}: ${size}` : size));
  find("#size").textContent = sizes.join(" · ");
  find("#partial").hidden = !machines.some(({ partial }) => partial);
  find("#findings").hidden = !data.findings.length;
  for (const { text, word, mark } of data.findings) {
    find("#findings ol").append(
      make("li", {}, make("span", { className: `key ${mark}` }, text), playButton(word)),
    );
  }
  const { path, accepting } = machines[0];
  find("#path").hidden = machines.length > 1 || data.findings.length > 0 || path.length < 2;
  if (accepting)
    find("#path p").textContent = "A shortest word that is accepted. Click a step to play it.";
  outcomesOf(path)
    .slice(1)
    .forEach(([{ reply }], at) => {
      const onclick = () => play(path.slice(0, at + 1));
      find("#path ol").append(
        make("li", {}, make("button", { onclick }, data.inputs[path[at]], replyOf(reply))),
      );
    });
}

function wire() {
  find("#back").onclick = () => play(run.word.slice(0, -1));
  find("#reset").onclick = () => play([]);
  find("#in").onclick = () => picture.zoom(1.25);
  find("#out").onclick = () => picture.zoom(0.8);
  find("#fit").onclick = () => picture.fit();
  find("#search").oninput = (event) => searchFor(event.target.value);
  find("#search").onkeydown = (event) => {
    if (event.key === "Enter") nextHit();
  };
  find("#theme").onclick = () => {
    const { style } = document.documentElement;
    const dark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  };
  const keys = { "/": () => find("#search").select(), Backspace: () => find("#back").click() };
  document.addEventListener("keydown", (event) => {
    if (event.target === find("#search") || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
  if (pictures.length > 1) {
    find("#views").append(
      ...pictures.map(({ name }, i) => make("button", { onclick: () => showView(i) }, name)),
    );
  }
  steer(canvas, () => picture, choose);
}

fillTop();
fillReplies();
fillTransitions();
fillLearning();
wire();
if (pictures.length) {
  play([]);
  showView(0);
} else {
  canvas.hidden = find("#zoom").hidden = find("#legend").hidden = true;
  find("#no-picture").hidden = false;
  find("#graph").append(find("#transitions"));
  play([]);
}
