import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { indexesIn, upgradeIdOf, type Fleet } from '../../domain/fleet/fleet.ts';
import { is, triesOf } from '../../domain/fleet/progress.ts';
import type { FleetStatus, Hold } from '../../domain/fleet/status.ts';
import type { Carried } from '../../domain/fleet/workflow.ts';
import { asText, searchAttribute } from '../web-ui.ts';

/** The Web UI limits a workflow's details to 20,000 bytes. */
const MAX_SHOWN = { stages: 12, clusters: 12, holds: 3, details: 3 };

/** Publishes a fleet rollout: for the CLI, for lists, and for the Web UI. */
export class FleetDisplay {
  private readonly shown = { progress: '', journal: '', state: '' };

  constructor(
    private readonly fleet: Fleet,
    private readonly carried: Carried,
  ) {}

  /** Writes only what has changed, since the history keeps each write. */
  publish(status: FleetStatus): void {
    for (const key of ['progress', 'journal'] as const) {
      const content = JSON.stringify(this.carried[key]);
      if (content !== this.shown[key]) upsertMemo({ [key]: JSON.parse(content) as unknown });
      this.shown[key] = content;
    }
    if (status.state !== this.shown.state) upsertSearchAttributes([searchAttribute('state', status.state)]);
    this.shown.state = status.state;
    setCurrentDetails(this.details(status));
  }

  private details({ state, reason, done, total, holds }: FleetStatus): string {
    const { progress, journal } = this.carried;
    const last = journal.orders.at(-1);
    const whole = `\`${progress.paused ? 'resume' : 'pause'}\` or \`abort\``;
    const paragraphs = [
      `**${state}**: ${asText(reason)}`,
      `${done} of ${total} clusters done`,
      this.stages().join('\n'),
      ...holds.slice(0, MAX_SHOWN.holds).map(holdAsMarkdown),
      progress.ended
        ? ''
        : `To steer it, choose More Actions, then Send a Signal: ${whole} with no data for the fleet, or with the data \`"NAME"\` for one cluster${state === 'soaking' ? '; `commit` ends the soak' : ''}.`,
      last?.refusal ? `The last signal, ${last.verb}, was refused: ${asText(last.refusal)}.` : '',
    ];
    return paragraphs.filter((paragraph) => paragraph !== '').join('\n\n');
  }

  private stages(): string[] {
    const { fleet } = this;
    const { progress } = this.carried;
    const first = Math.max(0, Math.min(progress.stage - 1, fleet.stages.length - MAX_SHOWN.stages));
    return fleet.stages.slice(first, first + MAX_SHOWN.stages).map(({ name }, at) => {
      const indexes = indexesIn(fleet, first + at);
      const settled = indexes.filter((index) => is('isSettled', progress.states[index]));
      const busy = indexes.filter(
        (index) => !settled.includes(index) && progress.states[index] !== 'waiting',
      );
      const clusters = busy.slice(0, MAX_SHOWN.clusters).map((index) => this.cluster(index));
      return [`- ${asText(name)}: ${settled.length} of ${indexes.length}`, ...clusters].join('; ');
    });
  }

  private cluster(index: number): string {
    const { progress } = this.carried;
    const [member, state] = [this.fleet.members[index], progress.states[index]];
    const name = asText(member?.cluster.name ?? '');
    const isLinked = member && is('isOpen', state);
    return `${isLinked ? linkTo(upgradeIdOf(member, triesOf(progress, index)), name) : name}: ${state ?? ''}`;
  }
}

function linkTo(workflowId: string, words: string): string {
  const { namespace } = workflowInfo();
  return `[${words}](/namespaces/${encodeURIComponent(namespace)}/workflows/${encodeURIComponent(workflowId)})`;
}

function holdAsMarkdown({ words, details, next, upgradeId }: Hold): string {
  // JSON.stringify and fleet.yaml's rule for names leave nothing that could end the code span.
  const signals = next.map(
    ({ verb, name }) => `\`${verb}\`${name ? ` with \`${JSON.stringify(name)}\`` : ''}`,
  );
  return [
    `**${asText(words)}**`,
    '',
    ...details.slice(0, MAX_SHOWN.details).map((line) => `- ${asText(line)}`),
    ...(upgradeId === undefined ? [] : [`- see ${linkTo(upgradeId, asText(upgradeId))}`]),
    ...(signals.length > 0 ? [`- signals for the fleet: ${signals.join('; ')}`] : []),
  ].join('\n');
}
