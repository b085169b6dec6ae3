import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { afterAll, inject } from 'vitest';
import { WORKFLOW_BUNDLE_PATH } from '../../src/worker/built.ts';

/** For `Worker.create` and `Worker.runReplayHistory`: the workflows as they ship. */
export const workflowBundle = { codePath: WORKFLOW_BUNDLE_PATH };

export interface TestTemporal {
  address: string;
  client: Client;
  nativeConnection: NativeConnection;
}

/**
 * Connects to the server that all test files share, so use task queues and workflow ids of your own.
 * Await it once, at the top of a file; the connections close after the file's last test.
 */
export async function useTemporal(): Promise<TestTemporal> {
  // Tests fail activities on purpose, and the SDK warns of each.
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    shutdownSignals: [],
  });
  const address = inject('temporalAddress');
  const connection = await Connection.connect({ address });
  const nativeConnection = await NativeConnection.connect({ address });
  afterAll(async () => {
    await connection.close();
    await nativeConnection.close();
  });
  return { address, client: new Client({ connection }), nativeConnection };
}
