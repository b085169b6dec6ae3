import { createLogUpdate } from 'log-update';
import type { OutputFlags } from '../flags.ts';
import { clip, dim, paint, paragraph, type Line, type Span } from './text.ts';

export interface Size {
  width: number;
  height: number;
}

/** One output stream, and what it is able to show. */
export class Screen implements Size {
  /** Whether the stream is a terminal on which lines can be redrawn. */
  readonly live: boolean;
  private readonly colour: boolean;
  private readonly update: ReturnType<typeof createLogUpdate>;
  private linesDrawn?: number;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    env = process.env,
  ) {
    // A terminal with no size set, as under `docker run -t` or `script`, reports 0 by 0.
    this.live = stream.isTTY && stream.columns > 0 && stream.rows > 0 && env.TERM !== 'dumb';
    this.colour = this.live && !env.NO_COLOR;
    this.update = createLogUpdate(stream);
  }

  /** Unlimited in a pipe, where a wrapped line would defeat grep. */
  get width(): number {
    return this.live ? this.stream.columns : Infinity;
  }

  get height(): number {
    return this.live ? this.stream.rows : Infinity;
  }

  /** Writes permanent lines. */
  print(lines: Line[]): void {
    this.erase();
    if (lines.length > 0) this.stream.write(lines.map((line) => `${paint(line, this.colour)}\n`).join(''));
  }

  say(sentence: Span): void {
    this.print(paragraph([], sentence, this.width));
  }

  /** Shows lines in place of the last ones drawn. */
  draw(lines: Line[]): void {
    // log-update rewrites only the lines that differ, and does not move those below them.
    if (lines.length !== this.linesDrawn) this.update.clear();
    this.linesDrawn = lines.length;
    this.update(lines.map((line) => paint(clip(line, this.width), this.colour)).join('\n'));
  }

  /** Shows what belay is waiting for: as a temporary line on a terminal, and as a permanent line elsewhere. */
  busy(activity: string): void {
    if (this.live) this.draw([[dim(`${activity}…`)]]);
    else this.print([[activity]]);
  }

  erase(): void {
    if (this.linesDrawn === undefined) return;
    this.linesDrawn = undefined;
    this.update.clear();
    this.update.done();
  }
}

/** Where a command's messages and its result go. */
export class Output {
  readonly progress = new Screen(process.stderr);
  /** Text for people. With `-o json` it goes to standard error, so standard output holds only the result. */
  readonly screen: Screen;
  readonly json: boolean;

  constructor(flags: OutputFlags) {
    this.json = flags.output === 'json';
    this.screen = this.json ? this.progress : new Screen(process.stdout);
  }

  /** Ends a command with its one result, in the format that was asked for. */
  result(document: object, lines: Line[] = []): void {
    if (this.json) process.stdout.write(`${toJson(document)}\n`);
    else this.screen.print(lines);
  }
}

/** Control characters that JSON allows unescaped, but that a terminal would act on. */
const OBEYED = /[\x7f-\x9f\p{Bidi_Control}]/gu;

export function toJson(document: object): string {
  return JSON.stringify(document, null, 2).replace(
    OBEYED,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
