// An `McpAgent` of Cloudflare's agents is a Durable Object for each session, on SDK 1. One that keeps nothing there
// becomes a factory, which the SDK's own handler calls for each request.
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { bindingOf, freeName, isNameTaken } from '../../src/analysis/syntax/scope.js';
import {
  calledName,
  findAll,
  findOwn,
  isAccess,
  isTypeScript,
  nameOf,
  receiverOf,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { code, copyOf } from '../../src/edit/code.js';
import { type Draft, copyWithComments } from '../../src/edit/draft.js';
import type { Report } from '../../src/edit/report.js';
import { filesMatching, wordsIn } from '../../src/model/package-code.js';
import { durableState } from './agent-state.js';
import { importedNames, literalAt } from './code.js';
import { type Edit, type Framework, type Move, type Use, isReport } from './framework.js';
import { setVersion } from './manifest.js';
import { FRAMEWORK, FRAMEWORK_ENTRY } from './rules.js';

const NAME = 'agents';
const MEMBERS = ['server', 'env', 'props'];

export const agents: Framework = {
  name: NAME,
  modules: /^agents\/mcp$/,
  transports: () => ['http'],
  move(use): Move | Report {
    const other = importedNames(use).find(({ name }) => name !== 'McpAgent');
    if (other) return FRAMEWORK.at(other.node, 'noCounterpart', NAME, other.name === '*' ? 'This import' : other.name);
    const state = durableState(use, agentsOf(use));
    if (state) return FRAMEWORK.at(state, 'keepsState', NAME, state.getText());
    const decisions = agentsOf(use).map(toFactory);
    if (decisions.length === 0)
      return FRAMEWORK.at(use.imports[0], 'untraced', NAME, 'the class that extends McpAgent');
    const edit: Edit = (draft) => {
      draft.opens = true;
      for (const decision of decisions) (decision as Edit)(draft);
      const isOnlyUse =
        filesMatching(use, /['"]agents(?!\/mcp['"])(?:\/.*)?['"]/).length === 0 &&
        filesMatching(use, /['"]agents\/mcp['"]/).length === use.imports.length;
      if (isOnlyUse) setVersion(use, draft, NAME, undefined);
      draft.notes.push(
        'Each agent stays as an empty class. To delete its Durable Objects, add a deleted_classes migration and remove its binding.',
      );
    };
    return decisions.find(isReport) ?? { title: 'Turn each McpAgent into a factory, for clients of both eras', edit };
  },
  bridge(use): Edit | Report | undefined {
    const state = durableState(use, agentsOf(use));
    if (state) return FRAMEWORK_ENTRY.at(state, 'durableState', state.getText());
    const names = agentsOf(use).map(({ name }) => name?.text);
    const mounts = wordsIn(use, /serve/)
      .map(({ parent }) => parent.parent)
      .filter(
        (call): call is ts.CallExpression => ts.isCallExpression(call) && names.includes(receiverOf(call)?.getText()),
      );
    if (mounts.length === 0) return undefined;
    return (draft) =>
      mounts.forEach((call) => draft.wrap(call, `${draft.support(call, 'bridge-agent', 'bridgeAgent')}(`, ')'));
  },
};

function agentsOf({ imports }: Use): ts.ClassLikeDeclaration[] {
  const files = new Set(imports.map((statement) => statement.getSourceFile()));
  return [...files]
    .flatMap((file) => indexOf(file).classes)
    .filter((node) => baseOf(node)?.expression.getText() === 'McpAgent');
}

function baseOf({ heritageClauses }: ts.ClassLikeDeclaration): ts.ExpressionWithTypeArguments | undefined {
  return heritageClauses?.[0]?.types[0];
}

function toFactory(agent: ts.ClassLikeDeclaration): Edit | Report {
  const uses = (agent.name && bindingOf(agent.name)?.references) || [];
  const mounts = uses.flatMap(({ parent }) =>
    isAccess(parent) && ts.isCallExpression(parent.parent) ? [parent.parent] : [],
  );
  const stream = mounts.find((call) => /^(?:serveSSE|mount)$/.test(calledName(call) ?? ''));
  if (stream) return FRAMEWORK.at(stream, 'servesSse', NAME, 'remove this route');
  const other = agent.members.find((member) => !/^(?:server|init)$/.test(nameOf(member) ?? ''));
  if (other)
    return FRAMEWORK.at(
      other.name ?? other,
      'noCounterpart',
      NAME,
      `The member ${nameOf(other) ?? 'constructor'} in an McpAgent`,
    );

  const server = agent.members.find(ts.isPropertyDeclaration)?.initializer;
  const body = agent.members.find(ts.isMethodDeclaration)?.body;
  const members = findAll(agent, (node) => node.kind === ts.SyntaxKind.ThisKeyword).map(({ parent }) => parent);
  const used = MEMBERS.filter((name) => members.some((member) => nameOf(member) === name));
  const isShadowed = findAll(agent, ts.isIdentifier).some(
    (word) => ['server', ...used].includes(word.text) && bindingOf(word) !== undefined,
  );
  const isMounted = (call: ts.CallExpression): boolean =>
    calledName(call) === 'serve' &&
    call.arguments.length === 1 &&
    /^\/[\w/.-]*$/.test(literalAt(call.arguments[0]) ?? '');
  if (
    !server ||
    !body ||
    isShadowed ||
    findOwn(body, ts.isReturnStatement).length > 0 ||
    !members.every((each) => isAccess(each) && MEMBERS.includes(nameOf(each) ?? ''))
  )
    return FRAMEWORK.at(agent.name ?? agent, 'untraced', NAME, 'how this class sets its server up');
  if (!ts.isClassDeclaration(agent) || mounts.length === 0 || mounts.length < uses.length || !mounts.every(isMounted))
    return FRAMEWORK.at(agent.name ?? agent, 'untraced', NAME, 'where this class is served');

  return (draft: Draft) => {
    const file = agent.getSourceFile();
    const wanted =
      isNameTaken(file, 'createServer') || agent.parent.getText().split('extends McpAgent').length > 2
        ? `create${agent.name!.text}`
        : 'createServer';
    const factory = freeName(file, wanted);
    const [env, , props] = baseOf(agent)!.typeArguments ?? [];
    const typed = (name: string, type: ts.Node | undefined, fallback: string): string =>
      isTypeScript(agent) ? `${name}: ${type?.getText() ?? fallback}` : name;
    const parameters = [
      ...(used.includes('env')
        ? [typed('env', env, 'Cloudflare.Env')]
        : used.includes('props')
          ? [typed('_env', env, 'unknown')]
          : []),
      ...(used.includes('props') ? [typed('props', props, 'Record<string, unknown>')] : []),
    ];
    const swaps = new Map(members.map((member) => [member, nameOf(member)!]));
    const text = file.text;
    const statements = body.statements.map(
      (each, index) =>
        (index > 0 && /\n\s*\n/.test(text.slice(each.pos, each.getStart())) ? '\n' : '') +
        copyWithComments(each, false, swaps),
    );
    const head = text.slice(agent.getStart(), agent.name!.end);
    draft.replace(
      agent,
      code(agent)`
        async function ${factory}(${parameters.join(', ')}) {
          const server = ${copyOf(server, swaps)};

          ${statements}
          return server;
        }

        // It holds no session any more. A deployed Worker must export it until a migration has deleted it.
        ${head} extends ${draft.import(agent, 'DurableObject', 'cloudflare:workers')} {}
      `,
    );
    for (const call of mounts) {
      draft.replace(call.expression, draft.support(call, 'worker', 'serveWorker'));
      draft.wrap(call.arguments[0]!, '', `, ${factory}`);
    }
  };
}
