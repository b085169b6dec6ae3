/** Maintenance windows. They follow the local wall clock, also across daylight saving changes. */

const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const WEEK_MINUTES = 7 * DAY_MINUTES;
/** Time zones change their offset only on a quarter hour. */
const QUARTER_MS = 15 * MINUTE_MS;
/** A weekly window comes twice in this time, so that a change of the clocks cannot hide it. */
const HORIZON_MS = 15 * DAY_MINUTES * MINUTE_MS;

interface WeeklyWindow {
  /** Minutes from Monday's midnight. */
  starts: number[];
  minutes: number;
  timeZone: string;
}

export interface Opening {
  opensAtMs: number;
  closesAtMs: number;
  /** When it opens, in its own zone. */
  words: string;
}

/** `Intl` also accepts misleading names: it reads BST as Dhaka, and Etc/GMT+1 as an hour behind UTC. */
const PLAIN_ZONE = /^(?:(?:Etc\/)?UTC|(?!Etc\/|SystemV\/)[a-z]+\/.+)$/i;

/** Why a new window is invalid. `parseWindow` is more lenient, so that an open upgrade keeps its windows. */
export function windowProblem(text: string): string | undefined {
  const window = parseWindow(text);
  if (typeof window === 'string') return window;
  if (PLAIN_ZONE.test(window.timeZone)) return undefined;
  return `names the time zone ${window.timeZone}, which is neither UTC nor a place such as Europe/London`;
}

/** Parses `Mon-Fri,Sun 22:00-04:00 Europe/Berlin`, where the days are opening days. Returns a string on error. */
export function parseWindow(text: string): WeeklyWindow | string {
  const form = /^(?:([a-z, -]+) )?(\d\d?):([0-5]\d) ?- ?(\d\d?):([0-5]\d)(?: (\S+))?$/i;
  const [, days = 'mon-sun', fromHour, fromMinute, toHour, toMinute, timeZone] =
    form.exec(text.replace(/\s+/g, ' ').replaceAll('–', '-')) ?? [];
  const [from, to] = [Number(fromHour) * 60 + Number(fromMinute), Number(toHour) * 60 + Number(toMinute)];
  if (!(from < DAY_MINUTES && to <= DAY_MINUTES)) return 'is not of the form DAYS HH:MM-HH:MM ZONE';
  if (from === to) return 'starts and ends at the same time';
  if (timeZone === undefined) return 'names no time zone';
  if (!isTimeZone(timeZone)) return 'names a time zone that is not known';
  const opening = days.toLowerCase().split(',').map(daysIn);
  if (opening.includes(undefined)) return 'names a day other than Mon, Tue, Wed, Thu, Fri, Sat or Sun';
  const starts = opening.flatMap((range = []) => range.map((day) => day * DAY_MINUTES + from));
  return { starts, minutes: to > from ? to - from : to - from + DAY_MINUTES, timeZone };
}

function daysIn(range: string): number[] | undefined {
  const [first = -1, last = first, ...more] = range.split('-').map((day) => DAYS.indexOf(day.trim()));
  if (first < 0 || last < 0 || more.length > 0) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, offset) => (first + offset) % 7);
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en-GB', { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** The first opening from now that lasts at least `lengthMs`. Adjacent windows count as one. */
export function nextOpening(texts: string[], nowMs: number, lengthMs: number): Opening | undefined {
  const windows = texts
    .map(parseWindow)
    .flatMap((window) => (typeof window === 'string' ? [] : { ...window, clock: clockOf(window.timeZone) }));
  const openAt = (atMs: number): WeeklyWindow | undefined =>
    windows.find(({ starts, minutes, clock }) => {
      const now = clock(atMs);
      return starts.some((start) => (now - start + WEEK_MINUTES) % WEEK_MINUTES < minutes);
    });

  const endMs = nowMs + HORIZON_MS;
  for (let atMs = nowMs - (nowMs % MINUTE_MS); atMs < endMs; atMs += MINUTE_MS) {
    const window = openAt(atMs);
    if (!window) continue;
    const opensAtMs = Math.max(atMs, nowMs);
    while (atMs < endMs && openAt(atMs)) atMs += MINUTE_MS;
    if (atMs - opensAtMs >= lengthMs)
      return { opensAtMs, closesAtMs: atMs, words: inWords(opensAtMs, window) };
  }
  return undefined;
}

/** Returns a function that gives the minute of the week in this time zone. */
function clockOf(timeZone: string): (atMs: number) => number {
  const format = new Intl.DateTimeFormat('en-GB', {
    timeZone,
    weekday: 'short',
    hour: 'numeric',
    minute: 'numeric',
    hourCycle: 'h23',
  });
  let known = { atMs: NaN, minute: 0 };
  return (atMs) => {
    const quarterMs = atMs - (atMs % QUARTER_MS);
    if (known.atMs !== quarterMs) {
      const parts = Object.fromEntries(
        format.formatToParts(quarterMs).map(({ type, value }) => [type, value]),
      );
      const day = DAYS.indexOf(parts.weekday?.toLowerCase() ?? '');
      known = { atMs: quarterMs, minute: day * DAY_MINUTES + Number(parts.hour) * 60 + Number(parts.minute) };
    }
    return known.minute + (atMs - quarterMs) / MINUTE_MS;
  };
}

function inWords(atMs: number, { timeZone }: WeeklyWindow): string {
  const parts = {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
  } as const;
  return `${new Date(atMs).toLocaleString('en-GB', { ...parts, hourCycle: 'h23', timeZone })} ${timeZone}`;
}
