// The grammar, run by VS Code's own tokeniser.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const { Registry } = require("vscode-textmate");

const onigLib = oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => oniguruma);
const grammar = new Registry({ onigLib, loadGrammar: async () => require("./fuzzy.tmLanguage.json") }).loadGrammar("source.fuzzy");

const CASES = {
  'input data in [0, 1e-3] (unit = "# \\"")  # if': {
    input: "storage.type", data: "meta.name", in: "keyword.control", "1e-3": "constant.numeric",
    unit: "variable.parameter", '"# \\""': "string.quoted", "# if": "comment.line",
  },
  "  if `a # (b)` is island then température2 = 30%": {
    if: "keyword.control", "`a # (b)`": "variable.other", island: "meta.name",
    température2: "variable.parameter", "30%": "constant.numeric",
  },
  "train { partition fcm(rules = 2..15); optimize lm }": {
    train: "storage.type", partition: "storage.type", fcm: "support.function", rules: "variable.parameter",
    "..": "keyword.operator", 15: "constant.numeric", optimize: "storage.type", lm: "support.function",
  },
  "  start = ramp(0, inf)": { start: "variable.parameter", ramp: "support.function", inf: "constant.language" },
  "rules (and = min) { fixed table y": { and: "variable.parameter", fixed: "storage.modifier", table: "storage.type" },
  "hedge roughly(m) = m^0.8": { hedge: "storage.type", roughly: "entity.name.function" },
};

for (const [line, expected] of Object.entries(CASES)) {
  test(line, async () => {
    const { tokens } = (await grammar).tokenizeLine(line, null);
    const scopes = new Map(tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]));
    for (const [text, scope] of Object.entries(expected)) {
      assert.ok(scopes.get(text)?.startsWith(scope), `${text} is ${scopes.get(text)}, not ${scope}`);
    }
  });
}
