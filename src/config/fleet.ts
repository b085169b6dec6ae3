/** Reads fleet.yaml and its clusters' files. docs/guides/fleet.md describes it. */
import { basename, dirname, parse } from 'node:path';
import { z } from 'zod';

import { expected } from '../domain/errors.ts';
import { MAX_CLUSTERS, WIDEST_STAGE, type Fleet, type StageRules } from '../domain/fleet/fleet.ts';
import { integrationKeys } from './integrations.ts';
import { described } from './json-schema.ts';
import { badInput, quote, type InputProblem } from './problems.ts';
import { problemsIn } from './schema.ts';
import { specOf } from './settings.ts';
import { entryOf, oneOrMore, section } from './shapes.ts';
import {
  fromFile,
  readSettingsFile,
  readSources,
  sourceOf,
  type SettingFlags,
  type Source,
  type Sources,
} from './sources.ts';
import type { FileKind } from './text-file.ts';
import * as values from './values.ts';
import { variablesAmong } from '../domain/fleet/secrets.ts';
import { secretsOf } from '../domain/integrations/integrations.ts';

export interface FleetFile extends Pick<
  Fleet,
  'name' | 'stages' | 'notify' | 'gateDeadlineMs' | 'pollIntervalMs' | 'secretVariables'
> {
  clusters: ListedCluster[];
}

export interface ListedCluster {
  name: string;
  stage: number;
  sources: Sources;
}

type Where = Source['where'];

const FLEET_FILE: FileKind = { maxMiB: 1, remedy: 'Give -f the path of a fleet.yaml.' };
const CLUSTER_FILE: FileKind = { maxMiB: 1, remedy: "List the path of each cluster's belay.yaml." };
const REACHING_KEYS = ['kubeconfig', 'context', 'inventory'] as const;

/** Relative paths start from `base`. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- this table defines the type
function schemaFor(base: string) {
  const { gates, notify } = integrationKeys(base);
  const keys = {
    name: values.nameInFleet,
    clusters: oneOrMore(values.localPath(base), CLUSTER_FILE.remedy),
    width: values.wholeNumber(1, WIDEST_STAGE),
    soak: values.durationMs,
    gates,
    windows: oneOrMore(values.window, 'Give a window, or remove the key to start at any time.'),
    approval: values.yesOrNo,
  };
  const stage = entryOf(keys, ({ name, clusters, width = 1, soak: soakMs, gates: given, ...same }) => {
    if (name === undefined || clusters === undefined) return 'needs a name and clusters';
    const rules: StageRules = { name, width, soakMs, gates: given?.length ? given : undefined, ...same };
    return { rules, paths: clusters };
  });
  return section({
    version: values.formatVersion,
    name: values.nameInFleet,
    // It is read as a belay.yaml is, below.
    defaults: described(z.unknown(), { type: 'object' }),
    notify,
    stages: oneOrMore(stage, 'List the stages, each with a name and clusters.'),
  });
}

/** `flags` override every cluster's settings. */
export function readFleet(file: string, flags: Omit<SettingFlags, 'file'> = {}): FleetFile {
  const { tree, base, where } = readSettingsFile(file, FLEET_FILE);
  const { data, error } = schemaFor(base).safeParse(tree);
  if (error) throw badInput(problemsIn(error).map(({ keys, ...rest }) => ({ where: where(keys), ...rest })));
  const { name, stages, notify } = data;
  if (name === undefined || stages === undefined)
    throw badInput([{ where: where([]), cause: 'needs a name and stages', remedy: FLEET_FILE.remedy }]);

  const entries = stages.flatMap(({ paths, rules }, stage) =>
    paths.map((path, at) => ({ path, rules, stage, place: where(['stages', stage, 'clusters', at]) })),
  );
  if (entries.length > MAX_CLUSTERS) {
    const cause = `list more than ${MAX_CLUSTERS} clusters`;
    throw badInput([{ where: where(['stages']), cause, remedy: 'Split the fleet.' }]);
  }

  const defaults = sourceOf(data.defaults ?? {}, base, (keys) => where(['defaults', ...keys]));
  const given = readSources({ ...flags, file: undefined }).flags;
  const problems = [...defaults.problems, ...given.problems, ...misplaced(defaults)];
  const clusters = entries.flatMap(({ path, rules, stage, place }) => {
    const own = readCluster(path, place, problems);
    if (!own) return [];
    const clusterName = own.given.name ?? nameFrom(path);
    if (!values.nameInFleet.safeParse(clusterName).success) {
      const remedy =
        'Set "name" in its belay.yaml to one word of letters, digits, dots, dashes and underscores.';
      problems.push({ where: place, cause: `${quote(clusterName)} cannot be a name in a fleet`, remedy });
    }
    const ofStage = sourceOf({ name: clusterName, windows: rules.windows }, base, () => place);
    return {
      name: clusterName,
      stage,
      place,
      sources: { ofFleet: [defaults, ofStage], file: own, flags: given },
    };
  });
  const rules = stages.map((each) => each.rules);
  problems.push(...namesGivenTwice(rules, clusters, where));
  if (problems.length > 0) throw badInput(problems);

  const { deadlinesMs, pollIntervalMs } = specOf(defaults.given);
  const secrets = [
    ...variablesAmong(secretsOf({ notify, gates: rules.flatMap(({ gates = [] }) => gates) })),
    ...[defaults, ...clusters.map(({ sources }) => sources.file)].flatMap(secretVariablesIn),
  ];
  const timing = { gateDeadlineMs: deadlinesMs.health, pollIntervalMs };
  return { name, stages: rules, clusters, notify, ...timing, secretVariables: [...new Set(secrets)] };
}

function secretVariablesIn({ given }: Source): string[] {
  const { ssh, sudo } = given;
  return [ssh?.passphraseEnv ?? [], sudo?.passwordEnv ?? [], variablesAmong(secretsOf(given))].flat();
}

/** Leaves out these clusters, and all of these stages. */
export function without(names: string[], fleet: FleetFile): FleetFile {
  const isNamed = ({ name, stage }: ListedCluster, word: string): boolean =>
    word === name || word === fleet.stages[stage]?.name;
  const unknown = names.filter((word) => !fleet.clusters.some((cluster) => isNamed(cluster, word)));
  const remedy = 'Name a cluster or a stage of fleet.yaml.';
  if (unknown.length > 0)
    throw badInput(
      unknown.map((word) => ({ where: '--skip', cause: `nothing is named ${quote(word)}`, remedy })),
    );
  return {
    ...fleet,
    clusters: fleet.clusters.filter((cluster) => !names.some((word) => isNamed(cluster, word))),
  };
}

function readCluster(path: string, place: string, problems: InputProblem[]): Source | undefined {
  try {
    const source = fromFile(path, CLUSTER_FILE);
    problems.push(...source.problems);
    // It would be whichever cluster the current context names.
    if (!REACHING_KEYS.some((key) => source.mentions(key))) {
      const remedy = `Give each cluster's own file one of ${REACHING_KEYS.join(', ')}.`;
      problems.push({ where: path, cause: 'does not say how its cluster is reached', remedy });
    }
    return source;
  } catch (error) {
    const { message, details } = expected(error);
    problems.push({ where: place, cause: message, remedy: details.remedy ?? CLUSTER_FILE.remedy });
    return undefined;
  }
}

/** `prod-eu`, of prod-eu.yaml or of prod-eu/belay.yaml. */
function nameFrom(path: string): string {
  const { name } = parse(path);
  return name === 'belay' ? basename(dirname(path)) : name;
}

function misplaced(defaults: Source): InputProblem[] {
  return (['name', 'context', 'inventory'] as const)
    .filter((key) => defaults.mentions(key))
    .map((key) => ({
      where: defaults.where([key]),
      cause: 'cannot be the same for all clusters',
      remedy: "Move it to each cluster's own file.",
    }));
}

/** A command names a cluster or a stage with the same word, so that word must be clear. */
function namesGivenTwice(
  stages: StageRules[],
  clusters: { name: string; stage: number; place: string }[],
  where: Where,
): InputProblem[] {
  const remedy = 'Give each stage and each cluster a name of its own.';
  const ofClusters = clusters
    .filter(({ name }, at) => clusters.findIndex((other) => other.name === name) < at)
    .map(({ name, place }) => ({ where: place, cause: `there is another cluster named ${name}`, remedy }));
  const ofStages = stages.flatMap(({ name, approval }, at) => {
    const own = clusters.filter(({ stage }) => stage === at);
    const isItsOnlyCluster = own.length === 1 && own[0]?.name === name && !approval;
    const isTaken =
      stages.slice(0, at).some((other) => other.name === name) ||
      (!isItsOnlyCluster && clusters.some((cluster) => cluster.name === name));
    return isTaken
      ? { where: where(['stages', at, 'name']), cause: `${name} names something else too`, remedy }
      : [];
  });
  return [...ofClusters, ...ofStages];
}
