// The models, and runs through them. Inputs and outputs are positions in the two shared lists.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

/** Breadth-first search. Gives a function from a place to the first shortest word that gets there. */
function shortestWords(starts, successors) {
  const entries = new Map(starts.map((start) => [start, null]));
  for (const place of entries.keys()) {
    for (const [input, target] of successors(place)) {
      if (!entries.has(target)) entries.set(target, [place, input]);
    }
  }
  return (place) => {
    if (!entries.has(place)) return null;
    const word = [];
    for (let entry = entries.get(place); entry; entry = entries.get(entry[0])) word.push(entry[1]);
    return word.reverse();
  };
}

/** A position is a list of states: one, several in an NFA, or none past a partial model's end. */
class Machine {
  constructor(fields) {
    Object.assign(this, fields);
    this.columns = new Map(this.letters.map((input, column) => [input, column]));
    this.wordTo = shortestWords(this.initial, (state) =>
      this.letters.flatMap((input) => this.targets(state, input).map((to) => [input, to])),
    );
  }

  targets(state, input) {
    const entry = this.next[state][this.columns.get(input)] ?? -1;
    return Array.isArray(entry) ? entry : entry < 0 ? [] : [entry];
  }

  start() {
    return this.outcome(this.initial, this.greeting);
  }

  step(states, input) {
    const reached = [...new Set(states.flatMap((state) => this.targets(state, input)))];
    const code = reached.length ? this.output?.[states[0]][this.columns.get(input)] : null;
    return this.outcome(
      reached.sort((a, b) => a - b),
      this.codes?.[code],
    );
  }

  outcome(states, output) {
    if (this.accepting) {
      return { states, reply: states.some((q) => this.accepting[q]) ? "accept" : "reject" };
    }
    if (!states.length) return { states, reply: "(unknown)" };
    const code = this.labels ? this.labels[states[0]] : output;
    return { states, code, reply: data.outputs[code] ?? "" };
  }
}

const machines = data.models.map((fields) => new Machine(fields));

/** For the start and for each input of the word, every machine's outcome. */
function outcomesOf(word) {
  const steps = [machines.map((machine) => machine.start())];
  for (const input of word) steps.push(stepAll(steps.at(-1), input));
  return steps;
}

function stepAll(outcomes, input) {
  return machines.map((machine, which) => machine.step(outcomes[which].states, input));
}

function stateNames(states) {
  return states.map((state) => `s${state}`).join(", ") || "no state";
}
