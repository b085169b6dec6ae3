// The proxy of docker-compose.yml. At its first start it makes the login and the keys.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { parseArgs } from 'node:util';
import { ensureKeys } from './keys.ts';
import { ensureLogin } from './login.ts';
import { createProxy } from './proxy.ts';

const { values } = parseArgs({
  options: {
    folder: { type: 'string', default: '/secrets' },
    server: { type: 'string', default: '127.0.0.1:7233' },
    'server-ui': { type: 'string', default: 'http://127.0.0.1:8080' },
    host: { type: 'string', default: '127.0.0.1' },
    port: { type: 'string', default: '7443' },
    'ui-port': { type: 'string', default: '8233' },
    /** Where operators reach `port`. */
    published: { type: 'string', default: '127.0.0.1:7233' },
  },
});

ensureKeys(values.folder);
await ensureLogin(values.folder, values.published);
const proxy = await createProxy(values.folder, { address: values.server, ui: values['server-ui'] });
await once(createServer(proxy.webUi).listen(Number(values['ui-port']), values.host), 'listening');
await once(createServer(proxy.grpc).listen(Number(values.port), values.host), 'listening');
console.error(`belay's proxy listens on ports ${values.port} and ${values['ui-port']}`);
