// The live panel. All inference is the emitted model's: this only reads its answers and its rules' strengths.
const { predictWithStatus, probabilities, unfamiliar, degrees, wiring } = globalThis.fuzzyModel;
const form = document.getElementById("live");
const { flags, rivals } = JSON.parse(form.dataset.settings);
const all = (selector, parent = form) => [...parent.querySelectorAll(selector)];
const ruleRows = new Map(all("#rules [data-rule]", document).map((row) => [Number(row.dataset.rule), row]));
const areBrief = [...ruleRows.values()].every((row) => row.cells[2].textContent.length <= 60);
const MOST_FIRING = 6;

const shown = (value, digits) =>
    typeof value === "string" ? value : Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : "no result";

function fill(bar, text, share) {
    bar.style.width = `${100 * (share || 0)}%`;
    text.textContent = Number.isNaN(share) ? "" : `${(100 * share).toFixed(1)}%`;
}

/** Each rule's share of the strength of those with the same output. Logarithms keep that right where all are faint. */
function firing() {
    const logs = wiring.map(([place, isLog]) => (place < 0 ? NaN : isLog ? degrees[place] : Math.log(degrees[place])));
    const rules = logs.map((log, index) => ({ number: index + 1, log, group: rivals[index] }));
    const fired = rules.filter((rule) => rule.log > -Infinity).sort((a, b) => b.log - a.log);
    const tops = [], totals = [];
    for (const rule of fired) {
        rule.weight = Math.exp(rule.log - (tops[rule.group] ??= rule.log));
        totals[rule.group] = (totals[rule.group] ?? 0) + rule.weight;
    }
    return fired.map((rule) => ({ ...rule, share: rule.weight / totals[rule.group] })).sort((a, b) => b.share - a.share);
}

function ruleLine({ number, log, share }) {
    const [label, premise, conclusions] = [...ruleRows.get(number).cells].map((cell) => cell.cloneNode(true));
    const line = document.createElement("tr");
    if (areBrief) [...conclusions.children].forEach((part, n) => premise.append(n ? ", " : " → ", ...part.childNodes));
    line.append(label, premise);
    Object.assign(line.insertCell(), { className: "n", textContent: shown(Math.exp(log), 3) });
    const cell = Object.assign(line.insertCell(), { className: "share" });
    fill(cell.appendChild(document.createElement("span")), cell.appendChild(new Text()), share);
    return line;
}

function update() {
    const row = all(".reading").map((field) => (field.value === "" ? NaN : Number(field.value)));
    let results = [], odds = [], notes, rules = [];
    try {
        const [result, status] = predictWithStatus(...row);
        results = [result].flat();
        notes = flags.filter((_, bit) => status & (1 << bit));
        if (unfamiliar?.(...row)) notes.push("far from all training rows");
        rules = status & 1 ? [] : firing();
        odds = probabilities?.(...row) ?? [];
    } catch (refusal) {
        notes = [refusal.message];
    }
    all("output").forEach((output, place) => {
        output.textContent = shown(results[place], 5);
        output.dataset.value = results[place];
    });
    all(".odds .share").forEach((cell, place) => fill(...cell.children, odds[place] ?? NaN));
    document.getElementById("status").textContent = notes.join("; ");
    const leading = rules.slice(0, MOST_FIRING).filter((rule) => rule.share >= 0.0005);
    document.getElementById("firing").replaceChildren(...leading.map(ruleLine));
}

form.addEventListener("input", ({ target }) => {
    if (target.type === "range") {
        const rounded = Number(target.valueAsNumber.toFixed(Math.min(Math.max(target.dataset.decimals, 0), 100)));
        target.nextElementSibling.value = Math.min(Math.max(rounded, target.min), target.max);
    } else if (target.type === "number" && target.value !== "") {
        target.previousElementSibling.value = target.value;
    }
    update();
});
form.addEventListener("submit", (event) => event.preventDefault());
update();
