// As in ../../render/documents.ts, fields may be added, but never renamed or removed.
import { upgradeIdOf, type StageRules } from '../../../domain/fleet/fleet.ts';
import { commandsFor } from '../../../domain/fleet/notices.ts';
import { triesOf } from '../../../domain/fleet/progress.ts';
import { timestamp } from '../../render/documents.ts';
import type { FleetView } from '../reader.ts';

export function stageFields({ name, width, soakMs, windows, approval = false }: StageRules): object {
  return { name, width, soakSeconds: soakMs && soakMs / 1000, windows, approval };
}

export function fleetDocument({ id, header, fleet, progress, status, ...view }: FleetView): object {
  const { stages, members } = fleet;
  return {
    id,
    fleet: header.name,
    purpose: header.purpose,
    state: status.state,
    reason: status.reason,
    startedBy: header.startedBy,
    startReason: header.startReason,
    startedAt: timestamp(header.startedAtMs),
    endedAt: timestamp(view.endedAtMs),
    done: status.done,
    total: status.total,
    stage: stages[progress.stage]?.name,
    soakUntil: timestamp(progress.soakUntilMs),
    workerAlive: view.open ? view.contact === 'live' : undefined,
    webUi: view.uiUrl,
    stages: stages.map((stage, at) => ({
      ...stageFields(stage),
      beganAt: timestamp(progress.stagesBeganAtMs[at]),
      endedAt: timestamp(progress.stagesBeganAtMs[at + 1]),
    })),
    clusters: members.map((member, index) => {
      const tries = triesOf(progress, index);
      return {
        name: member.cluster.name,
        uid: member.cluster.uid,
        stage: stages[member.stage]?.name,
        state: progress.states[index],
        upgradeId: tries > 0 ? upgradeIdOf(member, tries) : undefined,
      };
    }),
    holds: status.holds.map((hold) => ({
      message: hold.words,
      details: hold.details,
      next: commandsFor(hold, id),
    })),
  };
}
