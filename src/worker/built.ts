import { fileURLToPath } from 'node:url';

/** The path of a build output. It goes through the package's root, so it works from both src/ and dist/. */
export function builtPath(file: string): string {
  return fileURLToPath(new URL(`../../dist/${file}`, import.meta.url));
}

export const WORKFLOW_BUNDLE_PATH = builtPath('workflow-bundle.js');
