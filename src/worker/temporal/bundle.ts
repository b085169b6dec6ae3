import { fileURLToPath } from 'node:url';

/** The prebuilt workflows. The path goes by the package's root, so that it holds in src/ as in dist/. */
export const WORKFLOW_BUNDLE_PATH = fileURLToPath(
  new URL('../../../dist/workflow-bundle.js', import.meta.url),
);
