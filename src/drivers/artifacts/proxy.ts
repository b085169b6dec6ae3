import { EnvHttpProxyAgent, type Dispatcher } from 'undici';
import { DownloadError } from './source.ts';

/** Honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either case. */
export function proxyAwareDispatcher(): Dispatcher {
  return new EnvHttpProxyAgent({
    httpProxy: proxyFrom('HTTP_PROXY'),
    httpsProxy: proxyFrom('HTTPS_PROXY'),
    // Plain HTTP goes to the proxy as it is: most proxies allow CONNECT only to port 443.
    proxyTunnel: false,
  });
}

function proxyFrom(variable: string): string | undefined {
  const value = process.env[variable.toLowerCase()] ?? process.env[variable];
  if (!value) return undefined;
  // curl takes a bare HOST:PORT, so that is how many machines are set up.
  const url = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  // The value is not shown: it may hold a password.
  throw new DownloadError(
    'download-failed',
    `${variable} is not an http or https URL`,
    `set ${variable} to http://HOST:PORT, or unset it`,
  );
}
