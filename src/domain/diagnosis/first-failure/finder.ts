import { detached } from '../reading/excerpt.ts';
import { linesOf } from '../reading/lines.ts';
import { finishedBy, isUnfinished, parseLine, type LogLine } from '../reading/log-line.ts';
import { isBefore, secondsBetween, type Place } from '../reading/time.ts';
import { complaintIn, type Complaint } from './classify.ts';
import { isSame } from './components.ts';
import { givesUpOnPod, replacedIn } from './consequences.ts';
import { recoveryIn, STARTING } from './recoveries.ts';
import { rootFirst } from './root.ts';
import { isSuperseded, stands } from './standing.ts';
import { processNewsIn, type ProcessNews } from './supervisor.ts';
import { Suspects, type Suspect } from './suspects.ts';
import { Writers, type Writer } from './writers.ts';

/** A line that may turn out to be why its writer exits. */
interface LastWords {
  line: LogLine;
  place: Place;
  complaint?: Complaint;
}

/** A shorter line, such as a closing bracket, tells nothing. */
const SHORTEST_LINE = 6;
const LAST_WORDS_SECONDS = 5;
const MAX_LAST_WORDS = 64;
const PLAY_PASSED = /^([\w.-]{1,253}) {1,80}: ok=\d.{0,60}unreachable=0 {1,8}failed=0/;

/** Follows every component through a log, to find the failures that still stand at its end. */
export class FailureFinder {
  private readonly writers = new Writers();
  private readonly suspects = new Suspects();
  private readonly lastWords = new Map<Writer, LastWords>();
  /** By writer, the latest line in which it had an answer from each other component. */
  private readonly answered = new Map<Writer, Map<string, Place>>();
  private readonly passedPlays = new Map<Writer, Place>();
  private unfinished: { line: LogLine; ansibleHost?: string } | undefined;
  private end: Place = { index: 0 };
  private ordinaryLines = 0;
  private complaints = 0;

  get overflowed(): boolean {
    return this.writers.overflowed;
  }

  /** `text` is the entry's plain text. */
  read(entry: string, text: string, ansibleHost?: string): void {
    for (const each of linesOf(entry, text)) {
      if (each.length < SHORTEST_LINE) continue;
      const line = parseLine(each);
      if (this.finish(line)) continue;
      if (isUnfinished(line)) this.unfinished = { line, ansibleHost };
      else this.readLine(line, ansibleHost);
    }
  }

  /** The failures that still stand, the root first. */
  standing(): Suspect[] {
    this.finish();
    const { end, ordinaryLines, complaints } = this;
    const log = { end, lines: end.index, ordinaryLines, complaints, worked: this.worked.bind(this) };
    const left = this.suspects.all().filter((suspect) => stands(suspect, log) && !this.wasRescued(suspect));
    return rootFirst(left.filter((suspect) => !isSuperseded(suspect, left)));
  }

  /** Reads the line that waits for its rest, if there is one. Returns whether `next` was that rest. */
  private finish(next?: LogLine): boolean {
    if (!this.unfinished) return false;
    const { line, ansibleHost } = this.unfinished;
    this.unfinished = undefined;
    const whole = next && finishedBy(line, next);
    this.readLine(whole ?? line, ansibleHost);
    return whole !== undefined;
  }

  private readLine(line: LogLine, ansibleHost: string | undefined): void {
    const place = { index: this.end.index + 1, seconds: line.seconds };
    const isLatest = place.seconds !== undefined && isBefore(this.end, place);
    this.end = isLatest ? place : { index: place.index, seconds: this.end.seconds };

    const news = processNewsIn(line);
    if (news) this.readNews(news, line, place);
    else this.readOwnLine(line, place, ansibleHost);
  }

  private readOwnLine(line: LogLine, place: Place, ansibleHost: string | undefined): void {
    const writer = this.writers.of(line, ansibleHost);
    if (!writer) return;
    if (line.pid !== undefined && line.pid !== writer.process?.pid)
      writer.process = { pid: detached(line.pid), since: place };
    writer.last = place;

    const complaint = complaintIn(line);
    if (complaint && !complaint.hasCause && givesUpOnPod(line.message)) complaint.about ??= writer.replacing;
    if (complaint) this.readComplaint(writer, complaint, line, place);
    else this.readOrdinary(writer, line, place);
  }

  private readComplaint(writer: Writer, complaint: Complaint, line: LogLine, place: Place): void {
    this.complaints += 1;
    if (complaint.weight === 'exit' && !complaint.hasCause && !complaint.about)
      this.blameLastWords(writer, place);
    this.suspects.add(writer, complaint, line, place);
    // What follows an exit is usage text or a stack, and a warning does not replace the error above it.
    const before = this.lastWords.get(writer)?.complaint;
    const isOutweighed =
      complaint.weight === 'hint' &&
      (line.level === undefined || (before !== undefined && before.weight !== 'hint'));
    if (!isOutweighed && !this.hasJustExited(writer, place))
      this.remember(writer, { line, place, complaint });
  }

  private readOrdinary(writer: Writer, line: LogLine, place: Place): void {
    // A pod's normal events go on while it fails.
    if (line.level === 'info' && !line.event) {
      writer.ordinaryLines += 1;
      this.ordinaryLines += 1;
    }
    if (STARTING.test(line.message)) writer.started = latest(writer.started, place);
    const others = recoveryIn(line.message);
    if (others) {
      writer.worked = latest(writer.worked, place);
      this.lastWords.delete(writer);
      const answered = this.answered.get(writer) ?? new Map<string, Place>();
      for (const other of others) answered.set(other, latest(answered.get(other), place));
      if (writer.component !== undefined) this.answered.set(writer, answered);
    }
    if (line.level !== undefined) return;
    writer.replacing = replacedIn(line.message) ?? writer.replacing;
    const passedHost = PLAY_PASSED.exec(line.message)?.[1];
    const ansible = passedHost && this.writers.named('ansible', passedHost);
    if (ansible) this.passedPlays.set(ansible, place);
    // A program that has no logger yet prints why it exits in plain words.
    if (line.program !== undefined && !this.recentWords(writer, place)?.complaint)
      this.remember(writer, { line, place });
  }

  private readNews({ component, what }: ProcessNews, line: LogLine, place: Place): void {
    const writer = this.writers.named(component, line.node);
    if (!writer) return;
    if (what === 'started') {
      writer.worked = latest(writer.worked, place);
      return;
    }
    this.complaints += 1;
    if (what === 'exited') this.blameLastWords(writer, place);
    this.suspects.add(writer, { weight: 'exit', hasCause: what !== 'exited' }, line, place);
  }

  /** After an exit that gives no cause, the writer's last error counts as the exit's line. */
  private blameLastWords(writer: Writer, place: Place): void {
    const words = this.recentWords(writer, place);
    if (!words || words.complaint?.weight === 'exit') return;
    const complaint = { hasCause: true, ...words.complaint, weight: 'exit' } as const;
    this.suspects.add(writer, complaint, words.line, words.place);
    this.remember(writer, { ...words, complaint });
  }

  private hasJustExited(writer: Writer, place: Place): boolean {
    return this.recentWords(writer, place)?.complaint?.weight === 'exit';
  }

  private recentWords(writer: Writer, place: Place): LastWords | undefined {
    const words = this.lastWords.get(writer);
    return words && (secondsBetween(words.place, place) ?? 0) <= LAST_WORDS_SECONDS ? words : undefined;
  }

  private remember(writer: Writer, words: LastWords): void {
    if (this.lastWords.size >= MAX_LAST_WORDS && !this.lastWords.has(writer)) this.lastWords.clear();
    this.lastWords.set(writer, words);
  }

  /** Whether Ansible went on after a failed task, and its play passed on that node. */
  private wasRescued({ writer, last }: Suspect): boolean {
    return [...this.passedPlays].some(
      ([{ node }, place]) => node === writer.node && last.index < place.index && last.seconds === undefined,
    );
  }

  private worked(component: string, node: string | undefined): Place | undefined {
    let found: Place | undefined;
    for (const writer of this.writers.all()) {
      if (node !== undefined && writer.node !== undefined && writer.node !== node) continue;
      const place = isSame(writer.component, component)
        ? writer.worked
        : this.answered.get(writer)?.get(component);
      if (place) found = latest(found, place);
    }
    return found;
  }
}

function latest(known: Place | undefined, place: Place): Place {
  return known && isBefore(place, known) ? known : place;
}
