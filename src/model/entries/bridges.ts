// The bridges that a tree already has, known by what their calls are bound to.
import { bindingOf } from '../../analysis/syntax/scope.js';
import { supportModuleOf } from '../../analysis/sources.js';
import { findAll, pathOf, propertyNamed, unwrap } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import type { Model } from '../model.js';

export type BridgeKind = 'stdio' | 'http' | 'fetch';

export interface Bridge {
  call: ts.CallExpression;
  kind: BridgeKind;
  /** The folder of its package. */
  folder: string;
  options: ts.ObjectLiteralExpression | undefined;
  refuses2025: boolean;
}

/** Needs no tracing of values, so it also answers for code that is too tangled for that. */
export function bridgesOf(model: Model): Bridge[] {
  return model.memo(bridgesOf, () =>
    model.files
      .filter(({ fileName, text }) => !model.sources.isTest(fileName) && text.includes('mcp-stateless/bridge-'))
      .flatMap((file) => findAll(file, ts.isCallExpression))
      .flatMap((call): Bridge[] => {
        const kind = /^bridge-(stdio|http|fetch)$/.exec(moduleOfCallee(call) ?? '')?.[1] as BridgeKind | undefined;
        if (!kind) return [];
        const given = call.arguments[kind === 'fetch' ? 1 : 0];
        const options = [given && unwrap(given)].find((each) => each && ts.isObjectLiteralExpression(each)) as
          ts.ObjectLiteralExpression | undefined;
        const refuses2025 = /['"`]reject['"`]$/.test((options && propertyNamed(options, 'legacy'))?.getText() ?? '');
        return [{ call, kind, folder: model.tree.packageOf(pathOf(call)).folder, options, refuses2025 }];
      }),
  );
}

/** The bridge, if any, that stands before a package's entry points on this transport. */
export function bridgeFor(model: Model, node: ts.Node, transport: 'stdio' | 'http' | 'sse'): Bridge | undefined {
  const { folder } = model.tree.packageOf(pathOf(node));
  return bridgesOf(model).find((each) => each.folder === folder && (each.kind === 'stdio') === (transport === 'stdio'));
}

function moduleOfCallee({ expression }: ts.CallExpression): string | undefined {
  const declaration = ts.isIdentifier(expression) ? bindingOf(expression)?.declaration : undefined;
  if (!declaration || !(ts.isImportSpecifier(declaration) || ts.isBindingElement(declaration))) return undefined;
  const specifier = findAll(ts.findAncestor(declaration, ts.isStatement)!, ts.isStringLiteralLike).at(-1);
  return specifier && supportModuleOf(specifier.text);
}
