import protobuf from 'protobufjs';

/** The fields that we need of the server's temporal.server.api.token.v1.Task. */
const TASK_TOKEN = protobuf.Type.fromJSON('Task', {
  fields: {
    workflowId: { id: 2, type: 'string' },
    runId: { id: 3, type: 'string' },
    scheduledEventId: { id: 4, type: 'int64' },
    startedEventId: { id: 10, type: 'int64' },
  },
});

export interface Run {
  workflowId: string;
  runId: string;
}

export interface Task extends Run {
  scheduledEventId: number;
  startedEventId: number;
}

/** Decodes a task token, which is all that identifies the task in a worker's response. */
export function taskOf(token: Uint8Array | null | undefined): Task {
  const task = TASK_TOKEN.decode(token ?? new Uint8Array());
  return TASK_TOKEN.toObject(task, { longs: Number, defaults: true }) as Task;
}
