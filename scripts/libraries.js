// Some packages take far more disk than the code that belay runs from them: they ship types, source maps, builds
// for browsers or dependencies that never load. These are devDependencies, and dist/ holds each as one file.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ROOT, filesIn } from './checkout.js';

export const LIBRARIES_FOLDER = 'libraries';

const LIBRARIES = [
  '@kubernetes/client-node',
  '@temporalio/envconfig',
  'openpgp',
  'prom-client',
  'selfsigned',
  'zod',
];

/** CommonJS code in an ES module still needs `require` for Node's own modules. */
const DEFINE_REQUIRE = "const require = (await import('node:module')).createRequire(import.meta.url);";

export async function bundleLibraries(dist) {
  const { build } = await import('esbuild');
  for (const name of LIBRARIES) {
    // `export *` would find no names in a CommonJS package.
    const names = Object.keys(await import(name)).filter((key) => /^(?!default$|__)\w+$/.test(key));
    const outfile = bundleOf(name, dist);
    const { metafile } = await build({
      stdin: { contents: `export { ${names.join(', ')} } from '${name}';`, resolveDir: ROOT },
      absWorkingDir: ROOT,
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      keepNames: true,
      // Half of client-node's code is comments. Names and short lines stay, for stack traces.
      minifyWhitespace: true,
      lineLimit: 120,
      banner: { js: DEFINE_REQUIRE },
      metafile: true,
    });
    writeFileSync(outfile.replace(/js$/, 'LICENSES.txt'), licensesOf(Object.keys(metafile.inputs)));
  }
}

/** Points belay's compiled files at the bundles. */
export function importBundledLibraries(dist) {
  for (const file of filesIn(dist).filter((name) => name.endsWith('.js'))) {
    const path = join(dist, file);
    const code = readFileSync(path, 'utf8').replace(/(?<=from '|import\(')[^']+/g, (name) =>
      LIBRARIES.includes(name) ? `./${relative(dirname(path), bundleOf(name, dist))}` : name,
    );
    writeFileSync(path, code);
  }
}

function bundleOf(name, dist) {
  return join(dist, LIBRARIES_FOLDER, `${name}.js`);
}

function licensesOf(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].map((folder) => {
    const read = (file) => readFileSync(join(ROOT, folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n');
  });
  return notices.join('\n\n');
}
