/** Hooks, health gates and webhooks: from belay.yaml's keys to the spec, and back. */
import type { z } from 'zod';

import {
  NOTICE_EVENTS,
  type HealthGate,
  type Hook,
  type Hooks,
  type SecretSource,
  type Webhook,
  CLUSTER_POINTS,
  type ByClusterPoint,
} from '../domain/integrations/integrations.ts';
import type { Spec } from '../domain/spec.ts';
import { entryOf, fewOf, listOf, section } from './shapes.ts';
import * as values from './values.ts';

/** The most entries in one list of hooks, health gates or webhooks, since every activity's input carries them all. */
const MAX_OF_A_KIND = 10;

export function integrationKeys(base: string): {
  hooks: z.ZodType<Hooks>;
  gates: z.ZodType<HealthGate[]>;
  clusterHooks: z.ZodType<ByClusterPoint<Hook>>;
  clusterGates: z.ZodType<ByClusterPoint<HealthGate>>;
  notify: z.ZodType<Webhook[]>;
} {
  const hooks = fewOf(MAX_OF_A_KIND, hookIn(base));
  return {
    hooks: section({ beforeDrain: hooks, afterDrain: hooks, afterUpgrade: hooks, afterUncordon: hooks }),
    gates: fewOf(MAX_OF_A_KIND, gateIn(base)),
    clusterHooks: byClusterPoint(clusterHookIn(base)),
    clusterGates: byClusterPoint(gateIn(base)),
    notify: fewOf(MAX_OF_A_KIND, webhookIn(base)),
  };
}

function byClusterPoint<Entry>(entry: z.ZodType<Entry>): z.ZodType<ByClusterPoint<Entry>> {
  return section(Object.fromEntries(CLUSTER_POINTS.map((point) => [point, fewOf(MAX_OF_A_KIND, entry)])));
}

function clusterHookIn(base: string): z.ZodType<Hook> {
  const keys = { onWorker: values.script, deadline: values.durationMs, folder: values.localPath(base) };
  return entryOf(keys, ({ onWorker: script, deadline: deadlineMs, folder = base }): Hook | string =>
    script ? { on: 'worker', script, deadlineMs, folder } : 'needs onWorker',
  );
}

function hookIn(base: string): z.ZodType<Hook> {
  const { script, durationMs: deadline } = values;
  const keys = { onNode: script, onWorker: script, deadline, folder: values.localPath(base) };
  return entryOf(keys, ({ onNode, onWorker, deadline: deadlineMs, folder }): Hook | string => {
    if (onWorker && !onNode) return { on: 'worker', script: onWorker, deadlineMs, folder: folder ?? base };
    if (!onNode || onWorker) return 'needs either onNode or onWorker';
    return folder ? 'has a folder, which is only for onWorker' : { on: 'node', script: onNode, deadlineMs };
  });
}

function gateIn(base: string): z.ZodType<HealthGate> {
  const keys = {
    command: values.script,
    folder: values.localPath(base),
    http: values.openUrl,
    prometheus: values.openUrl,
    query: values.promQuery,
    tokenEnv: values.variableName,
    tokenFile: values.localPath(base),
  };
  return entryOf(
    keys,
    ({ command, folder, http, prometheus, query, tokenEnv, tokenFile }): HealthGate | string => {
      const token = secretSource(tokenEnv, tokenFile);
      if ([command, http, prometheus].filter(Boolean).length !== 1)
        return 'needs just one of command, http and prometheus';
      if (Boolean(prometheus) !== Boolean(query)) return 'needs prometheus and query together';
      if (tokenEnv && tokenFile) return 'names both a variable and a file for its token';
      if (command)
        return token
          ? 'has a token, which is only for a URL'
          : { kind: 'command', script: command, folder: folder ?? base };
      if (folder) return 'has a folder, which is only for a command';
      if (http) return { kind: 'http', url: http, token };
      const url = prometheus?.replace(/(\/api\/v1\/query)?\/*$/, '') ?? '';
      return /[?#]/.test(url)
        ? "needs Prometheus' address with no ? or #"
        : { kind: 'prometheus', url, query: query ?? '', token };
    },
  );
}

function webhookIn(base: string): z.ZodType<Webhook> {
  const keys = {
    urlEnv: values.variableName,
    urlFile: values.secretPath(base),
    format: values.oneOf(['json', 'slack']),
    events: listOf(values.oneOf([...NOTICE_EVENTS])),
  };
  return entryOf(keys, ({ urlEnv, urlFile, format = 'json', events }): Webhook | string => {
    const url = secretSource(urlEnv, urlFile);
    return url && !(urlEnv && urlFile)
      ? { url, format, events }
      : 'needs either urlEnv or urlFile, as its URL is a secret';
  });
}

export function secretSource(
  variable: string | undefined,
  file: string | undefined,
): SecretSource | undefined {
  if (variable !== undefined) return { variable };
  return file === undefined ? undefined : { file };
}

export function integrationSettings({ hooks, gates, clusterHooks, clusterGates, notify }: Spec): object {
  const hookSettings = ({ on, script, deadlineMs, folder }: Hook): object => ({
    [on === 'node' ? 'onNode' : 'onWorker']: script,
    deadline: deadlineMs && `${deadlineMs}ms`,
    folder,
  });
  const gateSettings = (gate: HealthGate): object =>
    gate.kind === 'command'
      ? { command: gate.script, folder: gate.folder }
      : {
          [gate.kind]: gate.url,
          query: 'query' in gate ? gate.query : undefined,
          ...secretSettings('token', gate.token),
        };
  const byPoint = <Entry>(
    lists: Record<string, Entry[]> | undefined,
    map: (entry: Entry) => object,
  ): object | undefined =>
    lists && Object.fromEntries(Object.entries(lists).map(([point, each]) => [point, each.map(map)]));
  return {
    hooks: byPoint(hooks, hookSettings),
    gates: gates?.map(gateSettings),
    clusterHooks: byPoint(clusterHooks, hookSettings),
    clusterGates: byPoint(clusterGates, gateSettings),
    notify: notify?.map(({ url, ...same }) => ({ ...secretSettings('url', url), ...same })),
  };
}

function secretSettings(name: string, source: SecretSource | undefined): object {
  if (!source) return {};
  return 'variable' in source ? { [`${name}Env`]: source.variable } : { [`${name}File`]: source.file };
}
