// The parts of the page below the picture. Symbols enter the page only as text nodes.

const CELLS_AT_A_TIME = 3000;
const MOST_REPLIES = 500;

const find = (selector) => document.querySelector(selector);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat());
  return element;
}

function tableOf(headings, rows) {
  const head = make(
    "tr",
    {},
    headings.map((text) => make("th", { scope: "col" }, text)),
  );
  return make("table", {}, make("thead", {}, head), make("tbody", {}, rows));
}

const rowOf = (...cells) =>
  make(
    "tr",
    {},
    cells.map((cell) => make("td", {}, cell)),
  );
const replyOf = (text) => make("span", { className: "reply" }, text);
const remark = (text) => make("span", { className: "remark" }, text);
const wordText = (word) => word.map((input) => data.inputs[input]).join(", ") || "(no input)";

/** A reply and where it leads, from the given states. */
function outcomeCell({ states, reply }, from) {
  const stays = states.length > 0 && String(states) === String(from);
  return [replyOf(reply), " ", remark(stays ? "↺" : `→ ${stateNames(states)}`)];
}

function playButton(word, text = wordText(word), action = () => play(word)) {
  const onclick = () => {
    action();
    find("aside").scrollIntoView({ block: "nearest" });
  };
  return make("button", { className: "play", title: "Play this in the simulator", onclick }, text);
}

function fillReplies() {
  const runs = new Map();
  for (const machine of machines.filter((machine) => !machine.accepting)) {
    const note = ({ code }, word) => code == null || runs.has(code) || runs.set(code, word());
    note(machine.start(), () => []);
    machine.next.forEach((_, state) => {
      for (const input of machine.letters) {
        note(machine.step([state], input), () => [...machine.wordTo(state), input]);
      }
    });
  }
  const raw = Object.keys(data.raw).length > 0;
  const rows = [...runs].slice(0, MOST_REPLIES).map(([code, word]) => {
    const example = raw ? [make("pre", {}, data.raw[code] ?? "")] : [];
    return rowOf(replyOf(data.outputs[code]), ...example, playButton(word));
  });
  if (runs.size > rows.length) rows.push(rowOf(remark(`and ${runs.size - rows.length} more`)));
  const headings = [
    "Reply",
    ...(raw ? ["An example, as received"] : []),
    "Shortest run that gets it",
  ];
  find("#replies div").append(tableOf(headings, rows));
  find("#replies").hidden = find("[href='#replies']").hidden = !runs.size;
}

/** A row for each of the states, added a few thousand cells at a time. */
function transitionTable(machine, states) {
  const table = tableOf(["State", ...machine.letters.map((input) => data.inputs[input])], []);
  const body = table.tBodies[0];
  const more = make("button", { className: "more" });
  more.onclick = () => {
    const count = Math.ceil(CELLS_AT_A_TIME / (machine.letters.length + 1));
    for (const state of states.slice(body.rows.length, body.rows.length + count)) {
      const label = machine.output ? [] : [" ", replyOf(machine.outcome([state]).reply)];
      const name = playButton([], `s${state}`, () => goTo(machine, state));
      const cells = machine.letters.map((input) =>
        outcomeCell(machine.step([state], input), [state]),
      );
      body.append(rowOf([name, ...label], ...cells));
    }
    more.textContent = `Show more (${states.length - body.rows.length} states left)`;
    more.hidden = body.rows.length === states.length;
  };
  more.onclick();
  return [make("div", { className: "scrolls" }, table), more];
}

/** `found` holds each machine's states that the search found, if there is a search. */
function fillTransitions(found) {
  const parts = machines.flatMap((machine, which) => {
    const states = [...(found ? found[which] : machine.next.keys())];
    const note = found ? [make("p", {}, remark("Only the states that the search found."))] : [];
    return [...headingOf(machine), ...note, ...transitionTable(machine, states)];
  });
  find("#transitions").replaceChildren(find("#transitions h2"), ...parts);
}

function fillLearning() {
  for (const machine of machines) {
    find("#learning").append(
      ...headingOf(machine),
      ...machine.about.map((line) => make("p", {}, line)),
    );
    const words = machine.counterexamples.map((word) => make("li", {}, playButton(word)));
    const summary = make("summary", {}, "The tests that refuted earlier hypotheses");
    if (words.length) find("#learning").append(make("details", {}, summary, make("ol", {}, words)));
  }
}

function headingOf(machine) {
  return machines.length > 1 ? [make("h3", {}, machine.name)] : [];
}
