"use strict";
(() => {
  const PAGE = 15;
  const byId = (id) => document.getElementById(id);
  const sets = JSON.parse(byId("sets").textContent);
  let pairs = [];
  let limit = PAGE;

  // Lengths count code points, and are negative for informal words.
  function words(text, [lengths, formals]) {
    const chars = Array.from(text);
    let end = 0;
    let informal = 0;
    return lengths.map((length) => {
      const start = end;
      end += Math.abs(length);
      const formal = length < 0 ? formals[informal++] : null;
      return { text: chars.slice(start, end).join(""), span: `${start}:${end}`, formal };
    });
  }

  function markAgainst(sentence, other) {
    const spans = new Map(other.map((word) => [word.span, word]));
    for (const word of sentence) word.match = spans.get(word.span);
  }

  const isInformal = (word) => word.formal !== null;
  const filters = {
    all: () => true,
    wrong: ({ gold }) => gold.some((word) => !word.match),
    informal: ({ gold, predicted }) => gold.some(isInformal) || predicted.some(isInformal),
    missed: ({ gold }) => gold.some((word) => isInformal(word) && !(word.match && isInformal(word.match))),
  };

  function cell(row, sentence) {
    const element = row.insertCell();
    for (const word of sentence) {
      const chip = element.appendChild(document.createElement("span"));
      chip.className = "word" + (isInformal(word) ? " informal" : "") + (word.match ? "" : " wrong");
      chip.textContent = word.text;
      if (word.formal) chip.appendChild(document.createElement("small")).textContent = word.formal;
    }
  }

  function draw() {
    const set = sets[byId("set").selectedIndex];
    const query = byId("query").value.trim().toLowerCase();
    const found = pairs.filter((pair) => pair.searched.includes(query)).filter(filters[byId("only").value]);
    byId("rows").replaceChildren();
    for (const { gold, predicted } of found.slice(0, limit)) {
      const row = byId("rows").insertRow();
      cell(row, gold);
      cell(row, predicted);
    }
    const whole = set.size > pairs.length ? `the first ${pairs.length} of ${set.size}` : pairs.length;
    byId("count").textContent = `${found.length} of ${whole} sentences.`;
    byId("more").hidden = found.length <= limit;
  }

  function restart() {
    limit = PAGE;
    draw();
  }

  function chooseModel() {
    const set = sets[byId("set").selectedIndex];
    const model = set.models[byId("model").selectedIndex];
    pairs = set.texts.map((text, number) => {
      const gold = words(text, set.gold[number]);
      const predicted = words(text, model.cuts[number]);
      markAgainst(gold, predicted);
      markAgainst(predicted, gold);
      const searched = [text, ...set.gold[number][1], ...model.cuts[number][1]].join("\n").toLowerCase();
      return { gold, predicted, searched };
    });
    restart();
  }

  function chooseSet() {
    const chosen = byId("model").value;
    const models = sets[byId("set").selectedIndex].models;
    byId("model").replaceChildren(...models.map(({ name }) => new Option(name, name, false, name === chosen)));
    chooseModel();
  }

  byId("set").replaceChildren(...sets.map(({ name }) => new Option(name)));
  byId("set").addEventListener("change", chooseSet);
  byId("model").addEventListener("change", chooseModel);
  byId("only").addEventListener("change", restart);
  byId("query").addEventListener("input", restart);
  byId("more").addEventListener("click", () => {
    limit += 4 * PAGE;
    draw();
  });
  chooseSet();
})();
