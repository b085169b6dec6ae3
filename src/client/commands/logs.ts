import { BelayError } from '../../domain/errors.ts';
import { EXIT } from '../exit.ts';
import type { OutputFlags } from '../flags.ts';
import { logLines, logsDocument } from '../render/logs.ts';
import { Output } from '../render/screen.ts';
import { describeFailure, failureOf } from '../render/vocabulary.ts';
import { visitsOfUpgrade } from '../upgrades/archive.ts';
import { withUpgrade } from '../upgrades/catalogue.ts';
import { transcriptOf } from '../upgrades/transcript.ts';

export function run(name: string, id: string | undefined, flags: OutputFlags): Promise<number> {
  const output = new Output(flags);
  return withUpgrade({ id, orLatest: true, node: name }, async (reader) => {
    const view = await reader.read(Infinity);
    const node = view.status.nodes.find((each) => each.name === name);
    if (!node) {
      throw new BelayError('bad-input', `the plan of ${view.id} has no node named ${name}`, {
        remedy: `belay status ${view.id} shows its nodes.`,
      });
    }
    const past = await visitsOfUpgrade(reader.temporal, view.id, name);
    const visits = await Promise.all(
      past.map(async (visit) => ({ ...visit, acts: await transcriptOf(reader.temporal, visit.workflowId) })),
    );
    const failure = failureOf(node);
    const unvisited = `${name} has had no visit${failure ? `, as it failed at ${describeFailure(failure)}` : ''}.`;
    const lines = visits.length > 0 ? logLines(visits, view.visits.get(name)?.note?.text) : [[unvisited]];
    output.result(logsDocument(view.id, name, visits), lines);
    return EXIT.done;
  });
}
