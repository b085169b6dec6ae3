import { defineSignal, patched, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';

export type SignalRow = [
  name: string,
  handler: (payload: unknown) => void,
  options?: { description: string },
];

/**
 * Each handler that is set takes the signals that have waited for it, which would sort them by name. A default handler
 * takes them all first, in the order in which they were sent. The named ones are what the Web UI offers.
 */
export function handleInOrder(rows: SignalRow[]): void {
  if (patched('signals-in-order')) {
    setDefaultSignalHandler((sent, payload) => rows.find(([name]) => name === sent)?.[1](payload));
    setDefaultSignalHandler(undefined);
  }
  for (const [name, handler, options] of rows) setHandler(defineSignal<[unknown]>(name), handler, options);
}
