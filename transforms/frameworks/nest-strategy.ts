// The steps of @rekog/mcp-nest's own guide to version 2, for a server on Streamable HTTP without sessions.
import { posix } from 'node:path';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf } from '../../src/analysis/syntax/scope.js';
import {
  type Invocation,
  calledName,
  enclosingStatement,
  isAwait,
  nameOf,
  pathOf,
  valueOfProperty,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../src/edit/code.js';
import { VERSIONS } from '../../src/edit/dependencies.js';
import type { Draft } from '../../src/edit/draft.js';
import { newName } from '../../src/edit/new-name.js';
import { importsOf } from '../../src/edit/imports.js';
import type { Report } from '../../src/edit/report.js';
import { quoted } from '../../src/edit/style.js';
import { filesMatching, propertiesOf, wordsIn } from '../../src/model/package-code.js';
import { SDK_1 } from '../sdk-v2/symbols.js';
import { rangeOf } from '../sdk-v2/versions.js';
import { literalAt, writtenAt } from './code.js';
import type { Move, Use } from './framework.js';
import { addPeer, setVersion } from './manifest.js';
import { FRAMEWORK } from './rules.js';

const NAME = '@rekog/mcp-nest';
const VERSION = '2.0.9';
const MICROSERVICES = '@nestjs/microservices';
const SAME_OPTIONS = /^(?:name|version|title|description|instructions|capabilities|websiteUrl|icons)$/;
const CAPABILITY = /^(?:Tool|Resource|ResourceTemplate|Prompt)$/;

export function toStrategy(use: Use, root: Invocation): Move | Report {
  const untraced = (node: ts.Node, what: string): Report => FRAMEWORK.at(node, 'untraced', NAME, what);
  const [given] = root.arguments ?? [];
  const options = given && propertiesOf(given);
  if (!options || calledName(root) !== 'forRoot') return untraced(root.expression, 'these options');
  for (const [key, property] of options) {
    const isKnown = SAME_OPTIONS.test(key) || key === 'transport' || (key === 'mcpEndpoint' && literalAt(given, key));
    if (!isKnown && !(key === 'streamableHttp' && isStateless(valueOfProperty(property))))
      return FRAMEWORK.at(property, 'noCounterpart', NAME, `The option ${key}`);
  }
  const module = ts.isArrayLiteralExpression(root.parent) ? root.parent.parent.parent : undefined;
  const [providers, controllers] = ['providers', 'controllers'].map((key) => writtenAt(module, key));
  if (
    !module ||
    !providers ||
    !ts.isArrayLiteralExpression(providers) ||
    (controllers !== null && !(controllers && ts.isArrayLiteralExpression(controllers)))
  )
    return untraced(root.expression, 'the providers of this module');

  const classes = use.imports
    .flatMap((each) => indexOf(each.getSourceFile()).classes)
    .filter((node) => capabilitiesOf(node).length > 0);
  const items = providers.elements.filter((item) => classes.some(({ name }) => name?.text === item.getText()));
  for (const node of classes) {
    const [injectable, other] = ts.getDecorators(node) ?? [];
    // A controller cannot be injected, so nothing else may name the class.
    const mentions = wordsIn(use, new RegExp(node.name?.text.replaceAll('$', '\\$') ?? '^$')).filter(
      ({ parent }) => !ts.isImportSpecifier(parent) && parent !== node,
    );
    const isPlain = (method: ts.MethodDeclaration): boolean =>
      [method, ...method.parameters].flatMap((each) => ts.getDecorators(each) ?? []).length === 1;
    if (
      injectable?.getText() !== '@Injectable()' ||
      other ||
      mentions.length !== 1 ||
      !items.includes(mentions[0]!) ||
      !capabilitiesOf(node).every(isPlain)
    )
      return untraced(node.name ?? node, 'how this class is provided and used');
  }
  const [creation, second] = wordsIn(use, /NestFactory/).flatMap(({ parent }) =>
    ts.isCallExpression(parent.parent) ? [parent.parent] : [],
  );
  const app =
    creation && isAwait(creation.parent) && calledName(creation) === 'create'
      ? bindingOf((creation.parent.parent as ts.VariableDeclaration).name)
      : undefined;
  const listen = app?.references.find(({ parent }) => nameOf(parent) === 'listen');
  if (!app || !listen || second || enclosingStatement(listen).parent !== enclosingStatement(creation!).parent)
    return untraced(creation ?? root.expression, 'where the application starts');

  const edit = (draft: Draft): void => {
    const strategy = newName(root.getSourceFile(), root, 'mcpStrategy');
    const endpoint = literalAt(given, 'mcpEndpoint')?.replace(/^\/?/, '/');
    const isStreamed =
      writtenAt(given, 'streamableHttp') &&
      writtenAt(given, 'streamableHttp', 'enableJsonResponse')?.getText() !== 'true';
    const settings = [
      ...(endpoint ? [`endpoint: ${quoted(root, endpoint)}`] : []),
      ...(isStreamed ? ['enableJsonResponse: false'] : []),
    ];
    const kept = [...options].filter(([key]) => SAME_OPTIONS.test(key)).map(([, property]) => `${copyOf(property)},`);
    const declaration = code(root)`
      export const ${strategy} = new ${draft.import(root, 'McpStrategy', NAME)}({
        ${kept}
        transports: [new ${draft.import(root, 'StreamableHttpTransport', NAME)}(${settings.length > 0 ? `{ ${settings.join(', ')} }` : ''})],
      });
    `;
    draft.addBefore(enclosingStatement(root), `${declaration}\n`);
    draft.removeItems((root.parent as ts.ArrayLiteralExpression).elements, [root]);
    draft.removeItems(providers.elements, items);
    const names = items.map((item) => item.getText());
    if (controllers) draft.append(controllers as ts.ArrayLiteralExpression, names);
    else draft.append(module as ts.ObjectLiteralExpression, [`controllers: [${names.join(', ')}]`]);
    classes.forEach((node) => toController(draft, node));

    const name =
      pathOf(listen) === pathOf(root) ? strategy : draft.import(listen, strategy, specifierOf(listen, pathOf(root)));
    draft.addBefore(
      enclosingStatement(listen),
      code(listen)`
        ${name}.setHttpAdapter(${app.name}.getHttpAdapter());
        ${app.name}.connectMicroservice({ strategy: ${name} });
        await ${app.name}.startAllMicroservices();
      `,
    );
    upgrade(use, draft);
  };
  return { title: `Upgrade @rekog/mcp-nest to ${VERSION}, which serves 2026 clients`, edit };
}

function isStateless(options: ts.Node): boolean {
  return writtenAt(options, 'statelessMode')?.getText() === 'true';
}

function capabilitiesOf({ members }: ts.ClassLikeDeclaration): ts.MethodDeclaration[] {
  const isCapability = ({ expression }: ts.Decorator): boolean =>
    ts.isCallExpression(expression) && CAPABILITY.test(calledName(expression) ?? '');
  return members.filter(ts.isMethodDeclaration).filter((method) => ts.getDecorators(method)?.some(isCapability));
}

/** Without the filter, version 2 would hide the message of an error that a tool throws. */
function toController(draft: Draft, node: ts.ClassLikeDeclaration): void {
  const filter = `@${draft.import(node, 'UseFilters', '@nestjs/common')}(${draft.import(node, 'McpExceptionFilter', NAME)})`;
  draft.replace(ts.getDecorators(node)![0]!, `@${draft.import(node, 'McpController', NAME)}()\n${filter}`);
  const decorators = [
    ['Payload', MICROSERVICES],
    ['Ctx', MICROSERVICES],
    ['McpRawRequest', NAME],
  ] as const;
  for (const { parameters } of capabilitiesOf(node).filter((method) => method.parameters.length > 1))
    decorators.forEach(
      ([name, from], index) =>
        parameters[index] && draft.wrap(parameters[index], `@${draft.import(node, name, from)}() `, ''),
    );
}

/** With the extension that the file's own relative imports have. */
function specifierOf(from: ts.Node, path: string): string {
  const relative = posix.relative(posix.dirname(pathOf(from)), path).replace(/^(?!\.\.\/)/, './');
  const hasExtension = importsOf(from.getSourceFile()).some((each) => /^\..*\.js$/.test(each.from));
  return relative.replace(/\.ts$/, hasExtension ? '.js' : '');
}

function upgrade(use: Use, draft: Draft): void {
  draft.opens = true;
  setVersion(use, draft, NAME, VERSION);
  for (const name of ['server', 'core', 'node'].map((each) => `@modelcontextprotocol/${each}`))
    addPeer(use, draft, name, VERSIONS[name]!);
  addPeer(use, draft, MICROSERVICES, rangeOf(use.model, use.home, '@nestjs/core') ?? '>=9.0.0');
  if (filesMatching(use, /@modelcontextprotocol\/sdk/).length === 0) setVersion(use, draft, SDK_1, undefined);
}
