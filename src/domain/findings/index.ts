/** Every id that a finding or an error can have. They are a public interface, listed in docs/reference/findings.md. */
import { DISTRIBUTION_TOPICS } from '../distributions/findings.ts';
import { ADDONS } from './addons.ts';
import { AVAILABILITY } from './availability.ts';
import { CERTIFICATES } from './certificates.ts';
import { DOCTOR } from './doctor.ts';
import { DOWNLOADS } from './downloads.ts';
import { DRAINS } from './drains.ts';
import { ETCD } from './etcd.ts';
import { HAND_EDITS } from './hand-edits.ts';
import { HOSTS } from './hosts.ts';
import { LAYOUT } from './layout.ts';
import { logsBeside } from './logs.ts';
import { MAINTENANCE } from './maintenance.ts';
import { MIGRATION } from './migration.ts';
import { PLANS } from './plans.ts';
import { POLICY } from './policy.ts';
import { REACHING } from './reaching.ts';
import { REHEARSAL } from './rehearsal.ts';
import { RESTART } from './restart.ts';
import { RESTORE } from './restore.ts';
import { RUNTIME } from './runtime.ts';
import { SOAK } from './soak.ts';
import type { Entry } from './topic.ts';
import { VERSIONS } from './versions.ts';

/** In the order of the docs. */
const OWN_TOPICS = [
  VERSIONS,
  ADDONS,
  REACHING,
  LAYOUT,
  AVAILABILITY,
  POLICY,
  SOAK,
  REHEARSAL,
  RESTART,
  HAND_EDITS,
  DRAINS,
  HOSTS,
  ETCD,
  RUNTIME,
  ...DISTRIBUTION_TOPICS,
  DOWNLOADS,
  MAINTENANCE,
  MIGRATION,
  CERTIFICATES,
  PLANS,
  DOCTOR,
  RESTORE,
] as const;

export const TOPICS = [...OWN_TOPICS, logsBeside(OWN_TOPICS)] as const;

type IdsOf<Each> = Each extends { entries: infer Entries } ? keyof Entries : never;

export type FindingId = IdsOf<(typeof TOPICS)[number]>;

export const FINDINGS = Object.fromEntries(
  TOPICS.flatMap(({ entries }) => Object.entries<Entry>(entries)),
) as Record<FindingId, Entry>;
