// A pull-only image registry over folders that cache/image.ts wrote: registry.ts STORE...
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { OPERATOR_ADDRESS, REGISTRY_PORT } from './shape.ts';

const stores = process.argv.slice(2);
const ROUTE = /^\/v2\/(?<path>[\w-]+\/(?<kind>manifests|blobs)\/\w[\w.:-]*)(\?|$)/;

createServer((request, response) => {
  const { path, kind } = ROUTE.exec(request.url ?? '')?.groups ?? {};
  const file = path && stores.map((store) => join(store, path)).find(existsSync);
  if (!file) {
    response.writeHead(request.url === '/v2/' ? 200 : 404).end();
    return;
  }
  response.setHeader('Content-Length', statSync(file).size);
  if (kind === 'manifests') {
    const digest = createHash('sha256').update(readFileSync(file)).digest('hex');
    response.setHeader('Content-Type', 'application/vnd.oci.image.manifest.v1+json');
    response.setHeader('Docker-Content-Digest', `sha256:${digest}`);
  }
  // A node that goes down in the middle of a pull is no error of the registry's.
  pipeline(createReadStream(file), response, () => {});
}).listen(REGISTRY_PORT, OPERATOR_ADDRESS);
