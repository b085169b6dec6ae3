// Decides which complaints still stand at the end of a log.
import { isBefore, secondsBetween, type Place } from '../reading/time.ts';
import { isEssential } from './components.ts';
import type { Suspect } from './suspects.ts';

/** What is known of a log as a whole. */
interface Overview {
  end: Place;
  lines: number;
  /** Lines of a component's ordinary work, and lines that complain. */
  ordinaryLines: number;
  complaints: number;
  /** The latest line that shows this component to work, wherever the suspect's writer would use it. */
  worked: (component: string, node: string | undefined) => Place | undefined;
}

/** A log of up to this many lines was probably chosen by a person, for the failure in it. */
const EXCERPT_LINES = 60;
/** A program that has run this long has got past its start. */
const SETTLED_SECONDS = 60;
/** A control plane's restart, or a network plugin's first start, may take this long. */
const PASSING_SECONDS = 120;
/** More than any component writes before it has started, even with all its flags. */
const LINES_OF_A_START = 300;
const REPEATS = 3;
const FLOOD = 10;
/** An error has stopped once it has been absent for this many of its usual intervals. */
const INTERVALS = 3;
const FEW_LINES = 3;
const RECENT_EVENT_SECONDS = 600;

export function stands(suspect: Suspect, log: Overview): boolean {
  if (isOver(suspect, log)) return false;
  const { weight, writer } = suspect;
  const isExcerpt = log.lines <= EXCERPT_LINES;
  // An add-on may crash once while the API is away, and a working node restarts it.
  if (weight === 'exit')
    return (
      isExcerpt || writer.component === undefined || isEssential(writer.component) || lasts(suspect, log)
    );
  if (weight !== 'hint' && lasts(suspect, log)) return true;
  if (!isExcerpt) return false;
  const isMostlyErrors = log.complaints > log.ordinaryLines;
  if (weight === 'error') return endsLog(suspect) || (isMostlyErrors && !writer.started);
  return isMostlyErrors && endsLog(suspect) && !writer.started && !writer.worked;
}

function isOver(suspect: Suspect, log: Overview): boolean {
  const { writer, about, last, weight, hasCause, cameBack, count, event } = suspect;
  const isAfter = (place: Place | undefined): place is Place => place !== undefined && isBefore(last, place);
  if (weight !== 'exit') {
    // A crashing pod is started again and again, and kubectl may list that event last.
    if (event && count >= REPEATS && event.ageSeconds <= SETTLED_SECONDS) return false;
    return isAfter(writer.worked) || (about !== undefined && isAfter(log.worked(about, writer.node)));
  }
  if (suspect.outlivesStart && !isAfter(writer.started) && !isAfter(writer.process?.since)) return false;
  if (!hasCause && about !== undefined && isAfter(log.worked(about, writer.node))) return true;
  if (count === 1 && writer.ordinaryLines - suspect.ordinaryLines > LINES_OF_A_START) return true;
  const hasRunSince = (place: Place): boolean => (secondsBetween(place, log.end) ?? 0) >= SETTLED_SECONDS;
  // In a crash loop, the log may end between a start and the next crash.
  if (isAfter(writer.worked)) return !cameBack || hasRunSince(writer.worked);
  const since = writer.process?.since;
  return isAfter(since) && (secondsBetween(since, writer.last ?? since) ?? 0) >= SETTLED_SECONDS;
}

/** Whether a later process of its program got past it, and exited for another cause. */
export function isSuperseded(suspect: Suspect, all: Suspect[]): boolean {
  const { weight, writer, pid, last } = suspect;
  if (weight !== 'exit' || pid === undefined) return false;
  return all.some(
    (later) =>
      later.writer === writer &&
      later.weight === 'exit' &&
      later.hasCause &&
      later.pid !== undefined &&
      later.pid !== pid &&
      isBefore(last, later.first),
  );
}

/** Whether it has repeated for long, and has not stopped. */
function lasts({ first, last, count, weight, writer, event }: Suspect, log: Overview): boolean {
  if (count < REPEATS) return false;
  const { end } = log;
  const needed = weight === 'passing' ? PASSING_SECONDS : SETTLED_SECONDS;
  if (event) return event.spanSeconds >= needed && event.ageSeconds <= RECENT_EVENT_SECONDS;
  const span = secondsBetween(first, last);
  const isFlood = count >= FLOOD && !writer.started && log.complaints > log.ordinaryLines;
  if (span === undefined) {
    const interval = (last.index - first.index) / (count - 1);
    return isFlood && end.index - last.index <= Math.max(FEW_LINES, INTERVALS * interval);
  }
  const absent = secondsBetween(last, end) ?? 0;
  // Three errors in a week are three accidents, and not one failure. Kubernetes retries at least every five minutes.
  const interval = span / (count - 1);
  if (interval > RECENT_EVENT_SECONDS) return false;
  return (span >= needed || isFlood) && absent <= Math.max(FEW_LINES, INTERVALS * interval);
}

/** Whether its writer did no ordinary work to speak of after it. */
function endsLog({ writer, last, ordinaryLines }: Suspect): boolean {
  const seconds = secondsBetween(last, writer.last ?? last) ?? 0;
  const linesSince = writer.ordinaryLines - ordinaryLines;
  return linesSince === 0 || (linesSince < FEW_LINES && seconds < SETTLED_SECONDS);
}
