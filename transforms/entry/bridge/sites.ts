// Where a package's code opens itself to clients. The bridge reads only the wire, so a wrong guess here changes nothing.
import { bindingOf } from '../../../src/analysis/syntax/scope.js';
import { calledName, findAll } from '../../../src/analysis/syntax/syntax.js';
import { ts } from '../../../src/analysis/syntax/typescript.js';
import { ANY_TRANSPORT } from '../../../src/model/entries/entries.js';
import { ownHttpTransports } from '../../../src/model/entries/own-transports.js';
import type { Model } from '../../../src/model/model.js';
import { sdkValues } from '../../../src/model/sdk.js';

export interface Site {
  /** The `new` of a transport, or where a hand-rolled server takes its messages. */
  node: ts.Node;
  kind: 'stdio' | 'http' | 'sse';
  /** It is handed a `Request`, and not Node's own. */
  isWeb: boolean;
  /** The project's own transport, which takes all clients to one server. */
  isOwn?: boolean;
}

export function filesIn(model: Model, folder: string): ts.SourceFile[] {
  return model.files.filter(
    ({ fileName }) => !model.sources.isTest(fileName) && model.tree.packageOf(fileName).folder === folder,
  );
}

export function transportsIn(model: Model, folder: string): Site[] {
  const files = filesIn(model, folder);
  const own = ownHttpTransports(model)
    .filter((node) => files.includes(node.getSourceFile()))
    .map((node): Site => ({ node, kind: 'http', isWeb: false, isOwn: true }));
  const ofSdk = files
    .filter(({ text }) => text.includes('Transport'))
    .flatMap((file) => findAll(file, ts.isNewExpression))
    .flatMap((node): Site[] => {
      const name = classOf(model, node);
      if (!name) return [];
      const kind = name.startsWith('Stdio') ? 'stdio' : name.startsWith('SSE') ? 'sse' : 'http';
      return [{ node, kind, isWeb: name.startsWith('Web') }];
    });
  return [...ofSdk, ...own];
}

function classOf(model: Model, node: ts.NewExpression): string | undefined {
  const declaration = ts.isIdentifier(node.expression) ? bindingOf(node.expression)?.declaration : undefined;
  const imported = declaration && ts.isImportSpecifier(declaration) ? declaration.propertyName?.text : undefined;
  const name = `${imported ?? calledName(node)}()`;
  if (ANY_TRANSPORT.test(name)) return name;
  const mayBeSubclass = /Transport/.test(name) || model.mentions(/extends [\w.]*ServerTransport\b/);
  return mayBeSubclass ? sdkValues(model.flow, node, ANY_TRANSPORT)[0]?.path : undefined;
}
