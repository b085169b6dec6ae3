/** A self-contained page: no script, no font, no request. */
import type { UpgradeState } from '../../domain/rollout/status.ts';
import { STATE_TONES } from '../render/vocabulary.ts';
import type { Account, FailedVisit } from './account.ts';
import { html, type Markup } from './html.ts';
import { STYLE } from './style.ts';
import { decisionsTable, factsOf, nodesTable, describeFailedVisit, titleOf, type Table } from './tables.ts';
import { timelineOf } from './timeline.ts';

export function reportPage(account: Account): string {
  const decisions = decisionsTable(account);
  return pageOf(titleOf(account), account.view.status.state, [
    listOf(factsOf(account)),
    ...section('Failures', account.failedVisits.map(failedVisitOf)),
    ...section('Decisions', decisions.rows.length > 0 ? [tableOf(decisions)] : []),
    ...section('Timeline', [timelineOf(account)]),
    ...section('Nodes', [tableOf(nodesTable(account))]),
  ]);
}

export function pageOf(title: string, state: UpgradeState, body: Markup[]): string {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        ${STYLE}
      </head>
      <body>
        <h1>${title} <span class="state ${STATE_TONES[state]}">${state}</span></h1>
        ${body}
      </body>
    </html>`.source;
}

export function section(heading: string, body: Markup[]): Markup[] {
  return body.length > 0 ? [html`<h2>${heading}</h2>`, ...body] : [];
}

export function listOf(facts: [string, string][]): Markup {
  return html`<dl>
    ${facts.map(
      ([label, words]) =>
        html`<dt>${label}</dt>
          <dd>${words}</dd>`,
    )}
  </dl>`;
}

export function tableOf({ heads, rows }: Table): Markup {
  return html`<div class="wide">
    <table>
      <tr>
        ${heads.map((head) => html`<th>${head}</th>`)}
      </tr>
      ${rows.map(
        (cells) =>
          html`<tr>
            ${cells.map((cell) => html`<td>${cell}</td>`)}
          </tr>`,
      )}
    </table>
  </div>`;
}

export function failedVisitOf(failedVisit: FailedVisit): Markup {
  const { headline, facts, evidence } = describeFailedVisit(failedVisit);
  return html`<article>
    <h3>${headline}</h3>
    ${listOf(facts)} ${evidence.map((line) => html`<samp>${line}</samp>`)}
  </article>`;
}
