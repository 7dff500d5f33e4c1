// Servers and their handlers.
import { indexOf } from '../../analysis/syntax/file-index.js';
import type { Model } from '../model.js';
import { ANY_SERVER, LOW_LEVEL_SERVER, MCP_SERVER, asMethodCall, isSdk, sdkValues } from '../sdk.js';
import { METHODS as SCHEMA_METHODS } from '../methods.js';
import { type FunctionNode, calledName, findOwn } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export interface ServerSite {
  /** `new McpServer(…)`, `new Server(…)`, or a class that extends one of them. */
  site: ts.Node;
  /** The call that takes the server's identity and options: the `new`, or the subclass's `super(…)`. */
  construction: ts.NewExpression | ts.CallExpression | undefined;
  isLowLevel: boolean;
}

export interface Handler {
  /** The request that it answers, such as `tools/call`. */
  method: string;
  /** The tool, prompt or resource, when it has one literal name. */
  name: string | undefined;
  /** Whether it serves every tool, prompt or resource of its server. */
  isDispatcher: boolean;
  registration: ts.CallExpression;
  /** The argument that holds the handler. */
  callback: ts.Expression;
  functions: FunctionNode[];
  servers: ServerSite[];
}

const METHODS: Record<string, string> = {
  registerTool: 'tools/call',
  registerPrompt: 'prompts/get',
  registerResource: 'resources/read',
  tool: 'tools/call',
  prompt: 'prompts/get',
  resource: 'resources/read',
};

export function serversOf(model: Model): ServerSite[] {
  const describe = (site: ts.Node, type: ts.Node, construction: ServerSite['construction']): ServerSite[] =>
    isSdk(model.flow, type, /^(?:Mcp)?Server$/)
      ? [{ site, construction, isLowLevel: isSdk(model.flow, type, /^Server$/) }]
      : [];
  return model.memo(serversOf, () =>
    [...model.flow.files]
      .filter((file) => !file.isDeclarationFile)
      .map(indexOf)
      .flatMap(({ calls, classes }) => [
        ...calls.filter(ts.isNewExpression).flatMap((call) => describe(call, call.expression, call)),
        ...classes.flatMap((node) => {
          const base = node.heritageClauses?.find((clause) => clause.token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
          return base ? describe(node, base.expression, superCallOf(node)) : [];
        }),
      ]),
  );
}

function superCallOf(node: ts.ClassLikeDeclaration): ts.CallExpression | undefined {
  const calls = node.members.filter(ts.isConstructorDeclaration).flatMap((each) => findOwn(each, ts.isCallExpression));
  return calls.find((call) => call.expression.kind === ts.SyntaxKind.SuperKeyword);
}

/** The servers that an expression may be. One that is known only by its type may be any of them. */
export function serversAt(model: Model, node: ts.Node): ServerSite[] {
  const sites = sdkValues(model.flow, node, ANY_SERVER).map(({ site }) => site);
  const traced = serversOf(model).filter(({ site }) => sites.includes(site));
  return traced.length > 0 || sites.length === 0 ? traced : serversOf(model);
}

function methodOfSchema({ flow }: Model, schema: ts.Node): string | undefined {
  const [value] = sdkValues(flow, schema, /RequestSchema$/);
  return value && SCHEMA_METHODS.get(value.path);
}

/** The request handlers of SDK 2 code. */
export function handlersOf(model: Model): Handler[] {
  return model.memo(handlersOf, () =>
    anyHandlersOf(model).filter(({ registration }) => /^(?:register|set)/.test(calledName(registration)!)),
  );
}

/** Those of either SDK. */
export function anyHandlersOf(model: Model): Handler[] {
  return model.memo(anyHandlersOf, () => {
    const { flow } = model;
    const calls = model
      .callsNamed(/^(?:register(?:App)?(?:Tool|Prompt|Resource)|tool|prompt|resource|setRequestHandler)$/)
      .filter(ts.isCallExpression);
    return calls.flatMap((registration): Handler[] => {
      const isDispatcher = calledName(registration) === 'setRequestHandler';
      const { name: called, server: receiver, args } = asMethodCall(registration);
      const callback = args.at(-1);
      if (!callback || !isSdk(flow, receiver, isDispatcher ? LOW_LEVEL_SERVER : MCP_SERVER)) return [];
      const names = flow.strings(args[0]!);
      const literal = names.length === 1 ? names[0] : undefined;
      const method =
        (isDispatcher ? (literal ?? methodOfSchema(model, registration.arguments[0]!)) : METHODS[called]) ?? '';
      const name = isDispatcher ? undefined : literal;
      return [
        {
          method,
          name,
          isDispatcher,
          registration,
          callback,
          functions: flow.functions(callback),
          servers: serversAt(model, receiver!),
        },
      ];
    });
  });
}
