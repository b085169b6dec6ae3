#!/usr/bin/env node
import { fstatSync, writeFileSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { CommanderError } from 'commander';
import { BelayError } from '../domain/errors.ts';
import { explainLocal } from '../domain/local-errors.ts';
import { EXIT } from './exit.ts';
import { isReaderGone } from './interruption.ts';
import { buildProgram } from './program.ts';

async function run(): Promise<number> {
  let status: number = EXIT.done;
  try {
    await buildProgram((commandStatus) => (status = commandStatus)).parseAsync();
    return status;
  } catch (error) {
    // Commander has printed its help, version or complaint already.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    return report(error);
  }
}

async function report(thrown: unknown): Promise<number> {
  const error = explainLocal(thrown);
  const { printError } = await import('./render/error.ts');
  printError(error);
  return error instanceof BelayError && error.kind === 'bad-input' ? EXIT.usage : EXIT.failed;
}

function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((flushed) => stream.write('', flushed));
}

/** Output that is lost ends the command, so that nobody takes a part for the whole. An upgrade goes on without it. */
async function endForLostOutput(error: Error): Promise<never> {
  const file = await realpath('/dev/stdout').catch(() => undefined);
  await report(explainLocal(error, { name: `standard output${file ? ` (${file})` : ''}` }));
  await flush(process.stderr);
  process.exit(EXIT.failed);
}

// Node's stream for a file makes one write, and says nothing of the part that a full disk did not take.
if (fstatSync(process.stdout.fd).isFile()) {
  process.stdout._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(process.stdout.fd, chunk);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
}

let ending: Promise<never> | undefined;
process.stdout.on('error', (error: Error) => {
  if (!isReaderGone(error)) ending ??= endForLostOutput(error);
});
process.stderr.on('error', (error: Error) => {
  // There is nowhere left to say why.
  if (!isReaderGone(error)) process.exit(EXIT.failed);
});

const status = await run();
await Promise.all([process.stdout, process.stderr].map(flush));
// A stream tells of a failed write only after that write's callback.
await setImmediate();
await ending;
// A call that was given up on may still hold a socket, and must not hold the process too.
process.exit(status);
