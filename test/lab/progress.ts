/** Runs one step of bringing up the lab, and says on stderr how long it took. */
export async function step<T>(what: string, work: () => Promise<T>): Promise<T> {
  const startedMs = performance.now();
  process.stderr.write(`lab: ${what}\n`);
  const result = await work();
  process.stderr.write(`lab: ${what}: done in ${((performance.now() - startedMs) / 1000).toFixed(1)} s\n`);
  return result;
}
