// Times the built `belay inventory`, start-up included, on a generated cluster in each format.
// Usage: npm run build && npx tsx test/config/inventory/benchmark.ts [HOSTS]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';

const RUNS = 3;
const REPORT_USAGE = `data:text/javascript,import{writeSync}from'node:fs';process.on('exit',()=>writeSync(1,'\\n'+JSON.stringify(process.cpuUsage())))`;

const hosts = Array.from({ length: Number(process.argv[2] ?? 10_000) }, (_, n) => {
  const ip = `10.0.${n >> 8}.${n & 255}`;
  return { name: `node${n}`, vars: { ansible_host: ip, ip, access_ip: ip, ansible_user: 'admin' } };
});
type Host = (typeof hosts)[number];

const groups = Object.entries({
  kube_control_plane: hosts.slice(0, 3),
  etcd: hosts.slice(0, 3),
  kube_node: hosts.slice(3),
});
const byName = (some: Host[], value: (host: Host) => unknown) =>
  Object.fromEntries(some.map((host) => [host.name, value(host)]));
const byGroup = (value: (members: Host[]) => unknown) =>
  Object.fromEntries(groups.map(([group, members]) => [group, { hosts: value(members) }]));

const sections = groups.flatMap(([group, members]) => [`[${group}]`, ...members.map(({ name }) => name)]);
const hostLine = ({ name, vars }: Host) =>
  [name, ...Object.entries(vars).map((pair) => pair.join('='))].join(' ');
const yaml = (inGroups: (host: Host) => unknown) =>
  stringify(
    {
      all: { hosts: byName(hosts, ({ vars }) => vars), children: byGroup((some) => byName(some, inGroups)) },
    },
    { nullStr: '' },
  );

const INVENTORIES: Record<string, () => Record<string, string>> = {
  INI: () => ({ hosts: [...hosts.map(hostLine), ...sections].join('\n') }),
  YAML: () => ({ hosts: yaml(() => null) }),
  'YAML, an anchor a host': () => ({ hosts: yaml(({ vars }) => vars) }),
  JSON: () => ({
    hosts: JSON.stringify({
      _meta: { hostvars: byName(hosts, ({ vars }) => vars) },
      ...byGroup((some) => some.map(({ name }) => name)),
    }),
  }),
  RKE1: () => ({
    hosts: stringify({
      nodes: hosts.map(({ name, vars }) => ({
        address: vars.ip,
        hostname_override: name,
        user: 'admin',
        role: ['worker'],
      })),
    }),
  }),
  'INI, a host_vars file a host': () => ({
    hosts: sections.join('\n'),
    ...Object.fromEntries(hosts.map(({ name, vars }) => [`host_vars/${name}.yml`, stringify(vars)])),
  }),
};

function measure(inventory: string) {
  const startMs = performance.now();
  const words = ['--import', REPORT_USAGE, 'dist/client/main.js', 'inventory', '-i', inventory, '-o', 'json'];
  const output = execFileSync(process.execPath, words, { encoding: 'utf8', maxBuffer: Infinity });
  const wall = (performance.now() - startMs) / 1000;
  const [document, usage] = output.split('\n\n').map((part) => JSON.parse(part));
  if (document.hosts.length !== hosts.length) throw new Error(`${inventory}: hosts are missing`);
  return { wall, cpu: (usage.user + usage.system) / 1e6 };
}

for (const [name, files] of Object.entries(INVENTORIES)) {
  const folder = mkdtempSync(join(tmpdir(), 'belay-inventory-'));
  try {
    for (const [file, text] of Object.entries(files())) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
    const runs = Array.from({ length: RUNS }, () => measure(join(folder, 'hosts')));
    const { wall, cpu } = runs.sort((a, b) => a.wall - b.wall)[RUNS >> 1]!;
    console.log(`${name}: ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
