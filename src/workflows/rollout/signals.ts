import { defineSignal, patched, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';

export type SignalRow = [
  name: string,
  handler: (payload: unknown) => void,
  options?: { description: string },
];

/**
 * Setting a named handler delivers its buffered signals, which would order them by name. So a default handler first
 * takes them all in the order they were sent. The named handlers are still set, since the Web UI lists them.
 */
export function handleInOrder(rows: SignalRow[]): void {
  if (patched('signals-in-order')) {
    setDefaultSignalHandler((sent, payload) => rows.find(([name]) => name === sent)?.[1](payload));
    setDefaultSignalHandler(undefined);
  }
  for (const [name, handler, options] of rows) setHandler(defineSignal<[unknown]>(name), handler, options);
}
