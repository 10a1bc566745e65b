// Has Mermaid parse and draw the flowchart on stdin, and prints the text that it drew.
// Run it in a folder where mermaid and jsdom are installed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const require = createRequire(`${process.cwd()}/`);
const { JSDOM, VirtualConsole } = require("jsdom");
globalThis.window = new JSDOM("", { virtualConsole: new VirtualConsole() }).window;
globalThis.document = window.document;
const { default: mermaid } = await import(pathToFileURL(require.resolve("mermaid")));
mermaid.initialize({ flowchart: { wrappingWidth: 1000 } });

const text = readFileSync(0, "utf8");
const { warnings } = await mermaid.parse(text);
if (warnings.length) throw new Error(JSON.stringify(warnings));
document.body.innerHTML = (await mermaid.render("graph", text)).svg;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (kind, id) => all(kind).find((it) => it.dataset.id == id);

function label(part) {
  const lines = all("text > tspan", part);
  return (lines.length ? lines : all("text", part)).map((it) => it.textContent).join("\n");
}

function surrounds(cluster, node) {
  const [x, y] = node.getAttribute("transform").match(/[-\d.]+/g);
  const side = (name) => +cluster.querySelector("rect").getAttribute(name);
  const [right, down] = [x - side("x"), y - side("y")];
  return right > 0 && right < side("width") && down > 0 && down < side("height");
}

const shapes = all(".node").map((node) =>
  [...all(".cluster").filter((it) => surrounds(it, node)), node].map(label),
);
const links = all(".edge").map(({ dataset }) => {
  const [from, to] = dataset.ast.slice("e:".length).split(">");
  return [one(".node", from), one(".edgeLabel", dataset.id), one(".node", to)].map(label);
});
console.log(JSON.stringify({ shapes, links }));
