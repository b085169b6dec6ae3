import {
  type ClientConfigProfile,
  type ClientConnectConfig,
  loadClientConfigProfile,
} from '@temporalio/envconfig';
import { asEvidence } from '../../domain/diagnosis/evidence.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { isLogin } from '../proxy/login.ts';
import { TICKET_PARAMETER, newTicket } from '../proxy/tickets.ts';
import { connectConfigOf } from './credentials.ts';

/** A Temporal service's address and credentials. It may hold secrets. */
export interface Endpoint {
  embedded: boolean;
  namespace: string;
  options: ClientConnectConfig['connectionOptions'] & { address: string };
  /** The root of its Web UI. */
  ui?: string;
}

export const DEFAULT_NAMESPACE = 'default';

/** The service that Temporal's own variables or profiles name, if they name one. */
export function configuredEndpoint(): Endpoint | undefined {
  const { namespace, connectionOptions } = loadSettings();
  if (!connectionOptions.address && !process.env.TEMPORAL_PROFILE) {
    if (!connectionOptions.apiKey && !connectionOptions.tls) return undefined;
    // Otherwise the upgrade would run on the embedded server, not on the service that these credentials are for.
    throw new BelayError('bad-input', 'the Temporal settings have an API key or TLS, but no address', {
      remedy:
        'Set TEMPORAL_ADDRESS. For the embedded server, unset TEMPORAL_API_KEY and the TEMPORAL_TLS variables.',
    });
  }
  return {
    embedded: false,
    namespace: namespace || DEFAULT_NAMESPACE,
    options: { ...connectionOptions, address: connectionOptions.address || 'localhost:7233' },
    ui: configuredUi(),
  };
}

/** Behind belay's proxy, each link has a new ticket that logs a browser in. */
export function uiUrlOf(
  { ui, namespace, options: { tls } }: Endpoint,
  workflowId?: string,
): string | undefined {
  if (ui === undefined) return undefined;
  const workflows = `${ui}/namespaces/${encodeURIComponent(namespace)}/workflows`;
  const page = workflowId === undefined ? workflows : `${workflows}/${encodeURIComponent(workflowId)}`;
  const pair = tls && tls !== true ? tls.clientCertPair : undefined;
  if (!pair || !isLogin(pair.crt)) return page;
  return `${page}?${TICKET_PARAMETER}=${newTicket(Buffer.from(pair.key).toString())}`;
}

function configuredUi(): string | undefined {
  const ui = process.env.BELAY_TEMPORAL_UI?.replace(/\/+$/, '') || undefined;
  if (ui === undefined || (/^https?:\/\//.test(ui) && URL.canParse(ui))) return ui;
  throw new BelayError('bad-input', 'BELAY_TEMPORAL_UI is not an http or https URL', {
    remedy: "Set it to the address of your service's Web UI, such as https://temporal.example.com.",
  });
}

function loadSettings(): ClientConnectConfig {
  try {
    return connectConfigOf(loadProfile());
  } catch (error) {
    // Keep only the first line, redacted: later lines quote the file, and even a path may be a misplaced API key.
    const [reason = ''] = messageOf(error).split('\n');
    throw new BelayError('bad-input', `cannot load the Temporal settings: ${asEvidence(reason)}`, {
      remedy: 'Check TEMPORAL_PROFILE, TEMPORAL_CONFIG_FILE and the other TEMPORAL_ variables.',
    });
  }
}

/** The SDK throws a TypeError on a temporal.toml that defines no profile, such as an empty one. */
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
