import { formatDuration } from '../../domain/format.ts';
import type { StepKey } from '../../domain/visit/step-keys.ts';
import {
  lengthOf,
  titleOfStep,
  type Account,
  type NodeAccount,
  type Period,
  type TakenStep,
} from './account.ts';
import { Axis } from './axis.ts';
import { html, type Markup } from './html.ts';
import { momentOf } from './tables.ts';

/** Few enough kinds to tell apart by colour. Each key is a CSS class in style.ts. */
const KINDS = {
  prepare: 'stage and back up',
  wait: 'waiting',
  hook: 'hook',
  drain: 'drain',
  change: 'change',
  prove: 'prove and uncordon',
  back: 'rolling back or repairing',
};

const KIND_OF: Partial<Record<StepKey, keyof typeof KINDS>> = {
  stage: 'prepare',
  baseline: 'prepare',
  gate: 'wait',
  health: 'wait',
  packages: 'wait',
  approval: 'wait',
  workloads: 'wait',
  soak: 'wait',
  hook: 'hook',
  drain: 'drain',
  prove: 'prove',
  uncordon: 'prove',
};

export function timelineOf(account: Account): Markup {
  const { fromMs, toMs, nodes } = account;
  const steps = nodes.flatMap(({ visits }) => visits.flatMap((visit) => visit.steps));
  const axis = new Axis(
    account,
    steps.filter(({ step }) => step !== 'approval' && step !== 'soak'),
  );
  const gaps = axis.gaps.map((gap) => bar(axis, gap, 'lull', 'no node was being changed'));
  const legend = [...Object.entries(KINDS), ['cordon', 'cordoned'], ['lull', 'idle time, drawn shorter']];
  return html`<p class="legend">
      ${legend.map(([kind = '', words = '']) => html`<span><i class="${kind}"></i>${words}</span>`)}
    </p>
    <div class="timeline">
      <div class="lulls">${gaps}</div>
      <div class="lane ends">
        <b></b>
        <div><span>${momentOf(fromMs)}</span><span>${momentOf(toMs)}</span></div>
      </div>
      ${nodes.map((node) => laneOf(node, axis))}
    </div>`;
}

function laneOf({ name, visits, cordons }: NodeAccount, axis: Axis): Markup {
  const kindOf = ({ step, goingBack, remedy }: TakenStep): string =>
    goingBack || remedy ? 'back' : (KIND_OF[step] ?? 'change');
  const bars = [
    ...visits.flatMap(({ steps }) => steps.map((step) => bar(axis, step, kindOf(step), titleOfStep(step)))),
    ...cordons.map((cordon) => bar(axis, cordon, 'cordon', 'cordoned')),
  ];
  return html`<div class="lane">
    <b title="${name}">${name}</b>
    <div>${bars}</div>
  </div>`;
}

function bar(axis: Axis, period: Period, kind: string, what: string): Markup {
  const [left, right] = [axis.percentOf(period.fromMs), axis.percentOf(period.toMs)];
  const took = formatDuration(lengthOf([period]));
  const place = `left:${left.toFixed(3)}%;width:${(right - left).toFixed(3)}%`;
  // Label a bar only if the text may fit, which also keeps a large cluster's page small.
  const label = kind === 'lull' ? took : kind !== 'cordon' && right - left > 0.7 * what.length ? what : '';
  return html`<i class="${kind}" style="${place}" title="${what}: ${took} from ${momentOf(period.fromMs)}"
    >${label}</i
  >`;
}
