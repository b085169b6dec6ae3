// Finds every text that advises a belay command, in all the code that a step can run.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

const SOURCE = join(import.meta.dirname, '../../../src');
const ROOTS = ['activities/index.ts', 'workflows/index.ts', 'worker/wiring.ts'];
/**
 * The planners' findings halt no node, a fleet's advice is for `belay fleet status`, the table of findings is for the
 * docs, and notices are for webhooks.
 */
const NOT_FOR_HALTS =
  /^(activities\/(facts\/cluster-state|operations\/(upgrade|maintenance)\/plan)\.ts|workflows\/fleet\/|domain\/findings\/|domain\/integrations\/notices\.ts)/;

/** A value for each expression that such a text holds. NODE and ID are filled in for each halt. */
const EXAMPLES: [RegExp, string][] = [
  [/node\.name$/, 'NODE'],
  [/^upgradeId$/, 'ID'],
  [/^workloads\.join/, 'shop/Deployment/cache,shop/Pod/a.b'],
  [/\.length \+ 1$/, '2'],
];

export function remediesWith(commands: string[]): string[] {
  const advises = new RegExp(`\\bbelay (${commands.join('|')})\\b`);
  const files = new Set(ROOTS.map((root) => join(SOURCE, root)));
  const remedies = new Set<string>();
  for (const path of files) {
    const visit = (node: ts.Node): void => {
      if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) {
        const isTypeOnly = ts.isImportDeclaration(node) ? node.importClause?.isTypeOnly : node.isTypeOnly;
        const name = (node.moduleSpecifier as ts.StringLiteral | undefined)?.text ?? '';
        const imported = join(dirname(path), name);
        if (name.startsWith('.') && !isTypeOnly && !NOT_FOR_HALTS.test(relative(SOURCE, imported)))
          files.add(imported);
        return;
      }
      if (ts.isPropertyAssignment(node) && node.name.getText() === 'startedBy') return;
      const text = textOf(node);
      if (advises.test(text)) remedies.add(text);
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true));
  }
  return [...remedies];
}

function textOf(node: ts.Node): string {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (!ts.isTemplateExpression(node)) return '';
  const spans = node.templateSpans.map(({ expression, literal }) => {
    const [, example = 'SOMETHING'] = EXAMPLES.find(([pattern]) => pattern.test(expression.getText())) ?? [];
    return example + literal.text;
  });
  return node.head.text + spans.join('');
}
