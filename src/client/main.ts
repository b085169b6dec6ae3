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
    // Commander has already printed its help, version or error.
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

/** A failed write ends the command, so partial output is not mistaken for complete. An upgrade keeps running. */
async function endForLostOutput(error: Error): Promise<never> {
  const file = await realpath('/dev/stdout').catch(() => undefined);
  await report(explainLocal(error, { name: `standard output${file ? ` (${file})` : ''}` }));
  await flush(process.stderr);
  process.exit(EXIT.failed);
}

// For a file, Node.js writes once and ignores a short write on a full disk. writeFileSync reports the error.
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
  // Standard error itself has failed, so exit without a message.
  if (!isReaderGone(error)) process.exit(EXIT.failed);
});

const status = await run();
await Promise.all([process.stdout, process.stderr].map(flush));
// A stream emits its error only after the failed write's callback, so wait one tick.
await setImmediate();
await ending;
// Exit explicitly: a call that timed out may still hold a socket, which would keep the process alive.
process.exit(status);
