/**
 * Like Promise.all, but a failure waits for the rest. Otherwise work would still be starting
 * processes while the caller, having seen the error, tears the lab down.
 */
export async function settleAll(work: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) {
    if (result.status === 'rejected') throw result.reason;
  }
}
