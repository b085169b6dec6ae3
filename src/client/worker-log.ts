import type { Log, LogEntry } from '../worker/monitoring/log.ts';
import { stamped } from './render/journal.ts';
import { Screen, toJson } from './render/screen.ts';

export function textLog(stream: NodeJS.WriteStream): Log {
  const screen = new Screen(stream);
  return ({ upgrade, node, message }) => {
    screen.print([stamped([upgrade, node, message].filter(Boolean).join(': '), new Date())]);
  };
}

export function jsonLog(stream: NodeJS.WriteStream): Log {
  return (entry: LogEntry) => {
    // JSON escapes newlines inside strings, so this removes only the indentation.
    const line = toJson({ time: new Date().toISOString(), ...entry }).replace(/\n */g, '');
    stream.write(`${line}\n`);
  };
}
