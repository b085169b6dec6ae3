/**
 * Runs one read at a time. Callers that arrive during a read share the next one, so that no caller gets data from
 * before its call.
 */
export function sharedRead<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    next ??= last.then(() => {
      next = undefined;
      return read();
    });
    last = next.catch(() => undefined);
    return next;
  };
}
