// Where a server may be given handlers that `handlersOf` does not list.
import { type Unknown, unknownAt } from '../../analysis/flow/answer.js';
import { external, externalMember } from '../../analysis/flow/values.js';
import { callOf } from '../../analysis/syntax/calls.js';
import { isAccess, isInvocation, nameOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';
import { getOrCreate } from '../../workspace/get-or-create.js';
import type { Model } from '../model.js';
import { ANY_SERVER, isSdk } from '../sdk.js';
import { type ServerSite, serversAt } from './servers.js';

const REGISTERS = ['registerTool', 'registerPrompt', 'registerResource', 'setRequestHandler'];
const SDK_1_REGISTERS = ['tool', 'prompt', 'resource'];

/** Empty only if the server has no handlers but those listed, and each runs as it was registered. */
export function unseenHandlersOf(model: Model, server: ServerSite): Unknown[] {
  return getOrCreate(
    model.memo(unseenHandlersOf, () => new Map<ServerSite, Unknown[]>()),
    server,
    () => [...escapesOf(model, server), ...oddRegistrations(model, server)],
  );
}

/** The server is handed to a package, or a method of it is chosen as the program runs. */
function escapesOf(model: Model, { site, isLowLevel }: ServerSite): Unknown[] {
  const made = external('sdk', isLowLevel ? 'Server()' : 'McpServer()', site);
  return (isLowLevel ? [made] : [made, externalMember(made, 'server')]).flatMap((value) => {
    const { values, unknowns } = model.flow.traceUses(value);
    const computed = values.filter((use) => isAccess(use.parent) && nameOf(use.parent) === undefined);
    return [
      ...unknowns.filter(({ node, reason }) => reason !== 'exported' && !isForTheSdk(model, node)),
      ...computed.map(({ parent }) => unknownAt(parent, 'computed')),
    ];
  });
}

/** The SDK, our support modules and the runtime register nothing of their own accord. */
function isForTheSdk({ flow }: Model, node: ts.Node): boolean {
  const { parent } = node;
  const isArgument = parent !== undefined && isInvocation(parent);
  const { values, unknowns } = isArgument ? flow.traceCallees(parent) : flow.trace(node);
  return (
    values.length > 0 &&
    unknowns.length === 0 &&
    values.every((value) => value.kind === 'external' && /^(?:sdk|support|global)$/.test(value.module)) &&
    !(isArgument && ts.isNewExpression(parent) && parent.expression.getText() === 'Proxy')
  );
}

/** A method that registers is replaced, is passed around, or is called on something that was not traced. */
function oddRegistrations(model: Model, server: ServerSite): Unknown[] {
  const { flow } = model;
  return [...REGISTERS, ...SDK_1_REGISTERS]
    .flatMap((name) => flow.program.accessesNamed(name))
    .flatMap((access): readonly Unknown[] => {
      const owner = access.expression;
      if (isSdk(flow, owner, ANY_SERVER))
        return !callOf(access) && serversAt(model, owner).includes(server) ? [unknownAt(access, 'unsupported')] : [];
      if (isSdk(flow, owner, /^(?:Mcp)?Server\.prototype$/)) return [unknownAt(access, 'unsupported')];
      const mayRegister = REGISTERS.includes(nameOf(access)!) && flow.values(owner).length === 0;
      return mayRegister ? flow.trace(owner).unknowns.slice(0, 1) : [];
    });
}
