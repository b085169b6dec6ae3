/** Lets a loop say how things stand at every turn, and logs only the changes. */
export function withoutRepeats(log: (line: string) => void): (line: string) => void {
  let last: string | undefined;
  return (line) => {
    if (line !== last) log(line);
    last = line;
  };
}
