import { readFileSync } from "node:fs";
import { build } from "esbuild";

const notice = (name) => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;

await build({
  entryPoints: [{ in: "src/index.tsx", out: "widget" }],
  outdir: process.argv[2] ?? "../nbreg/widgets/static",
  bundle: true,
  minify: true,
  // Calls of `h` are shorter than those of the automatic runtime, and the bundle has a limit.
  tsconfigRaw: { compilerOptions: { jsx: "react", jsxFactory: "h", jsxFragmentFactory: "Fragment" } },
  inject: ["src/jsx.ts"],
  format: "esm",
  target: "es2022",
  footer: { js: notice("preact") },
});
