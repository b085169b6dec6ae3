import { describe, expect, it, vi } from 'vitest';
import { configuredEndpoint } from '../../src/worker/temporal/endpoint.ts';
import { StateFolder } from './state-folder.ts';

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
