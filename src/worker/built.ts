import { fileURLToPath } from 'node:url';

/** A file that the build makes. The path goes by the package's root, so that it holds in src/ as in dist/. */
export function builtPath(file: string): string {
  return fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));
}

export const WORKFLOW_BUNDLE_PATH = builtPath('workflow-bundle.js');
