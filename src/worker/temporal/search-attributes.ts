import { status } from '@grpc/grpc-js';
import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { SEARCH_ATTRIBUTES } from '../../domain/rollout/workflow.ts';
import { waitFor } from '../local/wait.ts';
import { grpcStatusOf } from './connection.ts';

const KEYWORD = proto.temporal.api.enums.v1.IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD;
/** A service caches its search attributes for up to a minute. */
const SPREAD_TIMEOUT_MS = 75_000;

/** Returns once workflows can use the attributes. If they already exist, no admin rights are needed. */
export async function registerSearchAttributes(client: Client): Promise<void> {
  const missing = await missingFrom(client);
  if (missing.length === 0) return;

  const { namespace } = client.options;
  const failure = (reason: string): BelayError =>
    new BelayError('blocked', `cannot add belay's search attributes to the Temporal namespace ${namespace}`, {
      seen: [reason],
      remedy: `Have its operator add these, of type Keyword: ${missing.join(', ')}.`,
    });
  try {
    await client.connection.operatorService.addSearchAttributes({
      namespace,
      searchAttributes: Object.fromEntries(missing.map((name) => [name, KEYWORD])),
    });
  } catch (error) {
    const answer = grpcStatusOf(error);
    if (answer?.code !== status.ALREADY_EXISTS) throw failure(answer?.details ?? messageOf(error));
  }
  const usable = await waitFor(SPREAD_TIMEOUT_MS, async () => (await missingFrom(client)).length === 0, 500);
  if (!usable) throw failure('the service accepted them, but does not list them');
}

async function missingFrom(client: Client): Promise<string[]> {
  const missing = [];
  for (const name of Object.values(SEARCH_ATTRIBUTES)) {
    try {
      await client.workflow.count(`${name} = 'any'`);
    } catch (error) {
      if (grpcStatusOf(error)?.code !== status.INVALID_ARGUMENT) throw error;
      missing.push(name);
    }
  }
  return missing;
}
