import { detached } from '../reading/excerpt.ts';
import type { LogLine } from '../reading/log-line.ts';
import { isBefore, type Place } from '../reading/time.ts';
import type { Complaint } from './classify.ts';
import type { Writer } from './writers.ts';

/** All repeats of one complaint of one writer. */
export interface Suspect extends Complaint {
  writer: Writer;
  first: Place;
  last: Place;
  firstText: string;
  lastText: string;
  count: number;
  /** The writer's count of ordinary lines at the last repeat. */
  ordinaryLines: number;
  /** Whether it came back after its writer had seemed to work. */
  cameBack: boolean;
  /** The writer's process at the last repeat. */
  pid?: string;
  event?: LogLine['event'];
}

const MAX_EXITS = 200;
const MAX_OTHERS = 400;
const WORDING_LENGTH = 120;
/** Far more than is shown, so that a secret at the end of what is shown is still recognised. */
const KEPT_LENGTH = 4000;
/** Times, counters and ids, which differ from one repeat to the next. */
const VARYING = /[\da-f]{4,}|\d+/g;

/** The complaints of a log, in bounded memory. Exits are kept apart, so that no flood of errors pushes one out. */
export class Suspects {
  private readonly exits = new Map<string, Suspect>();
  private readonly others = new Map<string, Suspect>();

  all(): Suspect[] {
    return [...this.exits.values(), ...this.others.values()];
  }

  add(writer: Writer, complaint: Complaint, line: LogLine, place: Place): Suspect {
    const isExit = complaint.weight === 'exit';
    const held = isExit ? this.exits : this.others;
    const key = `${writer.id} ${complaint.weight} ${wordingOf(complaint, line)}`;
    const lastText = line.text.slice(0, KEPT_LENGTH);
    let suspect = held.get(key);
    if (!suspect) {
      if (held.size >= (isExit ? MAX_EXITS : MAX_OTHERS)) held.delete(leastNeeded(held, isExit));
      const texts = { firstText: lastText, lastText };
      suspect = {
        ...complaint,
        ...texts,
        writer,
        first: place,
        last: place,
        count: 0,
        ordinaryLines: 0,
        cameBack: false,
      };
      held.set(detached(key), suspect);
    }
    const { worked } = writer;
    suspect.cameBack ||= worked !== undefined && isBefore(suspect.last, worked) && isBefore(worked, place);
    if (!isBefore(place, suspect.last)) suspect.last = place;
    if (isBefore(place, suspect.first)) suspect.first = place;
    suspect.lastText = lastText;
    suspect.count += line.event?.count ?? 1;
    suspect.ordinaryLines = writer.ordinaryLines;
    suspect.pid = writer.process?.pid;
    suspect.event = line.event;
    return suspect;
  }
}

/** Every call to a component that is down fails in other words, and all of them are one complaint. */
function wordingOf({ about, hasCause }: Complaint, { message }: LogLine): string {
  if (about !== undefined && !hasCause) return about;
  return message
    .slice(0, 3 * WORDING_LENGTH)
    .replace(VARYING, '')
    .slice(0, WORDING_LENGTH);
}

/** The complaint that was last seen longest ago. Of exits, the first that still stands is kept, as it may be the root. */
function leastNeeded(held: Map<string, Suspect>, keepsFirst: boolean): string {
  let least = { key: '', index: Infinity };
  let isSparing = keepsFirst;
  for (const [key, { last, writer }] of held) {
    if (isSparing && !(writer.worked && isBefore(last, writer.worked))) isSparing = false;
    else if (last.index < least.index) least = { key, index: last.index };
  }
  return least.key;
}
