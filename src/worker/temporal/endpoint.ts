import {
  type ClientConfigProfile,
  type ClientConnectConfig,
  loadClientConfigProfile,
} from '@temporalio/envconfig';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { asEvidence } from '../../domain/evidence.ts';
import { connectConfigOf } from './credentials.ts';

/** Where a Temporal service is, and how to be let in. It may hold secrets. */
export interface Endpoint {
  embedded: boolean;
  namespace: string;
  options: ClientConnectConfig['connectionOptions'] & { address: string };
  /** The root of its Web UI. */
  ui?: string;
}

const DEFAULT_NAMESPACE = 'default';

/** The service that Temporal's own variables or profiles name, if they name one. */
export function configuredEndpoint(): Endpoint | undefined {
  const { namespace, connectionOptions } = loadSettings();
  if (!connectionOptions.address && !process.env.TEMPORAL_PROFILE) return undefined;
  return {
    embedded: false,
    namespace: namespace || DEFAULT_NAMESPACE,
    options: { ...connectionOptions, address: connectionOptions.address || 'localhost:7233' },
    ui: process.env.BELAY_TEMPORAL_UI?.replace(/\/+$/, '') || undefined,
  };
}

export function embeddedEndpoint({ address, ui }: { address: string; ui?: string }): Endpoint {
  return { embedded: true, namespace: DEFAULT_NAMESPACE, options: { address }, ui };
}

export function uiUrlOf({ ui, namespace }: Endpoint, workflowId?: string): string | undefined {
  if (ui === undefined) return undefined;
  const workflows = `${ui}/namespaces/${encodeURIComponent(namespace)}/workflows`;
  return workflowId === undefined ? workflows : `${workflows}/${encodeURIComponent(workflowId)}`;
}

function loadSettings(): ClientConnectConfig {
  try {
    return connectConfigOf(loadProfile());
  } catch (error) {
    // A parser's further lines quote the file, which may hold an API key. A path may be a key given by mistake.
    const [reason = ''] = messageOf(error).split('\n');
    throw new BelayError('bad-input', `cannot load the Temporal settings: ${asEvidence(reason)}`, {
      remedy: 'Check TEMPORAL_PROFILE, TEMPORAL_CONFIG_FILE and the other TEMPORAL_ variables.',
    });
  }
}

/** The SDK trips over a temporal.toml that defines no profile, such as an empty one. */
function loadProfile(): ClientConfigProfile {
  try {
    return loadClientConfigProfile();
  } catch (error) {
    const profile = process.env.TEMPORAL_PROFILE ?? 'default';
    if (!(error instanceof TypeError && error.message.includes(`undefined (reading '${profile}')`)))
      throw error;
    return loadClientConfigProfile({ configSource: { data: '[profile]' } });
  }
}
