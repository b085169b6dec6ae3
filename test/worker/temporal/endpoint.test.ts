import { describe, expect, it, vi } from 'vitest';
import { configuredEndpoint } from '../../../src/worker/temporal/endpoint.ts';
import { selfSigned } from '../../drivers/kubernetes/certificates.ts';
import { StateFolder } from '../state-folder.ts';

function endpointWith(toml: string, profile?: string) {
  vi.stubEnv('TEMPORAL_CONFIG_FILE', new StateFolder().write('temporal.toml', toml));
  vi.stubEnv('TEMPORAL_PROFILE', profile);
  return configuredEndpoint();
}

describe('a temporal.toml', () => {
  it('with no profile leaves belay to its embedded server', () => {
    expect(endpointWith('# nothing yet\n')).toBeUndefined();
  });

  it('names a service through its default profile', () => {
    expect(endpointWith('[profile.default]\naddress = "temporal.test:1"\nnamespace = "ops"\n')).toMatchObject(
      {
        embedded: false,
        namespace: 'ops',
        options: { address: 'temporal.test:1' },
      },
    );
  });

  it('is bad input when it lacks the chosen profile', () => {
    expect(() => endpointWith('', 'prod')).toThrow("Profile 'prod' not found");
  });
});

describe('credentials', () => {
  const [ours, another] = [selfSigned('ours'), selfSigned('another')];

  function endpointFrom(variables: Record<string, string>) {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`TEMPORAL_${name}`, value);
    return endpointWith('[profile.default]\naddress = "temporal.test:1"\n');
  }

  it.each([
    [{ API_KEY: 'pasted\u200b' }, /not printable ASCII$/],
    [{ TLS_CLIENT_CERT_DATA: ours.cert }, /the client certificate has no key$/],
    [{ TLS_CLIENT_CERT_DATA: ours.cert, TLS_CLIENT_KEY_DATA: another.key }, /are not a pair/],
    [{ TLS_SERVER_CA_CERT_DATA: 'ca.pem' }, /CA certificate is not in PEM form$/],
    [
      { TLS_CLIENT_CERT_DATA: ours.cert, TLS_CLIENT_KEY_PATH: ours.key.replaceAll('\n', ' ') },
      /open '\[redacted] '$/,
    ],
  ])('that cannot work are refused before any connection: %#', (variables, reason) => {
    expect(() => endpointFrom(variables)).toThrow(reason);
  });

  it('that are empty do not turn TLS on', () => {
    expect(endpointFrom({ API_KEY: '' })?.options).toEqual({ address: 'temporal.test:1' });
  });
});
