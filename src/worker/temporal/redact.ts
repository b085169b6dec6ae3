import type { Endpoint } from './endpoint.ts';

/** A shorter value is not a credential, and redacting it would garble the text. */
const SHORTEST_SECRET = 8;

/** Redacts credentials: a proxy's refusal may quote request headers, and gRPC quotes a header that it cannot send. */
export function withoutCredentials({ options }: Pick<Endpoint, 'options'>, text: string): string {
  const { apiKey, metadata = {} } = options;
  return [apiKey, ...Object.values(metadata)]
    .flatMap((value) => (typeof value === 'string' ? value.replace(/^(Bearer|Basic) /i, '') : []))
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((clean, secret) => clean.replaceAll(secret, '[redacted]'), text);
}
