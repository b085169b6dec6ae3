import type { Endpoint } from './endpoint.ts';

/** A shorter value is no credential, and taking it out would garble the text. */
const SHORTEST_SECRET = 8;

/** A proxy that refuses a request may quote its headers, and gRPC quotes one that it cannot send. */
export function withoutCredentials({ options }: Pick<Endpoint, 'options'>, text: string): string {
  const { apiKey, metadata = {} } = options;
  return [apiKey, ...Object.values(metadata)]
    .flatMap((value) => (typeof value === 'string' ? value.replace(/^(Bearer|Basic) /i, '') : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
}
