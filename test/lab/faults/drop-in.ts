import type { LabNode } from '../node.ts';

export type Heal = () => Promise<void>;

export async function addDropIn(
  node: LabNode,
  service: string,
  fault: string,
  settings: string[],
): Promise<Heal> {
  const folder = `/etc/systemd/system/${service}.service.d`;
  const file = `${folder}/lab-${fault}.conf`;
  const stdin = ['[Service]', ...settings, ''].join('\n');
  await node.run(`mkdir -p ${folder}; cat >${file}; systemctl daemon-reload`, { stdin });
  return async () => {
    await node.run(`rm -f ${file}; systemctl daemon-reload`);
  };
}
