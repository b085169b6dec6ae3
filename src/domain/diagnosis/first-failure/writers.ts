import { detached } from '../reading/excerpt.ts';
import type { LogLine } from '../reading/log-line.ts';
import type { Place } from '../reading/time.ts';
import { componentOfObject, componentOfProgram, headingIn, isOfTheCluster, writerOf } from './components.ts';

/** One component on one node, and what the log has shown of it so far. */
export interface Writer {
  readonly id: number;
  component?: string;
  readonly node?: string;
  /** Its latest line. */
  last?: Place;
  /** How many of its lines told of ordinary work. */
  ordinaryLines: number;
  /** Its latest start. */
  started?: Place;
  /** The latest line that shows it to work. */
  worked?: Place;
  /** For kubeadm: the static pod that it began to replace last. */
  replacing?: string;
  /** Its latest process, and that one's first line. */
  process?: { pid: string; since: Place };
}

const MAX_WRITERS = 20_000;

/** Tells whose each line is. A line that names nobody belongs to the writer of the line above it. */
export class Writers {
  private readonly byName = new Map<string, Writer>();
  private made = 0;
  private current = this.make();
  /** Whether a heading has named the current writer, which is surer than any line's wording. */
  private isHeaded = false;
  private describedObject: string | undefined;
  overflowed = false;

  all(): Writer[] {
    return [...this.byName.values()];
  }

  /** Undefined for a program that is no part of the cluster. */
  of(line: LogLine, ansibleHost?: string): Writer | undefined {
    const { program, event, message } = line;
    const node = line.node ?? ansibleHost;
    if (event) return this.named(componentOfObject(event.object ?? this.describedObject ?? 'pod'), node);
    if (program !== undefined) {
      // A name in brackets is systemd's, as it prepares to start that program.
      const isOurs = line.file !== undefined || (isOfTheCluster(program) && !program.startsWith('('));
      return isOurs ? this.named(componentOfProgram(program), node) : undefined;
    }
    if (line.level === undefined) this.readHeading(message, node);
    const component = this.isHeaded && node === undefined ? undefined : writerOf(line);
    if (component !== undefined || node !== this.current.node) this.turnTo(component, node);
    return this.current;
  }

  named(component: string, node: string | undefined): Writer | undefined {
    const name = `${component} ${node ?? ''}`;
    const known = this.byName.get(name);
    if (known) return known;
    this.overflowed ||= this.byName.size >= MAX_WRITERS;
    if (this.overflowed) return undefined;
    const writer = this.make(component, node);
    this.byName.set(detached(name), writer);
    return writer;
  }

  private readHeading(message: string, node: string | undefined): void {
    const described = /^Name: {2,40}([a-z0-9.-]{1,253})$/.exec(message)?.[1];
    if (described) this.describedObject = `pod/${detached(described)}`;
    if (message.startsWith('Roles: ')) this.describedObject = 'node';
    const heading = headingIn(message);
    if (!heading) return;
    this.isHeaded = heading.component !== undefined;
    this.current = (heading.component ? this.named(heading.component, node) : undefined) ?? this.make();
  }

  private turnTo(component: string | undefined, node: string | undefined): void {
    const { current } = this;
    const name = `${component ?? ''} ${node ?? ''}`;
    const isUnnamed = current.component === undefined && current.node === node;
    // A program often shows who it is only after its first lines, as a panic does in its stack.
    if (isUnnamed && component !== undefined && !this.byName.has(name) && this.byName.size < MAX_WRITERS) {
      current.component = component;
      this.byName.set(detached(name), current);
    }
    this.current =
      (component === undefined ? undefined : this.named(component, node)) ?? this.make(undefined, node);
  }

  private make(component?: string, node?: string): Writer {
    this.made += 1;
    return {
      id: this.made,
      component: component && detached(component),
      node: node && detached(node),
      ordinaryLines: 0,
    };
  }
}
