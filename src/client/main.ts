#!/usr/bin/env node
import { CommanderError } from 'commander';
import { BelayError } from '../domain/errors.ts';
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
    const { printError } = await import('./render/error.ts');
    printError(error);
    return error instanceof BelayError && error.kind === 'bad-input' ? EXIT.usage : EXIT.failed;
  }
}

const streams = [process.stdout, process.stderr];
for (const stream of streams) {
  stream.on('error', (error: Error) => {
    if (!isReaderGone(error)) throw error;
  });
}

const status = await run();
await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', flushed))));
// A call that was given up on may still hold a socket, and must not hold the process too.
process.exit(status);
