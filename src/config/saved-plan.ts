/** The file of `belay plan --out`. docs/reference/plans.md describes it. */
import { createHash, randomUUID } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { z } from 'zod';
import { commandOf } from '../domain/operations/index.ts';

import { DISTRIBUTION_RELEASES, NO_RELEASE } from '../domain/distributions/settings.ts';
import type { Reviewed } from '../domain/plan/saved-plan.ts';
import type { Spec } from '../domain/spec.ts';
import { integrationSettings } from './integrations.ts';
import { isNestedDeeperThan } from './inventory/json-depth.ts';
import { badInput } from './problems.ts';
import { checkSettings } from './schema.ts';
import { specOf } from './settings.ts';
import { readTextFile } from './text-file.ts';

const SAVED_PLAN_FORMAT = 1;

const DEEPEST = 100;
const REMEDY = 'Give --plan a file that belay plan --out has written.';
const texts = z.record(z.string(), z.string());

const SAVED = z.object({
  settings: z.record(z.string(), z.unknown()),
  maintenance: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('patch'), securityOnly: z.boolean().optional() }),
      z.object({ kind: z.literal(['reboot', 'renewal', 'migration']) }),
      z.object({ kind: z.literal('rotation'), back: z.boolean().optional() }),
      z.object({ kind: z.literal('run'), command: z.array(z.string().regex(/^[^\0]*$/)).min(1) }),
    ])
    .optional(),
  cluster: z.object({ uid: z.string(), name: z.string() }),
  visits: z.array(z.object({ phase: z.string(), node: z.string(), effects: texts })),
  checksums: texts,
  addons: z.array(texts).optional(),
  ignored: z.array(z.object({ id: z.string(), node: z.string().optional(), subject: z.string().optional() })),
  takesOver: z.string().optional(),
  fileDigests: texts.optional(),
  emptyDirs: z.array(z.string()).optional(),
});

const NOTES = z.object({
  savedAt: z.string(),
  findings: z.array(z.object({ id: z.string(), message: z.string() })),
});

export interface SavedPlan extends Reviewed {
  spec: Spec;
  /** A digest of each belay.yaml setting at the time of the plan, by key. Release 0.1.0 recorded none. */
  fileDigests?: Record<string, string>;
}

/** Writes the plan atomically. `notes` are extra fields for the person who reviews it. */
export function writeSavedPlan(path: string, { spec, ...reviewed }: SavedPlan, notes: object): void {
  const { maintenance } = spec;
  const document = {
    belayPlan: SAVED_PLAN_FORMAT,
    maintenance: maintenance satisfies z.input<typeof SAVED>['maintenance'],
    settings: settingsOf(spec),
    ...reviewed,
    ...notes,
  };
  const draft = `${path}.${randomUUID()}`;
  try {
    writeFileSync(draft, `${JSON.stringify(document, null, 2)}\n`, { flush: true });
    renameSync(draft, path);
  } catch (error) {
    const cause = `cannot write ${path} (${(error as NodeJS.ErrnoException).code ?? 'unknown error'})`;
    throw badInput([{ where: '--out', cause, remedy: 'Name a file in a folder that you may write to.' }]);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** `digest` is the same for each copy of the file, and differs for a plan that was saved at another time. */
export function readSavedPlan(path: string): SavedPlan & { digest: string } {
  const refuse = (cause: string, remedy = REMEDY): never => {
    throw badInput([{ where: path, cause, remedy }]);
  };
  const text = readTextFile(path, { maxMiB: 64, remedy: REMEDY });
  if (isNestedDeeperThan(text, DEEPEST)) refuse(`is nested deeper than ${DEEPEST}`);
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    refuse(text.trim() === '' ? 'is empty' : 'is not whole JSON');
  }

  const format = z.object({ belayPlan: z.int().positive() }).safeParse(document).data?.belayPlan;
  if (format === undefined) refuse('is not a saved plan: it has no "belayPlan"');
  else if (format > SAVED_PLAN_FORMAT) refuse(`format ${format} is newer than this belay`, 'Update belay.');
  const { data, error } = SAVED.safeParse(document);
  if (!data) return refuse(`${error.issues[0]?.path.join('.') ?? ''} is missing or invalid`);

  const { settings, maintenance, ...reviewed } = data;
  const { given, problems } = checkSettings(settings, '/');
  const [problem] = problems;
  if (problem)
    refuse(
      `settings.${problem.keys.join('.')}: ${problem.cause}`,
      `${problem.remedy} Then make the plan again with belay ${commandOf(maintenance?.kind ?? 'plan')} --out.`,
    );
  const emptyDirWarning = reviewed.emptyDirs ? undefined : emptyDirWarningIn(document);
  // A plan with no runtime source comes from an earlier belay, which installed runtimes only from archives.
  const spec = specOf({ ...given, runtime: { source: 'archive', ...given.runtime } });
  return {
    ...reviewed,
    digest: createHash('sha256').update(JSON.stringify(document)).digest('hex'),
    ...(emptyDirWarning && { emptyDirWarning }),
    spec: { ...spec, ...(maintenance && { maintenance }) },
  };
}

/** Reads the pods from the saved warning's message, which ends in `: shop/a-1, shop/b-2, shop/c-3 and 4 more`. */
function emptyDirWarningIn(document: unknown): Reviewed['emptyDirWarning'] {
  const notes = NOTES.safeParse(document).data;
  const message = notes?.findings.find(({ id }) => id === 'emptydir-data-lost')?.message;
  if (!notes || message === undefined) return undefined;
  return {
    pods: message.split(/,? /).filter((word) => word.includes('/')),
    countedAtMs: message.endsWith(' more') ? Date.parse(notes.savedAt) : undefined,
  };
}

/** The spec in belay.yaml's form. Defaults are written out, since a later release may change them. */
export function settingsOf(spec: Spec): unknown {
  const { to, image, runtime, deadlinesMs, pollIntervalMs, settleMs, soakMs, controlPlaneSoakMs, ...same } =
    spec;
  const { oci, ...release } = runtime;
  const { gracePeriodMs, ...drain } = spec.drain;
  const settings = {
    ...same,
    ...NO_RELEASE,
    maintenance: undefined,
    ...integrationSettings(spec),
    drain: { ...drain, gracePeriod: gracePeriodMs && `${gracePeriodMs}ms` },
    to: DISTRIBUTION_RELEASES.map(({ key }) => spec[key]).find(Boolean) ?? to,
    image: image && { command: image.stage, backCommand: image.back },
    runtime: {
      ...release,
      oci: oci && [oci.name, oci.version].filter(Boolean).join('@'),
      ociSha256: oci?.sha256,
    },
    deadlines: Object.fromEntries(Object.entries(deadlinesMs).map(([step, ms]) => [step, `${ms}ms`])),
    pollInterval: `${pollIntervalMs}ms`,
    settle: `${settleMs}ms`,
    soak: soakMs && `${soakMs}ms`,
    controlPlaneSoak: controlPlaneSoakMs && `${controlPlaneSoakMs}ms`,
  };
  const asText = (_key: string, value: unknown): unknown =>
    typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
  return JSON.parse(JSON.stringify(settings, asText));
}
