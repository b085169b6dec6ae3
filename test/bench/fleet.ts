// npm run bench:fleet -- [CLUSTERS...]: the demo of a fleet with no faults, and two nodes in each cluster.
import { inNewHome, measureHistories, runDemo } from './demo.ts';

function measure(clusters: number) {
  return inNewHome(async (env, connect) => {
    const { totalMs, peakKiB } = await runDemo([`--clusters=${clusters}`, '--nodes=2'], env);
    const [client] = await connect();
    const { events, payloadBytes } = await measureHistories(client);
    await client.connection.close();
    return {
      'total s': Math.round(totalMs / 1000),
      'ms a cluster': Math.round(totalMs / clusters),
      'most events in a run': events,
      'largest payload KiB': Math.round(payloadBytes / 1024),
      'peak MiB': peakKiB >> 10,
    };
  });
}

for (const clusters of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50, 200]) {
  console.log(`${clusters} clusters`);
  console.table(await measure(clusters));
}
