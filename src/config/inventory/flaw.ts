import { badInput, type InputProblem } from '../problems.ts';

/** Gives `hosts.yaml:7`. A function, since finding a key's line costs a search that few keys ever need. */
export type Place = () => string;

/** A problem whose line is looked up only if it is shown. */
export class Flaw implements InputProblem {
  constructor(
    readonly place: Place,
    readonly cause: string,
    readonly remedy: string,
  ) {}

  get where(): string {
    return this.place();
  }
}

export function refuse(place: Place, cause: string, remedy: string): never {
  throw badInput([new Flaw(place, cause, remedy)]);
}
