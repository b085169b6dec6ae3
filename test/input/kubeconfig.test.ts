import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadTarget } from '../../src/drivers/kubernetes/kubeconfig/load.ts';
import { commented, damaged, refusalIfAny, saved, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const NAMES = ['prod', 'admin@prod', '2024', 'a: b', 'constructor'];

/** One of several files, all of which name their entries alike. Its number shows in what they hold. */
function fileOf(dice: Dice, number: number) {
  const some = () => NAMES.filter(() => number === 2 || dice.chance());
  return {
    'current-context': number === 2 || dice.chance() ? dice.pick(NAMES) : '',
    clusters: some().map((name) => ({ name, cluster: { server: `https://127.0.0.1:${number + 1}/` } })),
    users: some().map((name) => ({ name, user: { token: `hunter2 ${number} ${name}` } })),
    contexts: some().map((name) => ({
      name,
      context: { cluster: dice.pick(NAMES), user: dice.pick(NAMES) },
    })),
  };
}

const textOf = (dice: Dice, file: object) =>
  dice.chance(0.3) ? JSON.stringify(file, null, '\t') : commented(dice, stringify(file).split('\n'));

describe('a kubeconfig', () => {
  it('is merged with others so that the first to set a name wins, however each is saved', async () => {
    const write = scratch();
    await forAll(
      20,
      (dice) => dice.list(3, 3, (number) => fileOf(dice, number)),
      (files, dice) => {
        const first = (section: string, name: string) =>
          files.flatMap((file) => file[section]).find((entry) => entry.name === name);
        const context = files.map((file) => file['current-context']).find(Boolean);
        const { cluster, user } = first('contexts', context).context;
        const paths = files.map((file, number) => write(`${number}`, saved(dice, textOf(dice, file))));
        expect(loadTarget({ kubeconfig: paths.join(':') })).toMatchObject({
          context,
          clusterName: cluster,
          server: first('clusters', cluster).cluster.server.slice(0, -1),
          user: { authorization: `Bearer ${first('users', user).user.token}` },
        });
      },
    );
  });

  it('is read or refused by its name once it is damaged', async () => {
    const write = scratch();
    await forAll(
      80,
      (dice) => damaged(dice, textOf(dice, fileOf(dice, 2))),
      async (text) => {
        const kubeconfig = write('config', text);
        expect((await refusalIfAny(() => loadTarget({ kubeconfig }))) ?? kubeconfig).toContain(kubeconfig);
      },
    );
  });
});
