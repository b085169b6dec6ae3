/** Health gates: the operator's own checks, which must pass before each node. */
import { z } from 'zod';
import type { Integrations } from '../../domain/drivers/integrations.ts';
import { expected, isOutage } from '../../domain/errors.ts';
import {
  describeHealthGate,
  secretsOf,
  type HealthGate,
  type SecretSource,
} from '../../domain/integrations/integrations.ts';
import { parseJson } from '../../domain/json.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import { isOut } from '../../domain/rollout/max-unavailable.ts';
import type { Spec } from '../../domain/spec.ts';
import type { StepLogEntry } from '../../domain/visit/step-log.ts';
import type { NodeTask } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { variablesFor } from './hooks.ts';

const COMMAND_TIMEOUT_MS = 60_000;
const POLLS_BETWEEN_TRIES = 9;

const PROMETHEUS_ANSWER = z.union([
  z.object({ error: z.string() }),
  z.object({ data: z.object({ resultType: z.enum(['vector', 'matrix']), result: z.array(z.unknown()) }) }),
]);

export async function awaitHealth(attempt: Attempt, task: NodeTask): Promise<void> {
  // Skip the gates for a node that is already out of service: it may be the reason why a gate is closed.
  if (!isOut(await attempt.drivers.cluster.nodes.get(task.node.name))) await passHealthGates(attempt, task);
}

export function passHealthGates(attempt: Attempt, task: NodeTask): Promise<void> {
  return awaitGates(attempt, task.spec, task.spec.gates ?? [], variablesFor(task));
}

/** Waits until all these health gates pass in the same look. */
export async function awaitGates(
  attempt: Attempt,
  spec: Spec,
  gates: HealthGate[],
  variables: Record<string, string>,
): Promise<void> {
  let tries = 0;
  await attempt.until('blocked', async () => {
    if (tries++ > 0) await attempt.pause(POLLS_BETWEEN_TRIES * spec.pollIntervalMs);
    const asking = { integrations: attempt.drivers.integrations, secrets: secretsOf(spec), variables };
    return firstClosedGate(gates, asking, (entry) => attempt.record(entry));
  });
}

interface Asking {
  integrations: Integrations;
  secrets: SecretSource[];
  variables: Record<string, string>;
}

export async function firstClosedGate(
  gates: HealthGate[],
  asking: Asking,
  record?: (entry: StepLogEntry) => void,
): Promise<Problem | undefined> {
  for (const gate of gates) {
    const what = `the gate "${describeHealthGate(gate)}"`;
    let remedy = 'retry once it passes';
    let cause: string | undefined;
    const why = await whyClosed(gate, asking).catch((error: unknown) => {
      if (isOutage(error)) throw error;
      const { message, details } = expected(error);
      remedy = details.remedy ?? remedy;
      cause = 'belay could not ask the gate';
      return message;
    });
    record?.({ what, state: why ? 'failed' : 'succeeded', log: why ? [why] : [] });
    if (why) return { id: 'gate-closed', message: `${what} is closed: ${why}`, cause, remedy };
  }
  return undefined;
}

async function whyClosed(
  gate: HealthGate,
  { integrations, secrets, variables }: Asking,
): Promise<string | undefined> {
  if (gate.kind === 'command') {
    const { state, output } = await integrations.run({
      ...gate,
      variables,
      secrets,
      timeoutMs: COMMAND_TIMEOUT_MS,
    });
    if (state === 'succeeded') return undefined;
    return state === 'failed'
      ? (output.findLast((line) => line.trim()) ?? 'it failed')
      : 'it did not finish within a minute';
  }
  if (gate.kind === 'http') {
    const { status } = await integrations.get(gate.url, gate.token);
    return status >= 200 && status < 300 ? undefined : `it answers ${status}`;
  }
  const query = new URLSearchParams({ query: gate.query }).toString();
  const { status, body } = await integrations.get(`${gate.url}/api/v1/query?${query}`, gate.token);
  const answer = PROMETHEUS_ANSWER.safeParse(parseJson(body)).data;
  if (answer && 'error' in answer) return `Prometheus says: ${answer.error}`;
  if (!answer || status !== 200) return `${gate.url} answers ${status}, but not with a list of series`;
  return answer.data.result.length > 0 ? undefined : 'it matches no series';
}
