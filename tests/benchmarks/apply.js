// Node would exit 1, which the benchmark takes for a finding, and so it would time the failure.
process.on("uncaughtException", () => process.exit(2));
const fs = require("fs");
const { applyPatch } = require("fast-json-patch");
const [doc, patch] = process.argv.slice(2).map((name) => JSON.parse(fs.readFileSync(name, "utf8")));
fs.writeFileSync(1, JSON.stringify(applyPatch(doc, patch).newDocument));
