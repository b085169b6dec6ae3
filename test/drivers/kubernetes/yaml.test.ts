import { describe, expect, it } from 'vitest';
import { documentsIn } from '../../../src/drivers/host/preflight/files.ts';
import { parseKubernetesYaml } from '../../../src/drivers/kubernetes/yaml.ts';

describe("Kubernetes' YAML", () => {
  it.each([
    ['[yes, On, y, True, no, OFF, n, false]', [true, true, true, true, false, false, false, false]],
    ['[0644, -010, 0, 089, 1_000, 0x1f, 1.5]', [420, -8, 0, 89, 1000, 31, 1.5]],
    ['["no", 2024-01-01, 12:30, 10%, ~]', ['no', '2024-01-01', '12:30', '10%', null]],
    ['{ <<: { a: 1 }, b: 2, b: 3, c: !unknown d }', { a: 1, b: 3, c: 'd' }],
  ])('reads %s', (text, value) => expect(parseKubernetesYaml(text)).toEqual(value));

  it('has documents that may follow a comment or a directive', () => {
    expect(documentsIn('# a note\n---\na: 1\n--- # b\nb: 2\n---\n')).toEqual([{ a: 1 }, { b: 2 }]);
    expect(documentsIn('%YAML 1.1\n---\na: 1\n')).toEqual([{ a: 1 }]);
  });
});
