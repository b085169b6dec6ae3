// A system that has updates waiting: the packages of cache/updates.sh.
import { join } from 'node:path';
import { withExtras } from './cache/extras.ts';
import { repositoriesOf } from './cache/repositories.ts';
import { gatherSupplies } from './cache/supplies.ts';
import { run } from './command.ts';
import type { Lab } from './lab.ts';
import { paths } from './layout.ts';
import { SOURCES } from './packages.ts';

export const OUTDATED = 'cri-tools lab-held lab-kernel lab-monitor lab-needy lab-secure lab-tool';

/** Puts them in the mirror as updates.example, and takes Debian's repositories from the nodes. */
export async function publishUpdates(lab: Lab): Promise<void> {
  const served = await repositoriesOf(await withExtras((await gatherSupplies([])).debian), 'updates');
  await run(['ln', '-sfn', served, join(paths.mirror, 'updates.example')]);
  for (const node of lab.nodes) await node.run('rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*');
}

/** A script that adds these repositories, which are served under `url`. */
export function addRepositories(manager: 'apt' | 'dnf', url: string, ...names: string[]): string {
  const entryOf = (name: string) =>
    manager === 'apt'
      ? `echo 'deb [signed-by=/etc/apt/keyrings/lab.asc] ${url}/${name}/deb/ /'`
      : `printf '%s\\n' '[${name}]' name=${name} baseurl=${url}/${name}/rpm/ gpgcheck=1 gpgkey=${url}/Release.key`;
  return names.map((name) => `${entryOf(name)} >${SOURCES[manager](name)}`).join('\n');
}

/** A script that installs the old releases, holds one, edits two files of another, and adds the newer repositories. */
export function becomeOutdated(manager: 'apt' | 'dnf', url: string): string {
  const install = {
    apt: `
      curl --fail --silent --output /etc/apt/keyrings/lab.asc ${url}/Release.key
      apt-get update; apt-get install --yes ${OUTDATED}; apt-mark hold lab-held; apt-mark auto lab-kernel`,
    dnf: `
      rm -f /usr/lib/python3/dist-packages/dnf-plugins/{local,system_upgrade}.py /etc/dnf/libdnf5-plugins/local.conf
      dnf=$(command -v dnf5 || echo dnf)
      $dnf install --assumeyes ${OUTDATED}; $dnf versionlock add lab-held`,
  };
  return `
    rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; mkdir -p /etc/yum.repos.d
    ${addRepositories(manager, url, 'base')}
    ${install[manager]}
    echo edited | tee /etc/lab-tool.conf /etc/replaceable.conf
    ${addRepositories(manager, url, 'updates', 'security')}`;
}

/** A script that prints `NAME VERSION` for each of them that is installed, twice if it is installed twice. */
export function listInstalled(manager: 'apt' | 'dnf'): string {
  const query = {
    apt: "dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Version}\\n' | sed -n 's/^installed //p'",
    dnf: "rpm --query --all --queryformat '%{NAME} %{VERSION}-\\n'",
  };
  return `${query[manager]} | grep -E '^(lab-|cri-tools)' | sed 's/-[^-]*$//' | sort | paste -sd ,`;
}
