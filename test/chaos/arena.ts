// A real Temporal server on SQLite and two real workers, any of which may be killed. Several trials share them.
import { fork, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import getPort from 'get-port';
import { BelayError } from '../../src/domain/errors.ts';
import { devServerArguments, LOOPBACK } from '../../src/worker/temporal/dev-server.ts';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';
import type { Answer, Question } from './wire.ts';

const WORKERS = 2;

export type Answerer = (question: Question, worker: ChildProcess) => Promise<unknown>;

export class Arena {
  /** By an upgrade's id. */
  readonly answerers = new Map<string, Answerer>();
  /** Errors in the workflows' own code, which hold a workflow up. */
  readonly faults: string[] = [];
  client: Client;
  /** When the server and the workers were last harmed, or will have got over that. */
  harmedUntilMs = 0;

  private readonly folder = mkdtempSync(join(tmpdir(), 'belay-chaos-'));
  private readonly processes = new Set<ChildProcess>();
  private server: ChildProcess;
  private isClosed = false;

  private constructor(
    private readonly program: string,
    private readonly port: number,
    private readonly sabotage: string[],
  ) {}

  static async open(sabotage?: string) {
    const arena = new Arena(
      await findTemporalProgram(),
      await getPort({ host: LOOPBACK }),
      sabotage ? [sabotage] : [],
    );
    arena.startServer();
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 1000 };
    arena.client = new Client({ connection: Connection.lazy({ address: arena.address, channelArgs }) });
    await arena.patiently((client) => client.workflow.count("BelayNode = 'any' AND BelayState = 'any'"));
    for (let count = 0; count < WORKERS; count++) arena.startWorker();
    return arena;
  }

  /** Asks until the server answers. */
  async patiently<Result>(call: (client: Client) => Promise<Result>) {
    for (let tries = 1; ; tries++) {
      try {
        return await this.client.withDeadline(Date.now() + 10_000, () => call(this.client));
      } catch (error) {
        if (tries === 200 || this.isClosed || !/ServiceError|^Error$/.test(error.name)) throw error;
        await sleep(500);
      }
    }
  }

  killServer() {
    this.injector(0);
    this.server.kill('SIGKILL');
  }

  killWorker(worker: ChildProcess) {
    this.injector(0);
    worker.kill('SIGKILL');
  }

  /** As a closed laptop does. What it was at goes on afterwards, though Temporal has given that to the other. */
  freezeWorker(worker: ChildProcess, ms: number) {
    this.injector(ms);
    worker.kill('SIGSTOP');
    setTimeout(() => worker.kill('SIGCONT'), ms).unref();
  }

  async close() {
    this.isClosed = true;
    await this.client.connection.close();
    await Promise.all([...this.processes].map((each) => (each.kill('SIGKILL'), once(each, 'exit'))));
    rmSync(this.folder, { recursive: true });
  }

  private get address() {
    return `${LOOPBACK}:${this.port}`;
  }

  private injector(ms: number) {
    this.harmedUntilMs = Math.max(this.harmedUntilMs, Date.now() + ms);
  }

  private startServer() {
    const options = { port: this.port, database: join(this.folder, 'temporal.db') };
    this.server = spawn(this.program, devServerArguments(options), { stdio: 'ignore' });
    this.keep(this.server, () => this.startServer());
  }

  private startWorker() {
    const worker = fork(new URL('worker-main.ts', import.meta.url), [this.address, ...this.sabotage], {
      execArgv: ['--import=tsx'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', process.env.CHAOS_VERBOSE ? 'inherit' : 'ignore', 'ipc'],
    });
    worker.on('message', async (message: Question | { fault: string }) => {
      if ('fault' in message) this.faults.push(message.fault);
      else worker.send(await this.answer(message, worker), () => undefined);
    });
    this.keep(worker, () => this.startWorker());
  }

  private keep(child: ChildProcess, restart: () => void) {
    this.processes.add(child);
    child.once('exit', () => {
      this.processes.delete(child);
      setTimeout(() => this.isClosed || restart(), 200).unref();
    });
  }

  private async answer(question: Question, worker: ChildProcess): Promise<Answer> {
    const { id, asker } = question;
    try {
      return { id, result: await this.answerers.get(asker.workflowId.split('/')[0])(question, worker) };
    } catch (error) {
      const { kind, details } = error instanceof BelayError ? error : {};
      return { id, error: { kind, details, message: error.message } };
    }
  }
}
