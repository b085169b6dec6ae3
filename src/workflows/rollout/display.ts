import { setCurrentDetails, upsertMemo, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { listSome } from '../../domain/format.ts';
import type { Visit } from '../../domain/plan/plan.ts';
import { approvalsWanted } from '../../domain/rollout/approval.ts';
import { refusalOf } from '../../domain/rollout/commands.ts';
import { pack } from '../../domain/rollout/packing.ts';
import { halts, isEnding, visitsInFlight, type Rollout } from '../../domain/rollout/rollout.ts';
import { soakOf } from '../../domain/rollout/soak.ts';
import { reasonOf, stateOf, countNodes } from '../../domain/rollout/status.ts';
import type { UpgradeMemo } from '../../domain/rollout/workflow.ts';
import type { LiveProgress } from '../../domain/visit/visit.ts';
import { asText, outcomeAsMarkdown, searchAttribute, stepInWords } from '../web-ui.ts';

/** The Web UI limits a workflow's details to 20,000 bytes. */
export const MAX_NODES_SHOWN = 12;
const MAX_FAILURES_SHOWN = 3;
const BAR_WIDTH = 20;

/** Publishes the rollout: for the CLI, for lists, and for the Web UI. */
export class UpgradeDisplay {
  private shownRollout = '';
  private shownState = '';
  private liveProgress: LiveProgress[] = [];

  constructor(
    private readonly visits: Visit[],
    private readonly rollout: Rollout,
  ) {}

  /** Does nothing unless the rollout has changed. */
  publish(): void {
    const { visits, rollout } = this;
    const packed = pack(rollout);
    const content = JSON.stringify(packed);
    if (content === this.shownRollout) return;
    this.shownRollout = content;
    const nodes = countNodes(visits, rollout);
    upsertMemo({ progress: { atMs: Date.now(), rollout: packed, nodes } } satisfies Partial<UpgradeMemo>);
    setCurrentDetails(this.details(nodes));

    const state = stateOf(rollout);
    if (state !== this.shownState) upsertSearchAttributes([searchAttribute('state', state)]);
    this.shownState = state;
  }

  showLiveProgress(liveProgress: LiveProgress[]): void {
    this.liveProgress = liveProgress;
    setCurrentDetails(this.details());
  }

  private details({ done, total } = countNodes(this.visits, this.rollout)): string {
    const { visits, rollout } = this;
    const filled = total === 0 ? BAR_WIDTH : Math.floor((BAR_WIDTH * done) / total);
    const halted = visits.filter(({ index }) => halts(rollout.states[index]));
    const failures = halted.flatMap(({ index, node }) => {
      const outcome = rollout.records[index]?.outcome;
      return outcome ? [outcomeAsMarkdown(node.name, outcome)] : [];
    });
    const refused = rollout.orders.at(-1);
    const next = visits
      .filter(({ index }) => rollout.states[index] === 'waiting')
      .map(({ node }) => node.name);
    const paragraphs = [
      `**${stateOf(rollout)}**: ${asText(reasonOf(visits, rollout))}`,
      `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${done} of ${total} nodes done`,
      this.nodesAtWork().join('\n'),
      ...failures.slice(0, MAX_FAILURES_SHOWN),
      asText(rollout.changes?.failure?.done ?? ''),
      next.length > 0 && rollout.stage === 'rolling' ? `Still to go: ${asText(listSome(next, 5))}` : '',
      adviceOn(visits, rollout, halted),
      refused?.refusal ? `The last signal, ${refused.verb}, was refused: ${asText(refused.refusal)}.` : '',
      rollout.remains
        .slice(0, MAX_NODES_SHOWN)
        .map((remnant) => `- remains: ${asText(remnant)}`)
        .join('\n'),
    ];
    return paragraphs.filter((paragraph) => paragraph !== '').join('\n\n');
  }

  private nodesAtWork(): string[] {
    const workflows = `/namespaces/${encodeURIComponent(workflowInfo().namespace)}/workflows`;
    return longestAtWork(this.rollout).map(({ index, round, workflowId, approval }) => {
      const { progress, note } = this.liveProgress.find((each) => each.round === round) ?? {};
      const name = `[${asText(this.visits[index]?.node.name ?? '')}](${workflows}/${encodeURIComponent(workflowId)})`;
      if (approval === 'wanted') return `- ${name}: proved, and cordoned until it is approved`;
      if (!progress) return `- ${name}: starting`;
      const since = `since ${new Date(progress.sinceMs).toISOString().slice(11, 19)} UTC`;
      return `- ${name}: **${stepInWords(progress)}**, ${since}${note ? `: ${asText(note.slice(0, 200))}` : ''}`;
    });
  }
}

export function longestAtWork(rollout: Rollout): ReturnType<typeof visitsInFlight> {
  return visitsInFlight(rollout)
    .sort((a, b) => a.round - b.round)
    .slice(0, MAX_NODES_SHOWN);
}

function adviceOn(visits: Visit[], rollout: Rollout, halted: Visit[]): string {
  if (rollout.stage !== 'rolling' || isEnding(rollout)) return '';
  const maySkip = halted
    .slice(0, MAX_FAILURES_SHOWN)
    .every(({ node }) => refusalOf({ verb: 'skip', node: node.name }, visits, rollout) === undefined);
  const signals = [
    halted.length > 0 && `\`retry\`${maySkip ? ' or `skip`' : ''} with the data \`"NODE"\``,
    approvalsWanted(rollout).size > 0 && '`approve` with the data `"NODE"`',
    soakOf(rollout) && '`commit`; `rollback` with the data `{"controlPlane": true}`',
    rollout.paused ? '`resume`' : '`pause`',
    '`abort`',
  ];
  return `To steer it, choose More Actions, then Send a Signal: ${signals.filter(Boolean).join('; ')}.`;
}
