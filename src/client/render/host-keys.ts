import { count } from '../../domain/format.ts';
import type { HostKeyScan } from '../../worker/host-keys.ts';
import { dim, paragraph, table, type Line } from './text.ts';

export function unknownKeyLines({ unknown, behindUnknown }: HostKeyScan, width: number): Line[] {
  const files = [...new Set(unknown.map(({ file }) => file))].join(' and ');
  const sentences = [
    `${count(unknown.length, 'host key')} would be added to ${files}.`,
    "Compare each with what this prints on the machine's console: ssh-keygen -lf /etc/ssh/ssh_host_TYPE_key.pub",
    ...(behindUnknown.length > 0
      ? [`${count(behindUnknown.length, 'machine')} can be asked only once the jump host's key is added.`]
      : []),
  ];
  return [
    ...table([
      ['NAME', 'HOST', 'TYPE', 'FINGERPRINT'].map(dim),
      ...unknown.map(({ name, host, type, fingerprint }) => [name, host, type, fingerprint]),
    ]),
    [],
    ...sentences.flatMap((sentence) => paragraph([], sentence, width)),
  ];
}
